"""Indices of a clustering: by itself (internal) and against known classes (external)."""
