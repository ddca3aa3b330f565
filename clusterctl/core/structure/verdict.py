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
# Offsets from the theoretical extreme, at which about 2 tables in 100 with no groups pass.
ON_A_LINE, IN_A_PLANE, IN_SPACE = 0.3, -0.4, -0.9
SHALLOW = 0.2  # rows along a thin curve have such valleys as often as on a line, in any view
MORE_VIEWS = 0.08  # added for each further view, to keep that rate over all of them
SEPARATE = 0.08  # the most that density in the valley may be, as a share of the peak's
CLEAR = 0.5  # and its least margin over chance, since a valley that chance made is often empty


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
    depths = np.concatenate([each.depths for each in found])
    evidence = float(margins.max(initial=-np.inf))
    if evidence <= 0:
        return Verdict("none", evidence)
    separate = ((depths < SEPARATE) & (margins > CLEAR)).any()
    return Verdict("separate" if separate else "overlapping", evidence)


def _chance(valleys: Valleys) -> Floats:
    """The z-score to beat. On a line no path avoids a chance dip, so both ends are extremes."""
    linear = (valleys.dimensions == 1) | (valleys.depths > SHALLOW)
    offset = IN_A_PLANE if valleys.dimensions == 2 else IN_SPACE
    return np.where(linear, np.sqrt(2) * valleys.extremes + ON_A_LINE, valleys.extremes + offset)
