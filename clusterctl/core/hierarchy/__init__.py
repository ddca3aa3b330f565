"""Hierarchical clustering. Every linkage yields `Links`, which `merges` numbers and cuts."""
