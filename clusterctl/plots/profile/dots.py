"""The rows of a profiled table as dots, with the clusters' names in the legend."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.profile.groups import Groups
from clusterctl.core.profile.segments import Profile
from clusterctl.core.profile.variables import Variables
from clusterctl.errors import DataError
from clusterctl.features.encoders import Category, Encoder, Number
from clusterctl.features.features import Features
from clusterctl.plots.canvas import new_axes
from clusterctl.plots.legend import cluster_legend
from clusterctl.plots.plane.axis import MOST_LEVELS
from clusterctl.plots.scatter import clusters
from clusterctl.settings.methods.leiden import LeidenSettings

ROWS_TITLE = "The rows, by cluster"


def rows(profile: Profile, variables: Variables, groups: Groups, labels: Ints) -> Figure:
    """The rows as dots: on a map of the embedding, or by their numbers and leading categories."""
    names = {each.cluster: each.title for each in profile.segments if each.cluster >= 0}
    if variables.embeddings:
        return _embedded(next(iter(variables.embeddings.values())), groups, labels, names)
    chosen = np.sort(groups.rows)
    leading = {value.column for each in profile.segments for value in each.values[:2]}
    texts = [variables.categories[name] for name in sorted(leading) if len(profile.columns) != 2]
    texts = [each for each in texts if len(each.values) <= MOST_LEVELS]
    encoders: list[Encoder] = [Number(column=name) for name in variables.numbers]
    encoders += [Category(column=c.name, levels=tuple(c.values), one_hot=False) for c in texts]
    if not encoders:
        raise DataError("no column can be drawn as dots: use --plot-kind heatmap")
    codes = (np.where(each.codes < 0, np.nan, each.codes) for each in texts)
    return clusters(
        np.array([column[chosen] for column in (*variables.numbers.values(), *codes)]).T,
        labels[chosen],
        Features(tuple(encoders)),
        title=ROWS_TITLE,
        cluster_names=names,
    )


def _embedded(
    read: Callable[[Ints], Floats], groups: Groups, labels: Ints, names: dict[int, str]
) -> Figure:
    from clusterctl.plots.map import MOST_DOTS, cluster_map  # its kernels are slow to load

    chosen = np.sort(np.random.default_rng(0).permutation(groups.rows)[:MOST_DOTS])
    vectors = read(chosen)
    placed = np.linalg.norm(vectors, axis=1) > 0
    if placed.sum() < 2:
        return new_axes("Too few rows have an embedding to draw")[0]
    settings = LeidenSettings(metric="cosine")
    sampled = len(chosen) < len(groups.rows)
    title = f"{ROWS_TITLE}: a sample of the {len(groups.rows):,}" if sampled else ROWS_TITLE
    figure = cluster_map(vectors[placed], labels[chosen][placed], settings, title=title)
    cluster_legend(figure.axes[0], groups.labels, groups.sizes[:-1], names)
    return figure
