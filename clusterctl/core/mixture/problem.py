"""A table made ready for fitting: its scale, its floor, and the samples that stand in for it."""

from collections.abc import Sequence
from importlib import import_module

import numpy as np

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.columns import describe
from clusterctl.core.kmeans.coreset import importance_samples
from clusterctl.core.mixture.components import Components, Domain
from clusterctl.core.mixture.em.axes import WIDE
from clusterctl.core.mixture.em.densities import densities_of
from clusterctl.core.mixture.em.expectation import PerRow, expect
from clusterctl.core.mixture.em.iteration import Stopping
from clusterctl.core.mixture.em.run import Run, rows_of
from clusterctl.core.mixture.floor import Floor
from clusterctl.core.mixture.search.tuning import TUNING
from clusterctl.core.mixture.shapes import along_columns, parameter_count, rows_needed
from clusterctl.core.mixture.starts import Starts, k_means
from clusterctl.core.seeding import kmeans_plus_plus
from clusterctl.errors import DataError
from clusterctl.settings.methods.mixture import MixtureFitting

PILOT_CLUSTERS = 8
LEAST_ROWS = 0.01  # a level's share in a cluster is at least this many of the table's rows
SLOW_RUN = 100  # iterations


class Problem:
    """What all runs on one table share, for these shapes and up to k components.

    It takes three passes at most. The samples come smallest first. A small table is its own.
    """

    def __init__(
        self,
        blocks: Blocks,
        levels: Sequence[int],
        k: int,
        shapes: tuple[str, ...],
        settings: MixtureFitting,
    ) -> None:
        self.blocks, self.shapes, self.settings = blocks, shapes, settings
        d = blocks.width - len(levels)
        wide, diagonal = d > WIDE, all(map(along_columns, shapes))
        if wide and not diagonal:
            import_module("scipy.linalg")  # kernels need it, and its threads must be known first
        self.stats, sizes = describe(blocks), _sample_sizes(blocks.count, blocks.width, k)
        if len(blank := np.flatnonzero(self.stats.present == 0)):
            raise DataError(f"column {blank[0] + 1} has no values: leave it out")
        even = blocks.sample(sizes[0] if sizes else blocks.count, settings.seed)
        numbers = Block(even.rows[:, :d], even.weights)
        self.floor = Floor.of(self.stats, numbers, settings.reg, related=not (wide and diagonal))
        self.domain = self._domain(levels)
        self.sampled = bool(sizes)
        self.samples = self._draw_samples(even, sizes) if sizes else [even]
        self.starts = Starts(self.samples[0], self.floor, self.domain, diagonal)
        self.rows = rows_of(self.samples[0], self.domain.edges)  # those of the search
        self._has_relative_weights = not sizes and (even.weights % 1).any() and np.ptp(even.weights)
        tol = _usual_tol(blocks.count, d, k, shapes[-1]) if settings.tol is None else settings.tol
        self.stopping = Stopping(tol * self.stats.weight, settings.max_iter)

    def run(self, start: Components, shape: str | None = None) -> Run:
        """A run from this start, in the given shape or the problem's first."""
        return Run.at(start, shape or self.shapes[0], self.floor.variances, self.domain)

    def sample_bias(self, run: Run, sample: Block) -> float:
        """How much better −2 log L looks on a sample that the run was fitted to."""
        thinning = 1 / len(sample.rows) - 1 / self.blocks.count
        return run.parameters * self.stats.weight * max(thinning, 0.0)

    def collapsed(self, run: Run) -> Bools:
        """Which of the run's components have collapsed."""
        components, moments = run.state.components, run.state.moments
        collapsed = self.floor.collapsed(components, moments, run.shape) | self.underdetermined(run)
        if self._has_relative_weights and run.k > 1:  # a few heavy rows are still a few (Kish 1965)
            labels, weights = self.labelled(run).labels, self.rows.weights
            sums, squares = (np.bincount(labels, w, run.k)[: run.k] for w in (weights, weights**2))
            collapsed |= sums**2 < rows_needed(run.shape, len(self.floor.scale)) * squares
        return collapsed

    def labelled(self, run: Run) -> PerRow:
        """The label and log density of each of the search's rows."""
        n = len(self.rows.weights)
        out = PerRow(np.empty(n, int), np.empty(n), np.empty((n, 0)))
        expect(self.rows, densities_of(run.state.components, self.domain), out)
        return out

    def underdetermined(self, run: Run) -> Bools:
        """Which components keep a slow run going because too few of their rows have some column.

        They can fit that column exactly, and EM approaches that collapse without end.
        """
        rows, now = self.rows, run.convergence
        is_slow = now.iterations >= SLOW_RUN and now.remaining >= self.stopping.tol
        if not is_slow or rows.gaps is None:
            return np.zeros(run.k, bool)
        seen = np.zeros((run.k + 1, d := len(rows.columns)))
        np.add.at(seen, self.labelled(run).labels, (~np.isnan(rows.columns) * rows.weights).T)
        few = (seen > 0) & (seen < rows_needed(run.shape, d) * self.floor.row)
        return np.asarray(few[:-1].any(axis=1))

    def _domain(self, levels: Sequence[int]) -> Domain:
        """Any noise fills the box that holds the rows, and is no narrower than a component."""
        stats, floor = self.stats, self.floor
        least, free = LEAST_ROWS * floor.row / stats.weight, stats.high[len(floor.scale) :].sum()
        domain = Domain(np.cumsum([0, *levels]), least, int(free))
        if not self.settings.noise:
            return domain
        low, high = stats.low[: len(floor.scale)], stats.high[: len(floor.scale)]
        margin = (np.sqrt(2 * np.pi * floor.variances) - (high - low)).clip(0) / 2
        return domain._replace(weight=stats.weight, box=np.array([low - margin, high + margin]))

    def _draw_samples(self, even: Block, sizes: list[int]) -> list[Block]:
        """Samples that favour small clusters and far rows, each as heavy as the table."""
        rng, weight = np.random.default_rng(self.settings.seed), self.stats.weight
        points = self.floor.standardised if len(self.floor.scale) else _one_point
        weights = even.weights if even.weights.any() else np.ones(len(even.rows))
        pilot = Block(even.rows, weights * (weight / weights.sum())).mapped(points)
        centres = kmeans_plus_plus(pilot, PILOT_CLUSTERS, rng)
        rough = k_means(pilot, centres, 2)
        drawn = importance_samples(self.blocks, rough, sizes, rng, TUNING.even_share, points)
        return [Block(each.rows, each.weights * (weight / each.weights.sum())) for each in drawn]


def _one_point(rows: Floats) -> Floats:
    return np.zeros((len(rows), 1))


def _sample_sizes(count: int, width: int, k: int) -> list[int]:
    """The rows in each sample on the way to all `count`; none if the table is small."""
    size = max(TUNING.sample_rows, k * max(100, 6 * width))
    sizes = [size] if count > 2.5 * size else []
    while (size := size * TUNING.sample_growth) * 3 < count and size * width <= TUNING.sample_cells:
        sizes.append(size)
    return sizes


def _usual_tol(count: int, d: int, k: int, shape: str) -> float:
    """Only a small fit's passes are cheap enough to spend on the last digits."""
    parameters = parameter_count(shape, k, d)
    tol = min(max(2e-10 * count * max(parameters / 300, 1), 1e-6), 1e-4)
    return min(tol * max(d / 32, 1) ** 2, 1e-2)
