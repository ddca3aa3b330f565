"""What `segment` found, as facts and in words."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

from clusterctl.core.profile.segments import Profile
from clusterctl.core.structure.verdict import Structure
from clusterctl.fitting.methods.segment.cuts import FIRM
from clusterctl.fitting.methods.segment.trials import Trial
from clusterctl.fitting.profile import Study
from clusterctl.text import Grid, Share

METHODS = {
    "kmeans": "k-means",
    "gmm": "mixture",
    "hdbscan": "density (HDBSCAN)",
    "leiden": "graph (Leiden)",
}
STRUCTURES = {
    "separate": "The data has natural groups, with a clear gap between at least some of them.",
    "overlapping": "The data has natural groups, but they overlap: some rows could go either way.",
    "none": "No natural groups were found. These segments are a practical way to divide the rows,"
    " which shade into each other.",
}
FAIR = 0.6  # a stability


@dataclass(frozen=True)
class Alternative:
    """A method and a k, with the evidence for them on a sample."""

    method: str
    k: int
    stability: float
    smallest_share: float
    largest_share: float

    @classmethod
    def of(cls, trial: Trial) -> "Alternative":
        """The figures of a trial, from the splits that the choice needed."""
        halves = median(trial.agreements.values() or [trial.agreement(0)])
        smallest, largest = float(trial.shares.min()), float(trial.shares.max())
        return cls(trial.model.kind, trial.k, min(halves, trial.confirmation), smallest, largest)

    @classmethod
    def fitted(cls, trial: Trial, profile: Profile) -> "Alternative":
        """The figures of the trial that was chosen, with the sizes of the final fit."""
        shares = [each.share for each in profile.segments]
        return cls(trial.model.kind, len(shares), trial.stability, min(shares), max(shares))


@dataclass(frozen=True, kw_only=True)
class Segmentation:
    """The verdict, the choice, and the evidence for it."""

    structure: Structure
    method: str  # the kind of model
    k: int
    reason: str  # for that k
    stability: float  # the adjusted Rand index of fits to two halves of the rows
    chosen: Alternative
    alternatives: Sequence[Alternative]  # the next best
    command: str  # that repeats the fit
    profile: Profile  # of a sample, if there is no study
    study: Study | None  # of the whole table, unless it is large and none was asked for

    def record(self) -> dict[str, Any]:
        """The keys of --summary."""
        return {
            "structure": self.structure,
            "method": self.method,
            "k": self.k,
            "stability": self.stability,
            "alternatives": list(map(asdict, self.alternatives)),
            "command": self.command,
        }

    @property
    def verdict(self) -> str:
        """Whether there are groups, and how far the segments can be relied on."""
        if self.stability >= FIRM:
            trust = "are firm: two halves of the data give nearly the same ones"
        elif self.stability >= FAIR:
            trust = "are fairly firm: two halves of the data give broadly the same ones"
        else:
            trust = "are not firm: two halves of the data give different ones"
        agreement = f"agreement {self.stability:.2f}, where 1 is identical"
        return f"{STRUCTURES[self.structure]} The {self.k} segments {trust} ({agreement})."

    @property
    def warnings(self) -> list[str]:
        """What a quiet run should still say."""
        if self.stability >= FAIR:
            return []
        return [
            f"the segments are not repeatable (stability {self.stability:.2f}):"
            " try a smaller -k, or name the columns that matter with -c"
        ]

    @property
    def shares(self) -> Grid:
        """Each segment's name and its share of the rows that were profiled."""
        rows = [[each.name, each.title, Share(each.share)] for each in self.profile.segments]
        return Grid(["cluster", "name", "share of a sample"], rows)

    @property
    def comparison(self) -> Grid:
        """The choice above its rivals."""
        rows = [
            [
                METHODS[each.method] + " (chosen)" * (each is self.chosen),
                each.k,
                f"{each.stability:.2f}",
                Share(each.smallest_share),
                Share(each.largest_share),
            ]
            for each in (self.chosen, *self.alternatives)
        ]
        return Grid(["method", "k", "stability", "smallest", "largest"], rows, "Alternatives")
