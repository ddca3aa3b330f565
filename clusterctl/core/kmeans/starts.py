"""Finding good centres on samples, and finishing with Lloyd's iteration on all rows.

Most of the search runs on a coarse coreset. A finer one corrects what that was too small to show.
All rows are read three times, to draw the finer one.
"""

from operator import attrgetter

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Blocks
from clusterctl.core.kmeans.coreset import coresets
from clusterctl.core.kmeans.lloyd import Partition, Watch, lloyd
from clusterctl.core.kmeans.search import improve
from clusterctl.core.kmeans.transfers import transferred
from clusterctl.core.progress import Progress
from clusterctl.core.seeding import kmeans_plus_plus, random_rows
from clusterctl.errors import FitError, UsageError
from clusterctl.settings.methods.kmeans import STARTS, KMeansSettings

ROWS_PER_CENTRE = 100  # in the coarse sample
FEWEST_ROWS = 4096
FINER = 16  # the most rows of the fine sample, for each of the coarse one
MOST_CELLS = 2**22  # in a sample, unless k needs more
LEAST_GAIN = 1e-4  # of the inertia, for the search to go on
COSTLY_GAIN = 1e-3  # the same, where a round of split and merge is slow
QUICK = 2**18  # rows × columns × k, below which the search is repeated
QUICK_STARTS = 3
SMALL = 2**27  # the same product, below which single rows are transferred too
LARGE = 2**30  # the same product, from which the default tolerance is the loosest
LOOSEST = 3e-5


def starts(blocks: Blocks, k: int, settings: KMeansSettings, progress: Progress) -> list[Floats]:
    """Sets of k × d centres: the one that the search found, or every plain start."""
    if settings.init not in STARTS:
        raise UsageError(f"init must be one of {', '.join(STARTS)}: give centres as `start`")
    if k > blocks.count:
        raise FitError(f"cannot make {k:,} clusters from {blocks.count:,} rows: use a smaller -k")
    progress("searching for centres", 0, None)
    rng = np.random.default_rng(settings.seed)
    coarse, fine = _samples(blocks, k, rng)
    rows, draw = coarse.gather(), random_rows if settings.init == "random" else kmeans_plus_plus
    searching = settings.init == "kmeans"
    work = blocks.count * blocks.width * k
    quick = searching and work < QUICK
    seeds = [draw(rows, k, rng) for _ in range(settings.n_init or (QUICK_STARTS if quick else 1))]
    if len(seeds[0]) < k:
        # Repeated centres move to rows that the sample lacks, or show that there are none.
        return [np.resize(seeds[0], (k, blocks.width))]
    if not searching:
        return seeds

    if quick:  # starts that reach the same optimum need only one search
        ends = (lloyd(coarse, each, tol=LEAST_GAIN, accelerate=True) for each in seeds)
        seeds = list({tuple(np.sort(end.sizes)): end.centres for end in ends}.values())

    def search(sample: Blocks, centres: Floats) -> Partition:
        # Fitting a sample's own noise gains about k / rows, so much smaller gains mean nothing.
        noise = k / sample.count if sample.count < blocks.count else 0.0
        tol = max(LEAST_GAIN, noise / 10, COSTLY_GAIN * min(sample.count * centres.size / LARGE, 1))
        found = improve(sample, centres, rng, tol=tol, persist=sample is coarse)
        if work < SMALL and coarse.count == blocks.count:
            return lloyd(sample, transferred(rows, found, tol), tol=tol)
        return found

    best = min((search(coarse, each) for each in seeds), key=attrgetter("inertia"))
    return [(best if fine is coarse else search(fine, best.means)).means]


def finish(
    blocks: Blocks,
    centres: Floats,
    settings: KMeansSettings,
    *,
    searched: bool,
    watch: Watch | None = None,
) -> Partition:
    """Lloyd's iteration on all rows: accelerated after the search, and otherwise plain."""
    # Cheap passes get a tighter tolerance. So do plain steps, which are shorter and gain less.
    usual = min(blocks.count * centres.size / LARGE, 1.0) * LOOSEST / (1 if searched else 10)
    tol = usual if settings.tol is None else settings.tol
    return lloyd(
        blocks, centres, max_iter=settings.max_iter, tol=tol, accelerate=searched, watch=watch
    )


def _samples(blocks: Blocks, k: int, rng: np.random.Generator) -> tuple[Blocks, Blocks]:
    """The coarse and the fine sample, in memory. Of a small table, both are all of it."""
    room = max(MOST_CELLS // blocks.width, 20 * k)
    coarse = min(max(ROWS_PER_CENTRE * k, FEWEST_ROWS), room // 2)
    fine = min(
        blocks.count // 4 if blocks.count > 8 * coarse else blocks.count, FINER * coarse, room
    )
    sizes = [fine, coarse] if fine > 2 * coarse else [fine]
    samples = coresets(blocks, sizes, k, rng)
    return samples[-1], samples[0]
