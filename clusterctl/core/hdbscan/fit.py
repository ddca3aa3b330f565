"""The whole of HDBSCAN, from rows to a model. All but the spanning tree takes linear time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Bools, Floats, Ints, as_rows, as_weights
from clusterctl.core.hdbscan.fringe import FRINGE, extend, typical_levels
from clusterctl.core.hdbscan.levels import SLACK, CondensedTree, Levels, condense
from clusterctl.core.hdbscan.model import HdbscanModel, Places
from clusterctl.core.hdbscan.select import ROOT, join_within, most_prominent, prominence, select
from clusterctl.core.hdbscan.size import Choice, choose_size
from clusterctl.core.hdbscan.trees import owners
from clusterctl.core.hierarchy.groups import coordinates, number_groups, smallest_rows
from clusterctl.core.hierarchy.merges import Links
from clusterctl.core.model import numbers_by_size
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.nearest import nearest
from clusterctl.core.spatial.spanning import spanning_tree
from clusterctl.errors import FitError
from clusterctl.settings.hdbscan import HdbscanSettings
from clusterctl.settings.metric import as_number

MIN_SAMPLES = 5


@dataclass(frozen=True, eq=False)
class HdbscanFit:
    """The model, where the n rows hang in it, and the settings that were chosen."""

    model: HdbscanModel
    places: Places
    edges: Links  # the spanning tree, ascending, between the model's rows
    min_cluster_size: int
    fringe: float
    one_group: bool  # the tree has no split, or none that chance could not have made

    @property
    def labels(self) -> Ints:
        """Each row's cluster number, or -1 for noise."""
        return self.model.labels_at(self.places)

    @property
    def strengths(self) -> Floats:
        """How firmly each row belongs to its cluster, from 0 to 1."""
        return self.model.strengths_at(self.places)

    @property
    def outlier_scores(self) -> Floats:
        """Each row's GLOSH score, from 0 to 1."""
        return self.model.outlier_scores_at(self.places)


class _Points(NamedTuple):
    """The m distinct rows of positive weight, and their spanning tree."""

    index: Index
    rows: Floats
    edges: Links
    core: Floats


class _Condensed(NamedTuple):
    """A condensed tree, and the cluster and level at which each point leaves it."""

    tree: CondensedTree
    nodes: Ints
    levels: Floats


def fit_hdbscan(
    data: ArrayLike,
    settings: HdbscanSettings | None = None,
    *,
    weights: ArrayLike | None = None,
    progress: Progress = silent,
) -> HdbscanFit:
    """Cluster n × d rows. A row of weight w counts as w copies."""
    rows, settings = as_rows(data), settings or HdbscanSettings()
    counted = as_weights(weights, len(rows)) > 0
    used = rows if counted.all() else rows[counted]
    given = None if weights is None else as_weights(weights, len(rows))[counted]
    index = Index.of(used, Metric.of(settings), given)
    min_samples = settings.min_samples or min(MIN_SAMPLES, settings.min_cluster_size or MIN_SAMPLES)
    _check_enough(index, settings, min(min_samples, len(used)))
    *links, core = spanning_tree(index, min_samples, progress)
    edges = Links._make(links)
    points = _Points(index, used.take(index.first, 0), edges.take(np.argsort(edges.height)), core)
    progress("selecting clusters", 0, None)
    choice, condensed = _condense(points, settings)
    chosen = _select(condensed, points, settings, choice)
    fringe = settings.fringe
    if fringe is None:
        fringe = 0.0 if settings.min_cluster_size else FRINGE
    model = _model(condensed, points, chosen, settings, min_samples, fringe)
    places = model.places_of(index.inverse) if counted.all() else model.place(rows)
    return HdbscanFit(model, places, points.edges, choice.size, fringe, not choice.splits)


def _check_enough(index: Index, settings: HdbscanSettings, min_samples: int) -> None:
    total = index.weights.sum()
    for flag, need in (
        ("--min-cluster-size", settings.min_cluster_size or 0),
        ("--min-samples", settings.min_samples or min_samples),
    ):
        if total < need * SLACK:
            remedy = "lower it" if total == len(index.inverse) else "lower it, or raise the weights"
            raise FitError(f"{flag} {need} is more than all {total:,.10g} rows: {remedy}")


