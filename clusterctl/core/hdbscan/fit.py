"""The whole of HDBSCAN, from rows to a model. All but the spanning tree takes linear time."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from clusterctl.core.arrays import NOISE, Floats, Ints, as_weights
from clusterctl.core.hdbscan.evidence import evidence
from clusterctl.core.hdbscan.levels import CondensedTree, Levels, condense
from clusterctl.core.hdbscan.members import (
    FRINGE,
    typical_levels,
    with_fringes,
    with_noise_assigned,
)
from clusterctl.core.hdbscan.model import Hdbscan, Places
from clusterctl.core.hdbscan.select import ROOT, highest_splits, join_within, select
from clusterctl.core.hdbscan.size import best_size, best_size_for
from clusterctl.core.hdbscan.trees import owners
from clusterctl.core.hierarchy.groups import coordinates, number_groups, smallest_rows
from clusterctl.core.model import numbers_by_size
from clusterctl.core.preparation.discrete import FEW_PLACES, are_places, close_steps, typical_weight
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.index import SLACK, Index
from clusterctl.core.spatial.links import Links
from clusterctl.core.spatial.spanning import spanning_tree
from clusterctl.errors import FitError
from clusterctl.settings.methods.hdbscan import HdbscanSettings
from clusterctl.settings.metric import as_number

MIN_SAMPLES = 5


@dataclass(frozen=True, eq=False)
class HdbscanFit:
    """The model, and where the n rows hang in it."""

    model: Hdbscan
    places: Places
    edges: Links  # the spanning tree, ascending, between the model's rows
    settings: HdbscanSettings  # with what was chosen filled in, so that they repeat the fit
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


@dataclass(frozen=True)
class _Condensed:
    """A condensed tree, and the cluster and level at which each of an index's points leaves it."""

    index: Index
    edges: Links
    tree: CondensedTree
    nodes: Ints
    levels: Floats


def fit_hdbscan(
    data: ArrayLike,
    settings: HdbscanSettings = HdbscanSettings(),
    *,
    weights: ArrayLike | None = None,
    progress: Progress = silent,
) -> HdbscanFit:
    """Cluster n × d rows. A row of weight w counts as w copies."""
    rows = Metric.of(settings).rows_of(data)
    counts = None if weights is None else as_weights(weights, len(rows))
    used = slice(None) if counts is None or counts.all() else counts > 0
    counts = None if counts is None else counts[used]
    index, asked = Index.of(rows[used], Metric.of(settings), counts), settings
    settings = _with_defaults(settings, index)
    index, divisors, step = close_steps(index, counts, settings.steps == "close")
    condensed, size = _condense(index, settings, 0.0 if settings.k else step, progress)
    if size is None and _repeats_places(index, asked):
        settings = _with_defaults(replace(asked, min_cluster_size=MIN_SAMPLES), index)
        return fit_hdbscan(data, settings, weights=weights, progress=progress)
    model = _model(condensed, _select(condensed, settings, size), settings, divisors)
    places = model.places_of(index.inverse) if isinstance(used, slice) else model.place(rows)
    one_group = size is None or len(condensed.tree.parent) == 1
    chosen = replace(settings, min_cluster_size=size, steps="close" if step else asked.steps)
    return HdbscanFit(model, places, condensed.edges, chosen, one_group)


def _repeats_places(index: Index, settings: HdbscanSettings) -> bool:
    """Whether the table lists the same places again and again, and no setting asks for more."""
    repeated = len(index.inverse) >= MIN_SAMPLES * index.count
    return repeated and not settings.min_samples and are_places(index, MIN_SAMPLES)


def _with_defaults(settings: HdbscanSettings, index: Index) -> HdbscanSettings:
    size, rows, total = settings.min_cluster_size, len(index.inverse), index.weights.sum()
    usual = min(MIN_SAMPLES, size) if size else MIN_SAMPLES * typical_weight(index)
    min_samples = settings.min_samples or min(usual, max(rows, int(total)))
    for flag, need in (("--min-cluster-size", size or 0), ("--min-samples", min_samples)):
        if total < need * SLACK:
            whole = f"the {rows:,} rows" if total == rows else f"the total weight, {total:,.6g}"
            raise FitError(f"{flag} {need} is more than {whole}: lower it")
    fringe = (0.0 if size else FRINGE) if settings.fringe is None else settings.fringe
    steps = settings.steps or ("keep" if size or settings.merge_distance is not None else "close")
    return replace(settings, min_samples=min_samples, fringe=fringe, steps=steps)


