"""Values in, figure out: the only package that knows matplotlib."""
