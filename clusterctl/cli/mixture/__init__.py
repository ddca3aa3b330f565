"""What fit-gmm and select-k read, say, write and draw besides rows."""
