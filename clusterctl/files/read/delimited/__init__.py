"""Delimited text: its dialect, header and rows."""
