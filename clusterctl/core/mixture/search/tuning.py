"""The search's tuning values. tests/mixture/test_search.py shows what each heuristic earns."""

from dataclasses import dataclass

Effort = tuple[float, int]  # a tolerance per row, and the most iterations


@dataclass
class Tuning:
    """Work is rows × clusters × columns², summed over passes: about 2e10 a second.

    It is counted and never timed, so a search is the same on every run.
    """

    # Sample
    sample_rows: int = 4096  # or more, for many clusters or columns
    sample_growth: int = 8  # from one sample to the next
    sample_cells: int = 2**21  # the most in any sample but the first
    even_share: float = 0.6  # of a sample, which is drawn without regard to importance

    # Seed
    short_run: Effort = 1e-2, 12
    carried_shapes: int = 2  # into a wider range of k
    usual_passes: int = 20  # of one run
    least_work: float = 2e10  # for seeding, and again for improving
    earned_work: float = 1e4  # more for each row and cluster: a larger table takes longer anyway
    most_work: float = 4e10
    wider_share: float = 0.25  # of that work, once the range of k has widened
    refit_share: float = 0.15  # and for a refit to a fold or a resample
    level_work: float = 25  # of a category's cell, in each component
    light_work: float = 6e4  # of a pass, under which threads only contend for the interpreter

    # Improve
    long_run: Effort = 3e-4, 150
    reach: float = 50  # in cost: how far behind another k may be, and still make moves
    least_gain: float = 5e-4  # in −2 log L per row: less is the same optimum again
    patience: int = 2  # rounds without gain that a leader is allowed
    renewed_patience: int = 4  # the same, after one with a gain
    separated: float = 1e-3  # entropy per row, under which one round is enough
    search_bias: float = 1.5  # of a sample's best fit, beyond that of a single fit
    rounds: int = 30

    # Finish
    refined: int = 3  # leaders that are refitted to each larger sample
    refining_passes: int = 5  # the most that each sample may cost, in passes over all rows
    finalists: int = 24  # in the first pass. They thin out with each pass, down to two
    close: float = 10  # a cost this near the best is worth knowing exactly


TUNING = Tuning()
