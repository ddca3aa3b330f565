"""What a worker runs. Calls come as bytes, so the scheduler loads nothing but this module."""

import pickle
import sysconfig
from functools import cache
from importlib import metadata
from typing import Any

from clusterctl.errors import ClusterError


@cache
def version() -> str:
    """What all processes must have in common. Pickled functions suit one version of Python."""
    ours, dask = map(metadata.version, ("clusterctl", "distributed"))
    return f"clusterctl {ours} with Dask {dask} on Python {sysconfig.get_python_version()}"


def call(value: Any, arguments: bytes, *, function: bytes, caller: str) -> Any:
    """A function of one shard's value. The version is checked, as workers may join at any time."""
    if caller != version():
        raise ClusterError(mismatch("a worker", version(), caller))
    from clusterctl.core.threads import set_threads

    set_threads(1)  # the worker has a thread for each task already
    own = pickle.loads(value) if isinstance(value, bytes) else value
    return pickle.loads(function)(own, *pickle.loads(arguments))


def mismatch(who: str, theirs: str | None, ours: str) -> str:
    """The refusal of a process with another version, or none."""
    has = f"has {theirs}" if theirs else "cannot import clusterctl"
    return f"{who} {has}: install {ours} on the whole cluster"
