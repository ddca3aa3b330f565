"""The settings of each method."""
