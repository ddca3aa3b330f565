"""The only package that knows Dask: shards of a table that stay on a cluster's workers."""
