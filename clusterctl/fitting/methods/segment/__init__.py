"""`segment`: judge a table, try methods on a sample, fit the best to all rows, and name the result.

The fit itself is an ordinary one, so its model is too, and one plain command repeats it.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any

from clusterctl.core.structure.verdict import Structure
from clusterctl.features.plan import Needs
from clusterctl.fitting.frames import Frame, fit_frame
from clusterctl.fitting.methods.segment.choice import alternatives_to, choose
from clusterctl.fitting.methods.segment.cuts import best_cut
from clusterctl.fitting.methods.segment.naming import described
from clusterctl.fitting.methods.segment.routes import (
    COMMANDS,
    continued_route,
    fit_table,
    is_possible,
)
from clusterctl.fitting.methods.segment.segmentation import Alternative, Segmentation
from clusterctl.fitting.methods.segment.trials import Sample, Trial
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.fitting.typed import command_line
from clusterctl.fitting.verdict import structure_of
from clusterctl.settings.features import Choosing
from clusterctl.settings.jobs import Options
from clusterctl.settings.segment import SegmentSettings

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
            missing="mean" if asked.missing == "auto" else asked.missing,
        )

    def needs(self, options: Options) -> Needs:
        return Needs()

    def fit(self, training: Training) -> Result:
        training.progress("looking for groups", 0, None)
        structure = structure_of(training, self.settings.seed)
        trial, warnings = self._chosen(training, structure)
        chosen, *alternatives = map(Alternative.of, (trial, *alternatives_to(trial)))
        result = fit_table(trial.route, training)
        assert result.model is not None
        options = result.training.options
        profile, study = described(result, self.settings)
        found = Segmentation(
            structure=structure,
            method=result.model.kind,
            k=len(result.clusters),
            stability=chosen.stability,
            alternatives=alternatives,
            chosen=chosen,
            command=command_line(
                COMMANDS[result.model.kind],
                options.reading,
                options.choosing,
                options.weighting,
                trial.route,
            ),
            profile=profile,
            study=study,
        )
        known = result.columns
        return replace(
            result,
            fit=found,
            columns={"": known[""]} if isinstance(known, dict) else None,
            names={each.cluster: each.title for each in profile.segments},
            summary=found.record(),
            warnings=[*result.warnings, *warnings, *found.warnings],
        )

    def _chosen(self, training: Training, structure: Structure) -> tuple[Trial, list[str]]:
        """The trial to repeat on all the rows, and any warning that it is second best."""
        k, seed = self.settings.k, self.settings.seed
        asked = range(k, k + 1) if isinstance(k, int) else k
        size = max(SAMPLE_ROWS, ROWS_PER_SEGMENT * asked[-1] if asked else 0)
        sample = Sample.of(training, size, seed)
        training.progress("comparing methods", 0, None)
        route = continued_route(training, k, seed)
        chosen = (route and sample.trial(route)) or choose(sample, structure, asked)
        if is_possible(chosen.route, training):
            return chosen, []
        return best_cut(sample, structure, asked), [NO_ROOM]


def segment(frame: Frame, settings: SegmentSettings = SegmentSettings(), **options: Any) -> Result:
    """Segment a pandas, Polars or Arrow table. The keywords are the command's, such as `exclude`.

    Beside `labels`, `names` and `model`, the result has `structure`, `method`, `k`, `stability` and
    `alternatives`.
    """
    method = SegmentMethod(settings)
    asked = {name: options.pop(name) for name in asdict(Choosing()) if name in options}
    return fit_frame(method, frame, **options, **asdict(method.choosing(Choosing(**asked))))
