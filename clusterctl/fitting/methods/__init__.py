"""One module for each method: what it needs of a table, and its fit as a `Result`."""
