"""Whether a table has groups, for every command that chooses k."""

from clusterctl.core.structure.verdict import Structure, judge
from clusterctl.fitting.command_line import command_line
from clusterctl.fitting.training import Training


def structure_of(training: Training, seed: int = 0) -> Structure:
    """The verdict on the features as the method sees them."""
    return judge(training.blocks, category_spans(training), seed)


def category_spans(training: Training) -> list[slice]:
    """Where each unordered category lies among the features."""
    return [training.features.spans[name] for name in training.features.categories]


def continuum_warning(training: Training, k: int) -> list[str]:
    """The warning for a k that was chosen for a table with no groups, if it is one."""
    if k < 2 or structure_of(training) != "none":
        return []
    options = training.options
    better = command_line("segment", options.reading, options.choosing, options.weighting)
    return [
        f"no natural groups were found, so k = {k} only cuts up a continuum."
        f" For useful, repeatable segments: {better}"
    ]