def _condense(
    index: Index, settings: HdbscanSettings, step: float, progress: Progress
) -> tuple[_Condensed, int | None]:
    """The tree and its minimum cluster size: None if no size gives more than one group."""
    edges, core = spanning_tree(index, settings.min_samples or 0, progress)
    edges = edges.take(np.argsort(edges.height))
    progress("selecting clusters", 0, None)
    size, k = settings.min_cluster_size, settings.k or 1
    least = size or (2 if k > 1 else MIN_SAMPLES) * typical_weight(index)
    places = are_places(index, max(least, settings.min_samples or 0))
    levels, entries = Levels.of(
        edges, core, index.weights, least, step, _copies_level(edges, places)
    )
    if settings.k == 1 or (size is None and k == 1 and places and index.count <= FEW_PLACES):
        size = least
    elif size is None:
        found = evidence(levels, entries, index)
        if k > 1:
            size = best_size_for(levels, found, least, k)
        else:
            size = best_size(levels, found, least, settings.selection)
    tree, _, home = condense(levels, size or least)
    if len(tree.leaves) < k:
        raise FitError(
            f"-k {k} asks for more clusters than the tree has ({len(tree.leaves):,} of {size} "
            "rows or more): lower -k, --min-cluster-size or --min-samples"
        )
    shed = levels.shed_at(size or least).take(entries)
    return _Condensed(index, edges, tree, home.take(entries), shed), size


def _copies_level(edges: Links, places: bool) -> float:
    """Copies are at distance 0, whose density would outweigh all else. Only places' should."""
    lengths = edges.height[np.searchsorted(edges.height, 0, side="right") :]
    if not len(lengths):
        return 1.0
    return float(lengths[0] * 1e-6 if places else lengths[(len(lengths) - 1) // 2])


def _select(condensed: _Condensed, settings: HdbscanSettings, size: int | None) -> Ints:
    tree, single = condensed.tree, settings.allow_single_cluster
    if settings.k:
        smallest = smallest_rows(coordinates(condensed.index), condensed.nodes, len(tree.size))
        return highest_splits(tree, settings.k, numbers_by_size(np.zeros(len(smallest)), smallest))
    if size is None or (len(tree.parent) == 1 and settings.assign_noise):
        return ROOT
    chosen = select(tree, settings.selection, single)
    within = condensed.index.metric.inclusive(as_number(settings.merge_distance or 0))
    return join_within(tree, chosen, within, single)


def _members(condensed: _Condensed, chosen: Ints, settings: HdbscanSettings) -> tuple[Ints, Floats]:
    """Each point's position in `chosen`, or -1, and the level to which each cluster reaches."""
    index, tree, levels = condensed.index, condensed.tree, condensed.levels
    groups, fringe = owners(tree.parent, chosen).take(condensed.nodes), settings.fringe or 0
    typical = typical_levels(groups, levels, index.weights, len(chosen))
    if 0 in chosen:  # no sibling ends the root, so only a fringe can
        within = index.metric.inclusive(as_number(settings.merge_distance or 0))
        least = max(within, levels.min())
        reach = np.maximum((fringe or FRINGE) * typical, least)
        return np.where(levels <= reach, 0, NOISE), reach
    if fringe and not settings.assign_noise:
        groups = with_fringes(groups, condensed.edges, fringe * typical)
    return groups, np.maximum(tree.top[chosen], fringe * typical)


def _model(
    condensed: _Condensed, chosen: Ints, settings: HdbscanSettings, divisors: Floats
) -> Hdbscan:
    index = condensed.index
    groups, reach = _members(condensed, chosen, settings)
    inside = groups != NOISE
    if settings.assign_noise:
        groups = with_noise_assigned(groups, index)
    labels, order = number_groups(index, groups), np.empty(len(chosen) + 1, np.int64)
    order[labels] = groups  # noise writes the last entry
    return Hdbscan(
        clusters=np.arange(len(chosen)),
        metric=index.metric,
        min_samples=settings.min_samples or 1,
        assign_noise=settings.assign_noise,
        tree=condensed.tree,
        selected=chosen[order[:-1]],
        reach=reach[order[:-1]],
        rows=index.rows * divisors,
        divisors=divisors,
        weights=index.weights,
        nodes=condensed.nodes,
        levels=condensed.levels,
        groups=labels,
        inside=inside,
    )
