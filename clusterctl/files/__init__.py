"""Tables and models on disk: the only package that knows pyarrow and JSON."""
