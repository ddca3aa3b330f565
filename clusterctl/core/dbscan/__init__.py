"""DBSCAN (Ester, Kriegel, Sander and Xu 1996), exact, and without neighbour lists.

A row is a core row if the rows within eps of it weigh at least `min_samples`. Core rows within eps
of each other share a cluster. Any other row joins its nearest core row within eps, or is noise.
With a time window, neighbours must be within that too.
Memory is linear, and time is near O(n log n) for narrow tables whatever eps is.
"""

from clusterctl.core.dbscan.fit import DbscanFit, fit_dbscan
from clusterctl.core.dbscan.model import Dbscan

__all__ = ["Dbscan", "DbscanFit", "fit_dbscan"]
