"""Fits of whole tables, which write nothing: the commands and the Python API both call them."""
