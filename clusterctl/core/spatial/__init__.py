"""One exact, threaded engine for everything that asks which rows are near which.

Rows are stored in tiles of 32 (`distances`), the tiles are the leaves of a kd-tree (`kdtree`), and
every search takes a whole tile of queries down that tree at once. Wide tables need no second
algorithm: where boxes stop pruning, the same walk is a cache-blocked comparison of all pairs, which
a single-precision `prefilter` speeds up.

`index` is the way in. `neighbours`, `nearest` and `spanning` are the questions, and `walk` is what
they share.
"""
