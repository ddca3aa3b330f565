# mclust's default search, 14 shapes × k 1..9: Rscript mclust.R DATA
suppressMessages(library(mclust))
set.seed(0)
fit <- Mclust(read.csv(commandArgs(TRUE)[1], colClasses = "numeric"), verbose = FALSE)
cat(sprintf('{"objective": %.3f}\n', -fit$bic))
