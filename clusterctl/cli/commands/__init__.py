"""One module per command. Each imports NumPy only once it runs, so that help is instant."""
