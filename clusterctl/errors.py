"""Failures with a message for the user: each names the row, column or flag, and the remedy."""


class ClusterctlError(Exception):
    """Any failure that the user can act on."""

    exit_status = 1


class DataError(ClusterctlError, ValueError):
    """A table, array or model file that cannot be used as it is."""


class FitError(ClusterctlError):
    """A request that this data cannot satisfy."""


class ClusterError(ClusterctlError):
    """A Dask cluster that cannot be reached, or cannot do the work."""


class UsageError(ClusterctlError, ValueError):
    """An option that is wrong whatever the data."""

    exit_status = 2


class DriftError(ClusterctlError):
    """New rows that are further from the training data than --max-drift allows."""

    exit_status = 3
