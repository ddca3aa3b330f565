"""The search for a good optimum, of one k and shape or of many: sample, seed, improve, finish."""
