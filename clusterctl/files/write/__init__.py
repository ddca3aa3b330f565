"""Writing rows and reports, so that a file appears whole or not at all."""
