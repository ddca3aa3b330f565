"""Are there groups at all? A group is a peak of density that a valley parts from the rest.

Skew, heavy tails, correlation and flat or curved shapes have one peak. The steps of counts, ratings
and categories are smoothed away first (`steps`). Valleys are then sought (`valleys`) in a few
projections (`views`), and count if they are deeper than tables with no groups have by chance. It is
all NumPy, on a sample, so it compiles nothing and its cost does not grow with the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Blocks
from clusterctl.core.structure.sample import independent_rows
from clusterctl.core.structure.steps import smoothed
from clusterctl.core.structure.valleys import Valleys, find_valleys
from clusterctl.core.structure.views import WIDE, views

Structure = Literal["separate", "overlapping", "none"]

SAMPLE_ROWS = 2000
WIDE_SAMPLE_ROWS = 6000  # a projection of an embedding keeps little, so its valleys are faint
FEWEST_ROWS = 15
# By a view's dimensions, the z-score that about 2 tables in 100 with no groups reach in one view.
CHANCE = {1: 0.9, 2: -0.4}
CHANCE_BEYOND = -0.9
SHALLOW = 0.2  # rows along a thin curve have such valleys as often as on a line, in any view
MORE_VIEWS = 0.1  # added for each further view, to keep that rate over all of them
SEPARATE = 0.08  # the most that density in the valley may be, as a share of the peak's


@dataclass(frozen=True)
class Verdict:
    """Whether a table has groups, and by how many standard errors its best valley beats chance."""

    structure: Structure
    evidence: float


def judge(blocks: Blocks, categories: Sequence[slice] = (), seed: int = 0) -> Verdict:
    """The verdict on rows that may have gaps. `categories` are the spans of indicator columns."""
    rng = np.random.default_rng(seed)
    sample = independent_rows(blocks, WIDE_SAMPLE_ROWS if blocks.width > WIDE else SAMPLE_ROWS, rng)
    if len(sample) < FEWEST_ROWS or not np.ptp(sample, axis=0).any():
        return Verdict("none", -np.inf)
    found = [find_valleys(view, rng) for view in views(smoothed(sample, categories, rng), rng)]
    margins = np.concatenate([each.z_scores - _chance(each) for each in found])
    margins -= MORE_VIEWS * (len(found) - 1)
    depths = np.concatenate([each.depths for each in found])[margins > 0]
    evidence = float(margins.max(initial=-np.inf))
    if not len(depths):
        return Verdict("none", evidence)
    return Verdict("separate" if depths.min() < SEPARATE else "overlapping", evidence)


def _chance(valleys: Valleys) -> Floats:
    deep = CHANCE.get(valleys.dimensions, CHANCE_BEYOND)
    return np.where(valleys.depths > SHALLOW, CHANCE[1], deep)
