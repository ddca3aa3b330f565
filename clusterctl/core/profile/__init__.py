"""What sets each cluster of a labelled table apart."""
