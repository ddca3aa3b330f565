"""Expectation-maximisation: the kernels of both steps, and the loop that repeats them."""
