"""Choosing the features: which columns, of what kind, and under which treatment."""
