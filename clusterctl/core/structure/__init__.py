"""Whether a table has groups at all, and whether given clusters are such groups."""
