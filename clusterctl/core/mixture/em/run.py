"""EM over blocks: many runs advance together, so each pass over the data serves them all."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, TypeVar

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.blocks import Block, Blocks, MemoryBlocks
from clusterctl.core.mixture.components import Components, Domain
from clusterctl.core.mixture.em.densities import Densities, densities_of
from clusterctl.core.mixture.em.expectation import NO_ROWS, Summary, expect
from clusterctl.core.mixture.em.iteration import (
    Convergence,
    EmState,
    Stopping,
    is_over,
    iterate,
    step,
)
from clusterctl.core.mixture.em.maximisation import Family, maximise
from clusterctl.core.mixture.em.rows import Rows, by_pattern
from clusterctl.core.mixture.shapes import along_columns, parameter_count, simplest_name
from clusterctl.core.threads import in_parallel

Trial = tuple[Components, Densities, float]  # and what to subtract from their log-likelihood

PAIR_CELLS = 2**20  # in two pieces of a sample
THREADED = 64  # columns, above which one run on a sample is worth sharing among threads
PROBES = 32  # rows of a wide matrix that stand for all


@dataclass(frozen=True)
class Run:
    """A run of EM for one shape."""

    shape: str
    family: Family
    start: Components
    axes: Floats
    state: EmState

    @classmethod
    def at(cls, start: Components, shape: str, floor: Floats, domain: Domain = Domain()) -> "Run":
        """A run whose first trial is the M-step of the moments in `start`."""
        family = Family.of(simplest_name(shape, *start.means.shape), floor, domain)
        start = start.recast(along_columns(shape))
        state = EmState(start, start, start, start.sizes)
        return Run(shape, family, start, family.blank_axes(start.k), state)

    @property
    def k(self) -> int:
        return self.start.k

    @property
    def parameters(self) -> int:
        """The free parameters. Noise has two, as in mclust: its weight and its volume."""
        domain, (k, d) = self.family.domain, self.start.means.shape
        return (
            parameter_count(self.shape, k, d)
            + self.k * domain.free_shares
            + 2 * (domain.weight > 0)
        )

    @property
    def convergence(self) -> Convergence:
        return self.state.convergence

    @property
    def has_exact_step(self) -> bool:
        """Whether the moments alone settle the trial. Axes that unlike clusters share lag them."""
        return self.shape not in ("VEE", "EVE", "VVE")

    def afresh(self) -> Self:
        """The run as far as it has come, ready to be scored on other rows."""
        moments = self.state.moments
        state = EmState(moments, moments, moments, moments.sizes)
        return replace(self, axes=self.axes.copy(), state=state)

    def trial(self) -> Trial:
        """What the next pass should score."""
        components = maximise(self.state.extrapolated, self.family, self.axes)
        return components, densities_of(components, self.family.domain), 0.0

    def on(self, sample: Block, stopping: Stopping) -> Self:
        """The run when it is over, on rows that are at hand."""
        run = replace(self, axes=self.axes.copy())
        if self.start.means.shape[1] > THREADED:
            return converge(blocks_of(sample), run, stopping)
        rows = rows_of(sample, self.family.domain.edges)
        state = iterate(rows, run.state, run.family, run.axes, stopping, NO_ROWS)
        return replace(run, state=state)


R = TypeVar("R", bound=Run)


def advance(blocks: Blocks, runs: Sequence[R], stopping: Stopping) -> list[R]:
    """The runs after one pass over the blocks."""
    trials = list(in_parallel(lambda run: run.trial(), runs))
    summarise = partial(
        _summarise, [densities for _, densities, _ in trials], runs[0].family.domain.edges
    )
    summaries = blocks.total(summarise)
    advanced = []
    for run, (components, densities, penalty), summary in zip(runs, trials, summaries, strict=True):
        summary = summary._replace(log_likelihood=summary.log_likelihood - penalty)
        state = step(run.state, components, summary, stopping)
        if state.convergence.iterations > max(run.convergence.iterations, 0) and run.has_exact_step:
            state = state._replace(convergence=_forecast(state, run.state.extrapolated, densities))
        advanced.append(replace(run, state=state))
    return advanced


def converge(
    blocks: Blocks, run: R, stopping: Stopping, watch: Callable[[R], None] = lambda _: None
) -> R:
    """The run when it is over. `watch` sees its start and every iteration."""
    while not is_over(run.convergence, stopping):
        before, (run,) = run, advance(blocks, [run], stopping)
        if run.convergence.iterations > before.convergence.iterations:
            watch(run)
    return run


def blocks_of(sample: Block) -> Blocks:
    """A sample in pieces, for threads to share."""
    pieces: Blocks | None = sample.scratch.get("in pieces")
    if pieces is None:
        cells = max(PAIR_CELLS, 4 * sample.rows.shape[1] ** 2)  # a piece must dwarf its summary
        count = 2 * round(sample.rows.size / cells + 0.45)  # none, if the sample is small
        rows, weights = (np.array_split(each, count or 1) for each in (sample.rows, sample.weights))
        pieces = MemoryBlocks([*map(Block, map(np.asfortranarray, rows), weights)])
        sample.scratch["in pieces"] = pieces
    return pieces


def rows_of(block: Block, edges: Ints) -> Rows:
    """The block as the kernels take it."""
    rows: Rows | None = block.scratch.get(name := f"by pattern {edges.tolist()}")
    if rows is None:
        rows = block.scratch[name] = by_pattern(block.rows, block.weights, edges)[0]
    return rows


def _summarise(densities: Sequence[Densities], edges: Ints, block: Block) -> list[Summary]:
    rows = rows_of(block, edges)
    return [expect(rows, each, NO_ROWS) for each in densities]


def _forecast(state: EmState, before: Components, densities: Densities) -> Convergence:
    """Less gain remains if the moments have all but stopped. Seeing so saves the last pass.

    The next gain is at most twice the divergence of the moments from those before them.
    """
    now, sizes, factors = state.convergence, state.moments.sizes, densities.factors
    if now.streak > 1:
        return now
    moved = Components._make(map(np.subtract, state.moments, before))
    if moved.diagonal:
        means, scatters = factors[:, 0] * moved.means, factors**2 * moved.matrices
    else:
        stride = 1 + factors.shape[2] // PROBES
        means = np.einsum("kab,kb->ka", factors, moved.means)
        scatters = factors[:, ::-stride] @ moved.matrices @ factors.mT * math.sqrt(stride)
    squares = np.square(means).sum(axis=1) + np.square(scatters).sum(axis=(1, 2)) / 2
    squares += (moved.shares**2 / state.components.shares).sum(axis=1)
    gain = 2 * float(sizes @ squares + (moved.sizes**2 / sizes).sum())
    remaining = gain * (now.iterations + 10) if gain < now.gain else math.inf
    return now._replace(remaining=min(now.remaining, remaining))
