"""`segment`: judge a table, try methods on a sample, fit the best to all rows, and name the result.

The fit itself is an ordinary one, so its model is too, and one plain command repeats it.
"""

from dataclasses import asdict, dataclass, replace
from operator import attrgetter
from typing import Any

from clusterctl.core.structure.verdict import Structure
from clusterctl.features.needs import Needs
from clusterctl.fitting.command_line import command_line
from clusterctl.fitting.frames import Frame, fit_frame
from clusterctl.fitting.methods.segment.choice import alternatives_to, choose
from clusterctl.fitting.methods.segment.cuts import REPEATABLE, best_cut
from clusterctl.fitting.methods.segment.naming import described
from clusterctl.fitting.methods.segment.routes import (
    COMMANDS,
    continued_route,
    is_possible,
)
from clusterctl.fitting.methods.segment.segmentation import Alternative, Segmentation
from clusterctl.fitting.methods.segment.trials import Sample, Trial
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.fitting.verdict import structure_of
from clusterctl.settings.features import Choosing
from clusterctl.settings.jobs import Options
from clusterctl.settings.methods.mixture import MixtureSettings
from clusterctl.settings.methods.segment import SegmentSettings

SAMPLE_ROWS = 5000
ROWS_PER_SEGMENT = 40
NO_ROOM = (
    "k-means was used, since the method that suits these groups needs every row in this machine's"
    " memory: raise --memory-limit or drop --scheduler, or segment a sample and use predict"
)


@dataclass(frozen=True)
class SegmentMethod(Method):
    """The method and k that the table's structure calls for."""

    settings: SegmentSettings

    appends = ("", "_name")

    def choosing(self, asked: Choosing) -> Choosing:
        """Every informative column and every row, but not what is to be reported on."""
        settings = self.settings
        reported = (*settings.outcome, *filter(None, [settings.value]))
        return replace(
            asked,
            exclude=(*asked.exclude, *reported),
            categorical=asked.categorical or ("auto",),
            transform=asked.transform or ("none" if asked.log else "auto"),
            missing="nearest" if asked.missing == "auto" else asked.missing,
        )

    def needs(self, options: Options) -> Needs:
        return Needs()

    def fit(self, training: Training) -> Result:
        k, seed = self.settings.k, self.settings.seed
        training.progress("looking for groups", 0, None)
        structure = structure_of(training, seed)
        asked = range(k, k + 1) if isinstance(k, int) else k
        sample = Sample(training, max(SAMPLE_ROWS, ROWS_PER_SEGMENT * max(asked or [0])), seed)

        training.progress("comparing methods", 0, None)
        trial, warnings = _best(sample, structure, asked)
        result = trial.on_whole_table()
        # A cut can be steady in the sample and yet lose to a rival optimum in the whole table.
        if trial.model.kind == "kmeans" and trial.confirmation < REPEATABLE:
            first, (trial, warnings) = trial, _best(sample, structure, asked)
            result = result if trial is first else trial.on_whole_table()

        rivals = map(Alternative.of, alternatives_to(trial, sample))
        profile, study = described(result, self.settings)
        found = Segmentation(
            structure=structure,
            method=trial.model.kind,
            k=len(result.clusters),
            reason="It was given, or kept from the earlier model."
            if isinstance(k, int) or training.previous
            else trial.reason,
            stability=trial.stability,
            chosen=Alternative.fitted(trial, profile),
            alternatives=sorted(rivals, key=attrgetter("stability"), reverse=True),
            command=_command(trial, result.training.options),
            profile=profile,
            study=study,
        )
        return replace(
            result,
            fit=found,
            columns={"": result.columns[""]} if isinstance(result.columns, dict) else None,
            names={each.cluster: each.title for each in profile.segments},
            summary=found.record(),
            warnings=[*result.warnings, *warnings, *found.warnings],
        )


def _best(sample: Sample, structure: Structure, asked: range | None) -> tuple[Trial, list[str]]:
    """The trial to repeat on all the rows, and a warning if it stands in for a better one."""
    training, trial = sample.training, None
    if route := continued_route(training, asked, sample.seed):
        trial = (sample.coded if isinstance(route, MixtureSettings) else sample).trial(route)
    # The groups of --by share a model file, which holds one kind of model.
    trial = trial or (best_cut if training.options.grouping.by else choose)(
        sample, structure, asked
    )
    if is_possible(trial.route, training):
        return trial, []
    return best_cut(sample, structure, asked), [NO_ROOM]


def _command(trial: Trial, options: Options) -> str:
    """The plain command that makes the same fit."""
    choosing = options.choosing
    if options.previous:  # which supplies whatever was not typed
        choosing = Choosing(**{n: v for n, v in asdict(choosing).items() if n in options.given})
    shared = options.reading, choosing, options.weighting, options.grouping, options.aligning
    return command_line(COMMANDS[trial.model.kind], *shared, trial.route)


def segment(frame: Frame, settings: SegmentSettings = SegmentSettings(), **options: Any) -> Result:
    """Segment a pandas, Polars or Arrow table. The keywords are the command's, such as `exclude`.

    Beside `labels`, `names` and `model`, the result has `structure`, `method`, `k`, `stability` and
    `alternatives`.
    """
    method = SegmentMethod(settings)
    asked = {name: options.pop(name) for name in asdict(Choosing()) if name in options}
    choosing = asdict(method.choosing(Choosing(**asked)))
    return fit_frame(method, frame, **options, **choosing)
