"""select-k's report, for mixtures and for k-means."""

from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from clusterctl.cli.job import Job
from clusterctl.cli.layout import Grid, Part, counted, readable
from clusterctl.cli.mixture import words
from clusterctl.cli.outputs import Picture, Report, write_picture
from clusterctl.cli.screen import screen
from clusterctl.core.mixture.shapes import in_words
from clusterctl.core.selection.mixtures import Candidate, select_k
from clusterctl.files.write.atomic import atomic_file
from clusterctl.settings.kmeans import Criterion, KMeansSettings
from clusterctl.settings.mixture import MixtureSettings
from clusterctl.settings.selection import HIGHER_IS_BETTER, SelectionSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN = 15  # candidates, on a terminal


def choose_mixture(job: Job, settings: SelectionSettings, print_k: bool) -> None:
    """Rank mixtures, save the winner, and report."""
    selection = select_k(job.blocks, settings, progress=job.progress)
    fit, criterion = selection.best, selection.criterion
    candidates = [each.unscaled(job.scaling, fit.present) for each in selection.candidates]
    screen.warn(*words.warnings(job, fit, settings.max_iter))
    screen.warn(*words.unclear_k(fit.flattens_at, words.named(criterion)))
    shared = {name: getattr(settings, name) for name in ("max_iter", "tol", "reg", "seed")}
    chosen = MixtureSettings(k=fit.scores.k, covariance=fit.scores.covariance, **shared)
    job.save(job.adopt(fit.model), chosen, words.facts(job, fit))
    records = [
        words.scores_record(each.scores)
        | {name.replace("-", "_"): value for name, value in each.measures.items()}
        | {"status": each.status}
        for each in candidates
    ]
    notes = _verdict(candidates, criterion, job.blocks.width)
    if isinstance(settings.k, range) and len(settings.k) > 1 and fit.scores.k == settings.k[-1]:
        notes.append("That is the largest k that was tried: a wider -k may find a better one.")
    _report(job, criterion, records, notes, partial(_curves, candidates, criterion), print_k)


def choose_kmeans(job: Job, settings: SelectionSettings, print_k: bool) -> None:
    """Rank k-means partitions, save the winner, and report."""
    from clusterctl.cli.kmeans_parts import ranking_picture
    from clusterctl.core.kmeans.fit import fit_kmeans
    from clusterctl.core.selection.kmeans import rank_ks
    from clusterctl.core.selection.stability import kmeans_stability

    typed = {name: getattr(settings, name) for name in job.options.given & {"max_iter", "tol"}}
    own = KMeansSettings(k=settings.k, seed=settings.seed, **typed)
    ranking = rank_ks(job.blocks, own, cast(Criterion, settings.deciding), job.progress)
    screen.warn(*ranking.warnings)
    records = [asdict(each) for each in ranking.candidates]
    if settings.stability:
        ks = [each.k for each in ranking.candidates]
        agreements = kmeans_stability(job.blocks, ks, own, settings.stability)
        records = [r | {"stability": a} for r, a in zip(records, agreements, strict=True)]
    if job.options.saving.save_model:
        own = replace(own, k=ranking.best.k)
        fit = fit_kmeans(job.blocks, own, progress=job.progress)
        facts = {"inertia": fit.inertia, "iterations": fit.iterations, "converged": fit.converged}
        job.save(job.adopt(fit.model), own, facts)
    sampled = f", on a sample of {ranking.rows:,} rows" if ranking.rows < job.blocks.count else ""
    notes = [f"Best by {words.named(ranking.criterion)}{sampled}: k = {ranking.best.k}."]
    _report(job, ranking.criterion, records, notes, partial(ranking_picture, ranking), print_k)


def _report(
    job: Job,
    criterion: str,
    records: list[dict[str, Any]],
    notes: list[str],
    picture: Picture,
    print_k: bool,
) -> None:
    if print_k:
        write_picture(job.options.plotting.plot, picture)
        job.summarise(notes, {})
        screen.clear_progress()
        with atomic_file(job.options.reporting.output or "-") as stream:
            stream.write(b"%d\n" % records[0]["k"])
        return
    table = Grid(list(records[0]), [list(record.values()) for record in records])
    shown = [name for name in table.header if name not in ("iterations", "converged")]
    parts: list[Part] = [Grid(shown, [[r[name] for name in shown] for r in records[:SHOWN]])]
    if len(records) > SHOWN:
        parts.append(f"{len(records) - SHOWN} more: use a pipe, -o FILE or --json to get them all.")
    record = {"criterion": criterion, "best": records[0], "candidates": records}
    job.report(Report(table, record, parts), notes=notes, picture=picture)


def _verdict(candidates: list[Candidate], criterion: str, width: int) -> list[str]:
    """The winner in plain words, its lead over another k, and what could not win."""
    best, name = candidates[0], words.named(criterion)
    k, shape = best.scores.k, best.scores.covariance
    notes = [
        f"Best of {counted(len(candidates), 'candidate')} by {name}"
        f" ({readable(best.value(criterion))}): k = {k}, {shape}: {in_words(shape, k, width)}."
    ]
    rival = next((each for each in candidates if each.scores.k != k), None)
    if rival and (lead := rival.loss(criterion) - best.loss(criterion)) < float("inf"):
        notes.append(f"The next best k is {rival.scores.k}, behind by {readable(lead)}.")
    for status, reason in (
        ("collapsed", "a cluster collapsed onto a few rows or a repeated value"),
        ("outlier", "they set a single far row apart from one group"),
    ):
        if count := sum(each.status == status for each in candidates):
            notes.append(f"{counted(count, 'candidate')} could not win: {reason}.")
    return notes


def _curves(candidates: list[Candidate], criterion: str) -> "Figure":
    from clusterctl.plots.criteria import Score, criterion_curves

    scores = [
        Score(c.scores.k, c.value(criterion), c.scores.covariance, c.status == "stopped early")
        for c in candidates
        if c.eligible
    ]
    higher = criterion in HIGHER_IS_BETTER
    return criterion_curves(scores, scores[0], words.named(criterion), higher_is_better=higher)
