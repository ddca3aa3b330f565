"""One module per command: `fit_gmm.py` holds `fit_gmm`, which is `clusterctl fit-gmm`.

A command is three steps: open, fit, deliver. It imports NumPy and all that needs it only once it
runs, so that help is instant. Its docstring is its help and man page; lines that start with `$`
are its examples.
"""
