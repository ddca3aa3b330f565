"""Building a dendrogram, and cutting it.

Every linkage works on the distinct rows, in an order that does not depend on the file's. Copies of
a row merge first, at height 0.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from clusterctl import machine
from clusterctl.core.arrays import Ints
from clusterctl.core.hierarchy.divisive import divisive_links
from clusterctl.core.hierarchy.genie import genie_links
from clusterctl.core.hierarchy.groups import number_groups
from clusterctl.core.hierarchy.matrix import MATRIX_LINKAGES, matrix_bytes, matrix_links
from clusterctl.core.hierarchy.merges import Merges
from clusterctl.core.hierarchy.ward import ward_merges
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.links import Links
from clusterctl.core.spatial.spanning import spanning_tree
from clusterctl.errors import FitError
from clusterctl.settings.methods.dendrogram import DendrogramSettings
from clusterctl.settings.metric import as_number

WIDE = 32  # columns, from which Ward is quicker with a matrix, if there is ample room for one


@dataclass(frozen=True, eq=False)
class DendrogramFit:
    """A tree of n rows, and its cut if one was asked for."""

    merges: Merges
    labels: Ints | None = None  # n
    height: float | None = None  # of the cut; for -k, midway between the merges on either side
    warnings: tuple[str, ...] = ()


def fit_dendrogram(
    data: ArrayLike,
    settings: DendrogramSettings = DendrogramSettings(),
    *,
    memory: int | None = None,
    whole: bool = True,
    progress: Progress = silent,
) -> DendrogramFit:
    """The tree of n × d rows. A distance matrix may take `memory` bytes, or all there is.

    Unless the `whole` tree is wanted, the merges below a cut by k may be left arbitrary.
    """
    rows = Metric.of(settings).rows_of(data)
    index = Index.of(rows, Metric.of(settings))
    if settings.k is not None and settings.k > index.count:
        raise FitError(
            f"-k {settings.k} asks for more clusters than there are distinct rows "
            f"({index.count}): lower it"
        )
    if settings.linkage == "divisive":
        links = divisive_links(index, progress, None if whole else settings.k)
    else:
        links = _link(index, settings, machine.memory() if memory is None else memory, progress)
    merges = Merges.of(_between_rows(links, index))
    if settings.k is not None:
        done = len(rows) - settings.k
        made, around = np.arange(len(rows) - 1) < done, merges.height[max(done - 1, 0) : done + 1]
        height = float(around.sum() if settings.k == 1 else around.sum() / 2)
    elif settings.height is not None:
        height = as_number(settings.height)
        made = merges.highest_below() <= index.metric.inclusive(height)
    else:
        return DendrogramFit(merges)
    labels = number_groups(index, merges.tops(made).take(index.first)).take(index.inverse)
    return DendrogramFit(merges, labels, height, _tie_warnings(merges, settings))


def _tie_warnings(merges: Merges, settings: DendrogramSettings) -> tuple[str, ...]:
    """Whether -k parts merges of one height. Genie's forced merges share heights by design."""
    k, heights = settings.k, merges.height
    if k is None or not 1 < k < merges.leaves or settings.linkage == "genie":
        return ()
    if not math.isclose(heights[-k], heights[1 - k], rel_tol=1e-9):
        return ()
    return (
        f"-k {k} cuts between merges that tie at height {heights[-k]:.6g}, so other clusters fit"
        " equally well: try another -k or --linkage",
    )


def _link(index: Index, settings: DendrogramSettings, memory: int, progress: Progress) -> Links:
    lean = index.points.shape[1] < WIDE or matrix_bytes(index.count) > memory / 2
    if settings.linkage == "ward" and settings.metric == "euclidean" and lean:
        return ward_merges(index, progress).ascending()
    if settings.linkage in MATRIX_LINKAGES:
        _check_room(index.count, settings, memory)
        return matrix_links(index, settings.linkage, progress)
    edges = spanning_tree(index, 0, progress)[0].ascending()
    if settings.linkage == "genie":
        return genie_links(edges, index.weights, settings.gini)
    return edges


def _between_rows(links: Links, index: Index) -> Links:
    """Links between points as links between rows, after those that join each point's copies."""
    originals = index.first.take(index.inverse)
    copies = np.flatnonzero(originals != np.arange(len(originals)))
    return Links(
        np.concatenate([originals[copies], index.first.take(links.first)]),
        np.concatenate([copies, index.first.take(links.second)]),
        np.concatenate([np.zeros(len(copies)), links.height]),
    )


def _check_room(count: int, settings: DendrogramSettings, memory: int) -> None:
    if (need := matrix_bytes(count)) > memory:
        lean = "ward, divisive, genie" if settings.metric == "euclidean" else "genie"
        raise FitError(
            f"--linkage {settings.linkage} needs {_amount(need)} of memory for the distances "
            f"between {count:,} distinct rows, and the limit leaves {_amount(memory)}: "
            f"use --linkage {lean} or single, which need no such matrix"
        )


def _amount(size: int) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.1f} MiB"
