"""The automatic choices made before a fit: transformations, spreads and values for gaps."""
