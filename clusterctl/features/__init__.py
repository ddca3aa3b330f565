"""From columns to numbers: which columns to cluster, how each is encoded, and the usable rows."""