def _condense(points: _Points, settings: HdbscanSettings) -> tuple[Choice, _Condensed]:
    """The tree at the given size; else at one that has -k leaves; else at the best."""
    sizes = [settings.min_cluster_size] if settings.min_cluster_size else [MIN_SAMPLES, 2]
    for size in sizes:
        levels, entries = Levels.of(points.edges, points.core, points.index.weights, size)
        choice = Choice(size, True)
        if not (settings.min_cluster_size or settings.k):
            choice = choose_size(levels, entries, points.index, points.rows, size, settings.selection)
        tree, _, home = condense(levels, choice.size)
        if len(tree.leaves) >= (settings.k or 1):
            nodes = home.take(entries)
            # A component that is too small falls apart at the level at which it is shed.
            shed = levels.shed_at(choice.size).take(entries)
            splits = choice.splits and len(tree.parent) > 1
            return Choice(choice.size, splits), _Condensed(tree, nodes, shed)
    raise FitError(
        f"-k {settings.k} asks for more clusters than the tree has ({len(tree.leaves)} of "
        f"{size} rows or more): lower -k, --min-cluster-size or --min-samples"
    )


def _select(
    condensed: _Condensed, points: _Points, settings: HdbscanSettings, choice: Choice
) -> Ints:
    tree, nodes, levels = condensed
    if settings.k:
        first_rows = smallest_rows(coordinates(points.index, points.rows), nodes, len(tree.size))
        rank = numbers_by_size(np.zeros(len(first_rows)), first_rows).astype(np.float64)
        heights = prominence(tree, nodes, levels, points.index.weights)
        return most_prominent(tree, settings.k, heights, rank)
    if not choice.splits and not settings.min_cluster_size:
        return ROOT
    chosen = select(tree, settings.selection, settings.allow_single_cluster)
    within = as_number(settings.merge_distance or 0)
    return join_within(tree, chosen, within, settings.allow_single_cluster)


def _model(
    condensed: _Condensed,
    points: _Points,
    chosen: Ints,
    settings: HdbscanSettings,
    min_samples: int,
    fringe: float,
) -> HdbscanModel:
    index, (tree, nodes, levels) = points.index, condensed
    groups, reach = _members(condensed, points, chosen, settings, fringe)
    inside = groups != NOISE
    if settings.assign_noise and inside.any():
        groups = _assign_noise(points, groups, inside)
    numbers = number_groups(coordinates(index, points.rows), index.weights, groups, len(chosen))
    order = np.argsort(numbers)
    return HdbscanModel(
        clusters=np.arange(len(chosen)),
        metric=index.metric,
        min_samples=min_samples,
        assign_noise=settings.assign_noise,
        tree=tree,
        selected=chosen[order],
        reach=reach[order],
        rows=points.rows,
        weights=index.weights,
        nodes=nodes,
        levels=levels,
        groups=np.append(numbers, NOISE).take(groups),
        inside=inside,
    )


def _members(
    condensed: _Condensed, points: _Points, chosen: Ints, settings: HdbscanSettings, fringe: float
) -> tuple[Ints, Floats]:
    """Each point's position in `chosen`, or -1, and the level to which each cluster reaches."""
    tree, nodes, levels = condensed
    groups = owners(tree.parent, chosen).take(nodes)
    typical = typical_levels(groups, levels, points.index.weights, len(chosen))
    if 0 in chosen:  # no sibling ends the root, so it is all fringe
        reach = np.maximum(max(fringe or FRINGE, 1) * typical, as_number(settings.merge_distance or 0))
        return np.where(levels <= np.maximum(reach, levels.min()), 0, NOISE), reach
    if fringe and len(chosen) and not settings.assign_noise:
        groups = extend(groups, points.edges, fringe * typical)
    return groups, np.maximum(tree.top[chosen], fringe * typical)


def _assign_noise(points: _Points, groups: Ints, inside: Bools) -> Ints:
    members = Index.of(points.rows[inside], points.index.metric)
    groups = groups.copy()
    groups[~inside] = groups[inside][members.first[nearest(members, points.rows[~inside])[0]]]
    return groups
