"""select-k on a table: a report on every candidate, and the winner's model."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from clusterctl.core.arrays import Floats
from clusterctl.core.mixture.result import MixtureCandidate
from clusterctl.core.mixture.shapes import in_words
from clusterctl.core.selection.mixtures import select_k
from clusterctl.errors import UsageError
from clusterctl.features.needs import Needs
from clusterctl.fitting.methods.gmm import facts_of, in_file_units, scores_record, warnings_of
from clusterctl.fitting.report import Report
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options
from clusterctl.settings.methods.kmeans import Criterion, KMeansSettings
from clusterctl.settings.methods.mixture import MixtureSettings
from clusterctl.settings.methods.selection import (
    HIGHER_IS_BETTER,
    SelectionOutputs,
    SelectionSettings,
)
from clusterctl.text import Grid, Part, counted, listed, readable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN = 15  # candidates, on a terminal


@dataclass(frozen=True)
class SelectionMethod(Method):
    """Mixtures or k-means partitions of each k, ranked."""

    settings: SelectionSettings
    outputs: SelectionOutputs = SelectionOutputs()
    refit: bool = True  # k-means is ranked on a sample, so its model takes another fit

    appends = ()

    def needs(self, options: Options) -> Needs:
        mixtures = self.settings.method == "gmm"
        if not mixtures and "reg" in options.given:
            raise UsageError("--reg needs --method gmm")
        if self.outputs.print_k and options.reporting.json:
            raise UsageError("--print-k writes a bare number: leave out --json")
        if not mixtures:
            return Needs()
        return Needs(gaps=True, latent=True, auto_scale=False, auto_transform=True)

    def fit(self, training: Training) -> Result:
        return (self._mixtures if self.settings.method == "gmm" else self._kmeans)(training)

    def _mixtures(self, training: Training) -> Result:
        settings, blocks = self.settings, training.blocks
        selection = select_k(
            blocks,
            settings,
            levels=training.features.levels,
            memory=training.memory,
            progress=training.progress,
        )
        fit, criterion = selection.best, selection.criterion
        candidates = [_in_file_units(each, training, fit.present) for each in selection.candidates]
        records = [
            scores_record(each.scores)
            | {name.replace("-", "_"): value for name, value in each.measures.items()}
            | {"status": each.status}
            for each in candidates
        ]
        notes, k = _verdict(candidates, criterion, fit.model.means.shape[1]), fit.scores.k
        notes.append(_sizes(fit.sizes.tolist(), settings.noise))
        if isinstance(settings.k, range) and len(settings.k) > 1 and k == settings.k[-1]:
            notes.append("That is the largest k that was tried: a wider -k may find a better one.")
        shared = {
            name: getattr(settings, name) for name in ("max_iter", "tol", "reg", "noise", "seed")
        }
        aligned = training.align(fit.model)
        warnings = warnings_of(training, fit, aligned, settings.max_iter, _named(criterion))
        return Result(
            training=training,
            fit=selection,
            aligned=aligned,
            settings=MixtureSettings(k=k, covariance=fit.scores.covariance, **shared),
            facts=facts_of(training, fit),
            notes=notes,
            summary={"shares": fit.sizes.tolist()},
            warnings=[*warnings, *_continuum(training, settings, k)],
            picture=partial(_curves, candidates, criterion),
            output=self._output(criterion, records),
        )

    def _kmeans(self, training: Training) -> Result:
        from clusterctl.core.selection.kmeans import rank_ks
        from clusterctl.core.selection.resampling import kmeans_stability
        from clusterctl.fitting.methods.kmeans import KMeansMethod, ranking_picture

        settings, blocks, given = self.settings, training.blocks, training.options.given
        typed = {name: getattr(settings, name) for name in given & {"max_iter", "tol"}}
        own = KMeansSettings(k=settings.k, seed=settings.seed, **typed)
        ranking = rank_ks(blocks, own, cast(Criterion, settings.deciding), training.progress)
        records = [asdict(each) for each in ranking.candidates]
        if settings.stability:
            ks = [each.k for each in ranking.candidates]
            agreements = kmeans_stability(blocks, ks, own, settings.stability)
            records = [r | {"stability": a} for r, a in zip(records, agreements, strict=True)]
        winner = Result(training=training, fit=ranking)
        if self.refit:
            winner = KMeansMethod(replace(own, k=ranking.best.k)).fit(training)
        sample = f", on a sample of {ranking.rows:,} rows" * (ranking.rows < blocks.count)
        return replace(
            winner,
            fit=ranking,
            notes=[f"Best by {_named(ranking.criterion)}{sample}: k = {ranking.best.k}."],
            warnings=[*ranking.warnings, *_continuum(training, settings, ranking.best.k)],
            picture=partial(ranking_picture, ranking),
            output=self._output(ranking.criterion, records),
        )

    def _output(self, criterion: str, records: list[dict[str, Any]]) -> Report | int:
        if self.outputs.print_k:
            return int(records[0]["k"])
        table = Grid(list(records[0]), [list(record.values()) for record in records])
        shown = [name for name in table.header if name not in ("iterations", "converged")]
        parts: list[Part] = [Grid(shown, [[r[name] for name in shown] for r in records[:SHOWN]])]
        if (more := len(records) - SHOWN) > 0:
            parts.append(f"{more} more: use a pipe, -o FILE or --json to get them all.")
        record = {"criterion": criterion, "best": records[0], "candidates": records}
        return Report(table, record, parts)


def _continuum(training: Training, settings: SelectionSettings, k: int) -> list[str]:
    """A warning if k was chosen where there are no natural groups. Latent classes need no gaps."""
    if isinstance(settings.k, int) or training.features.levels:
        return []
    from clusterctl.fitting.verdict import continuum_warning

    return continuum_warning(training, k)


def _sizes(shares: list[float], noise: bool) -> str:
    held = listed([f"{share:.0%}" if share >= 0.01 else "under 1%" for share in shares], 10)
    rest = f", and {max(1 - sum(shares), 0):.1%} are noise" * noise
    return f"Its clusters hold {held} of the rows{rest}."


def _in_file_units(
    candidate: MixtureCandidate, training: Training, present: Floats
) -> MixtureCandidate:
    scores = in_file_units(candidate.scores, training, present)
    measures = dict(candidate.measures)
    if "cv" in measures:
        measures["cv"] += (scores.log_likelihood - candidate.scores.log_likelihood) / scores.weight
    return replace(candidate, scores=scores, measures=measures)


def _named(criterion: str) -> str:
    """A criterion as it is written in a sentence."""
    if criterion == "cv":
        return "held-out log-likelihood"
    return criterion.upper() if len(criterion) == 3 else criterion.title()


def _verdict(candidates: list[MixtureCandidate], criterion: str, width: int) -> list[str]:
    """The winner in plain words, its lead over another k, and what could not win."""
    best, name = candidates[0], _named(criterion)
    k, shape = best.scores.k, best.scores.covariance
    model = f"k = {k}, {shape}" if width else f"k = {k}"
    notes = [
        f"Best of {counted(len(candidates), 'candidate')} by {name}"
        f" ({readable(best.value(criterion))}): {model}: {in_words(shape, k, width)}."
    ]
    rival = next((each for each in candidates if each.scores.k != k and each.eligible), None)
    if rival and (lead := rival.loss(criterion) - best.loss(criterion)) < float("inf"):
        notes.append(f"The next best k is {rival.scores.k}, behind by {readable(lead)}.")
    for status, reason in (
        ("collapsed", "a cluster collapsed onto a few rows or a repeated value"),
        ("outlier", "they set a single far row apart from one group"),
    ):
        if count := sum(each.status == status for each in candidates):
            notes.append(f"{counted(count, 'candidate')} could not win: {reason}.")
    return notes


def _curves(candidates: list[MixtureCandidate], criterion: str) -> "Figure":
    from clusterctl.plots.criteria import Score, criterion_curves

    scores = [
        Score(c.scores.k, c.value(criterion), c.scores.covariance, c.status == "stopped early")
        for c in candidates
        if c.eligible
    ]
    higher = criterion in HIGHER_IS_BETTER
    return criterion_curves(scores, scores[0], _named(criterion), higher_is_better=higher)
