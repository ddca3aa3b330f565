"""Are there groups at all? A group is a peak of density that a valley parts from the rest.

Skew, heavy tails, correlation and flat or curved shapes have one peak. The steps of counts, ratings
and categories are smoothed away first. Valleys are then sought in a few projections, and count if
they are deeper than tables with no groups have by chance. If none is, k-means and HDBSCAN may
still show one that the projections blur. It works on a sample, in some tens of milliseconds.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Blocks
from clusterctl.core.kmeans.fit import fit_kmeans
from clusterctl.core.structure.boundaries import weakest_boundary
from clusterctl.core.structure.sample import independent_rows
from clusterctl.core.structure.steps import smoothed
from clusterctl.core.structure.valleys import Valleys, find_valleys
from clusterctl.core.structure.views import WIDE, principal_axes, standardised, units, views
from clusterctl.errors import FitError
from clusterctl.settings.methods.kmeans import KMeansSettings

Structure = Literal["separate", "overlapping", "none"]

FEWEST_ROWS = 15
SAMPLE_ROWS = 2000
LARGE_SAMPLE_ROWS = 6000  # for a plane, which has one view, and an embedding, whose views are faint

# Offsets from the theoretical extreme, at which about 2 tables in 100 with no groups pass.
ON_A_LINE, IN_A_PLANE, IN_SPACE = 0.3, -0.4, -0.9
MORE_VIEWS = 0.08  # added for each further view, to keep that rate over all of them
SHALLOW = 0.2  # rows along a thin curve have such valleys as often as on a line, in any view

SEPARATE = 0.08  # the most that density in the valley may be, as a share of the peak's
CLEAR = 0.5  # a margin over chance, within which a valley is in doubt

KS = (3, 4, 5, 7, 10)  # not 2: a line shows two groups already, and a ring would pass for them
CLEAR_DIP = 2.8


def judge(blocks: Blocks, categories: Sequence[slice] = (), seed: int = 0) -> Structure:
    """The verdict on rows that may have gaps. `categories` are the spans of indicator columns."""
    rng = np.random.default_rng(seed)
    size = SAMPLE_ROWS if 2 < blocks.width <= WIDE else LARGE_SAMPLE_ROWS
    sample = independent_rows(blocks, size, rng)
    if len(sample) < FEWEST_ROWS or not np.ptp(sample, axis=0).any():
        return "none"
    rows = smoothed(sample, categories, rng)
    found = [find_valleys(view, rng) for view in views(rows, rng)]
    margins = np.concatenate([each.z_scores - _chance(each) for each in found])
    margins -= MORE_VIEWS * (len(found) - 1)
    depths = np.concatenate([each.depths for each in found])
    if ((margins > CLEAR) & (depths < SEPARATE)).any():
        return "separate"
    best = margins.max(initial=-np.inf)
    if best > 0 or _kmeans_finds_groups(rows, rng) or (best > -CLEAR and _tree_finds_groups(rows)):
        return "overlapping"
    return "none"


def _chance(valleys: Valleys) -> Floats:
    """The z-score to beat. On a line no path avoids a chance dip, so both ends are extremes."""
    linear = (valleys.dimensions == 1) | (valleys.depths > SHALLOW)
    offset = IN_A_PLANE if valleys.dimensions == 2 else IN_SPACE
    return np.where(linear, np.sqrt(2) * valleys.extremes + ON_A_LINE, valleys.extremes + offset)


def _kmeans_finds_groups(rows: Floats, rng: np.random.Generator) -> bool:
    """Several groups in many columns hide each other in a projection, but not pair by pair."""
    if rows.shape[1] <= 2:
        return False
    some = rows[:SAMPLE_ROWS]
    scaled = (some - some.mean(axis=0)) / (units(some) if some.shape[1] <= WIDE else 1)
    components = scaled @ principal_axes(scaled, KS[-1], rng)
    with suppress(FitError):  # too few distinct rows
        for k in KS:
            model = fit_kmeans(components, KMeansSettings(k=k, init="kmeans++", n_init=2)).model
            if weakest_boundary(scaled, model.predict(components)) > CLEAR_DIP:
                return True
    return False


def _tree_finds_groups(rows: Floats) -> bool:
    """A narrow gap between sparse, curved groups shows better in a spanning tree."""
    from clusterctl.core.hdbscan.fit import fit_hdbscan

    return rows.shape[1] <= 3 and not fit_hdbscan(standardised(rows)).one_group
