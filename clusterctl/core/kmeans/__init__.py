"""k-means: the nearest centre, Lloyd's iteration, and a search for the best optimum."""
