"""The automatic choices made before a fit: transformations, spreads, steps and values for gaps."""
