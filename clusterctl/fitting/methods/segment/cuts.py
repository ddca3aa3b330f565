"""The best k for k-means, which can cut any table."""

from collections.abc import Sequence
from operator import attrgetter

from clusterctl.core.structure.verdict import Structure
from clusterctl.errors import FitError
from clusterctl.fitting.methods.segment.trials import Sample, Trial

NATURAL = range(2, 11)  # how many groups are looked for
USEFUL = range(3, 9)  # how many segments people can work with
SEGMENT_ROWS = 25  # on average, for a cut that follows no groups
LARGEST, SMALLEST = 0.75, 0.02  # the shares of useful segments
DIP = 1.5  # standard errors, from which a boundary lies in a valley

# Stabilities, and a difference between them.
FIRM, REPEATABLE = 0.85, 0.7
NOT_FAR_OFF = 0.15

FINEST = "It is the most that are natural groups: with more, a boundary cuts through a group."
COMPACT = "That many give the most compact segments."
FEWEST = "It is the fewest that are useful, of workable sizes, and repeat about as well as any."


def best_cut(sample: Sample, structure: Structure, asked: range | None) -> Trial:
    """The table's own groups if they make workable segments, and otherwise a useful cut."""
    if structure != "none":
        cuts = _cuts(sample, asked or NATURAL)
        natural = _finest_with_valleys(cuts)
        if sample.is_continuous:
            compact = max(cuts, key=attrgetter("silhouette"))
            return natural if natural and natural.k >= compact.k else compact.because(COMPACT)
        if natural and is_balanced(natural) and (natural.k > 2 or structure == "separate"):
            return natural
    fewest = USEFUL[0] if structure == "none" and sample.cuts(USEFUL[:1]) else NATURAL[0]
    most = min(max(len(sample.rows) // SEGMENT_ROWS, USEFUL[0]), USEFUL[-1])
    return _most_useful(sample, asked or range(fewest, most + 1)).because(FEWEST)


def _cuts(sample: Sample, ks: range) -> list[Trial]:
    if cuts := sample.cuts(ks):
        return cuts
    remedy = "give a smaller -k" if ks[0] > 2 else "there is nothing to segment"
    raise FitError(f"there are too few distinct rows for {ks[0]} segments: {remedy}")


def _finest_with_valleys(cuts: Sequence[Trial]) -> Trial | None:
    parted = (each for each in reversed(cuts) if each.dip > DIP)
    return next((each.because(FINEST) for each in parted if each.stability >= REPEATABLE), None)


def _most_useful(sample: Sample, ks: range) -> Trial:
    """The coarsest cut that is firm, or else not far off the best. Two segments are a last resort.

    Taking the most stable of many would reward luck, and another sample would get another k.
    """
    stabilities: dict[Trial, float] = {}
    bar = -1.0
    for cut in filter(is_balanced, (each for k in ks for each in sample.cuts([k]))):
        is_hopeless = cut.agreement(0) < min(bar, REPEATABLE) - NOT_FAR_OFF
        stabilities[cut] = cut.agreement(0) if is_hopeless else cut.stability
        if cut.k >= USEFUL[0] and stabilities[cut] >= FIRM:
            return cut
        bar = max(stabilities.values()) - NOT_FAR_OFF
        if max([*stabilities.values()][-2:]) < bar:
            break  # finer cuts are seldom steadier than two in a row that fell behind
    good = [cut for cut, own in stabilities.items() if own >= bar] or _cuts(sample, ks)
    return next((cut for cut in good if cut.k >= USEFUL[0]), good[0])


def is_balanced(trial: Trial) -> bool:
    """Whether no segment is nearly everybody or nearly nobody."""
    return bool(trial.shares.min() >= SMALLEST and trial.shares.max() <= LARGEST)
