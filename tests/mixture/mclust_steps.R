# Makes mclust_steps.json: mclust's M-step for each shape, from the same rows and shares.
#   Rscript mclust_steps.R > mclust_steps.json
suppressMessages(library(mclust))
set.seed(1)
group <- rep(1:3, c(25, 20, 15))
rows <- do.call(rbind, lapply(1:3, function(j) {
  matrix(rnorm(3 * sum(group == j)), ncol = 3) %*% matrix(rnorm(9), 3) + 3 * j
}))
rows <- round(rows, 6)
shares <- unmap(group) * 20 + matrix(sample(0:2, 180, replace = TRUE), 60)
listed <- function(x) paste0("[", paste(sprintf("%.15g", x), collapse = ", "), "]")
steps <- sapply(mclust.options("emModelNames"), function(shape) {
  step <- mstep(data = rows, modelName = shape, z = shares / rowSums(shares))
  sprintf('"%s": {"parameters": %d, "covariances": %s}', shape,
          nMclustParams(shape, d = 3, G = 3), listed(step$parameters$variance$sigma))
})
cat(sprintf('{"rows": %s,\n"shares": %s,\n%s}\n', listed(t(rows)), listed(t(shares)),
            paste(steps, collapse = ",\n")))
