"""A table made ready for fitting: its scale, its floor, and the samples that stand in for it."""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module

import numpy as np

from clusterctl.core.arrays import Bools
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.columns import ColumnStats, describe
from clusterctl.core.mixture.axes import WIDE
from clusterctl.core.mixture.climb import Pace
from clusterctl.core.mixture.em import Run, rows_of
from clusterctl.core.mixture.floor import Floor
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.samples import draw_samples, sample_sizes
from clusterctl.core.mixture.starts import Starts
from clusterctl.errors import DataError
from clusterctl.settings.mixture import MixtureFitting

PILOT_CLUSTERS = 8
PILOT_ITERATIONS = 3


@dataclass(frozen=True)
class Problem:
    """What every run on one table shares."""

    blocks: Blocks
    settings: MixtureFitting
    stats: ColumnStats
    floor: Floor
    samples: list[Block]  # smallest first; the table itself, if it is small
    sampled: bool

    @classmethod
    def of(cls, blocks: Blocks, k: int, settings: MixtureFitting) -> "Problem":
        """Ready for mixtures of up to k components, in three passes at most."""
        if blocks.width > WIDE:
            import_module(
                "scipy.linalg"
            )  # kernels may need it, and its threads must be known first
        stats, sizes = describe(blocks), sample_sizes(blocks.count, blocks.width, k)
        if len(blank := np.flatnonzero(stats.present == 0)):
            raise DataError(f"column {blank[0] + 1} has no values: leave it out")
        even = blocks.sample(sizes[0] if sizes else blocks.count, settings.seed)
        floor = Floor.of(stats, even, settings.reg)
        if not sizes:
            return cls(blocks, settings, stats, floor, [even], sampled=False)
        pilot = _pilot(even, floor, settings.seed)
        samples = draw_samples(blocks, stats.weight, pilot, sizes, settings.seed)
        return cls(blocks, settings, stats, floor, samples, sampled=True)

    @cached_property
    def pace(self) -> Pace:
        """The pace that the settings ask for."""
        tol = self.settings.tol
        if tol is None:  # passes over a small table are cheap enough to spend on the last digits
            tol = min(max(2e-10 * self.blocks.count, 1e-6), 1e-4)
        return Pace(tol * self.stats.weight, self.settings.max_iter)

    def optimism(self, run: Run, sample: Block) -> float:
        """How much better −2 log L looks on a sample that the run was fitted to."""
        thinning = 1 / len(sample.rows) - 1 / self.blocks.count
        return run.parameters * self.stats.weight * max(thinning, 0.0)

    def collapsed(self, run: Run) -> Bools:
        """Which of the run's components have collapsed."""
        return self.floor.collapsed(run.climb.components, run.climb.moments, run.shape)


def _pilot(even: Block, floor: Floor, seed: int) -> Mixture:
    """A rough fit with one covariance, which no stray row can shrink."""
    if not even.weights.any():
        even = replace(even, weights=np.ones(len(even.rows)))
    starts = Starts(even, floor, aligned=True)
    start = starts.draw("kmeans++", starts.distinct(PILOT_CLUSTERS), np.random.default_rng(seed))
    run = Run.at(start, "EEI", floor.variances).on(rows_of(even), Pace(0.0, PILOT_ITERATIONS))
    return Mixture.of(run.climb.components, "EEI")
