"""Fast clustering of tables: the Python API."""
