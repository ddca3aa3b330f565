"""The best k for k-means, which can cut any table."""

from collections.abc import Sequence
from operator import attrgetter

from clusterctl.core.structure.verdict import Structure
from clusterctl.errors import FitError
from clusterctl.fitting.methods.segment.trials import Sample, Trial

NATURAL = range(2, 11)  # how many groups are looked for
USEFUL = range(3, 9)  # how many segments people can work with
LARGEST, SMALLEST = 0.75, 0.02  # the shares of useful segments
AS_STABLE = 0.05  # a finer cut is worth this much stability
REPEATABLE = 0.7
DIP = 2.0  # standard errors, from which a boundary lies in a valley


def best_cut(sample: Sample, structure: Structure, asked: range | None) -> Trial:
    """The table's own groups if they make workable segments, and otherwise a useful cut."""
    ks = asked or (USEFUL if structure == "none" else NATURAL)
    cuts = sample.cuts(ks) or sample.cuts(asked or NATURAL[:1])
    if not cuts:
        remedy = "give a smaller -k" if ks[0] > 2 and asked else "there is nothing to segment"
        raise FitError(f"there are too few distinct rows for {ks[0]} segments: {remedy}")
    if structure == "none":
        return _most_useful(cuts)
    natural = _most_natural(cuts)
    is_enough = _is_balanced(natural) and (natural.k > 2 or structure == "separate")
    if sample.is_continuous or is_enough:
        return natural
    return _most_useful([each for each in cuts if asked or each.k <= USEFUL[-1]])


def _is_balanced(trial: Trial) -> bool:
    """Whether no segment is nearly everybody or nearly nobody."""
    return bool(trial.shares.min() >= SMALLEST and trial.shares.max() <= LARGEST)


def _most_useful(cuts: Sequence[Trial]) -> Trial:
    """The finest cut of workable sizes that is about as repeatable as any."""
    balanced = list(filter(_is_balanced, cuts)) or cuts
    best = max(each.stability for each in balanced)
    return [each for each in balanced if each.stability >= best - AS_STABLE][-1]


def _most_natural(cuts: Sequence[Trial]) -> Trial:
    """The cut with the best silhouette, or a finer one whose every boundary lies in a valley."""
    ranked = sorted(cuts, key=attrgetter("silhouette"), reverse=True)
    best = next((each for each in ranked if each.stability >= REPEATABLE), ranked[0])
    finer = (each for each in reversed(cuts) if each.k > best.k and each.dip > DIP)
    return next((each for each in finer if each.stability >= REPEATABLE), best)
