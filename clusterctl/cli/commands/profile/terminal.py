"""A profile on a terminal."""

import shutil

from clusterctl.cli.commands.profile import grids
from clusterctl.core.arrays import NOISE
from clusterctl.core.profile.segments import Segment
from clusterctl.core.profile.wording import percent
from clusterctl.fitting.profile import Study
from clusterctl.text import Grid, Part, counted

MOST_DETAILED = 30


def overview(study: Study) -> Grid:
    """A line for each cluster: its name and size, its outcomes and its share of the value."""
    profile, value = study.profile, study.settings.value
    lines = []
    for segment in profile.segments:
        line = [("cluster", segment.name)]
        line += [("is", segment.headline) if study.text_labels else ("name", segment.title)]
        line += [("rows", f"{segment.size:,}"), ("share", percent(segment.share))]
        for heading, own, interval, _ in grids.outcome_summaries(segment):
            line += [(heading, f"{own} ({interval})" if interval else own)]
        if (share := profile.total_share(segment)) is not None:
            line += [(f"share of {value}", percent(share))]
        lines.append(line)
    return Grid([name for name, _ in lines[0]], [[cell for _, cell in line] for line in lines])


def on_terminal(study: Study) -> list[Part]:
    """An overview, then the details of as many clusters as one would scroll through."""
    segments, detailed = study.profile.segments, study.profile.largest(MOST_DETAILED)
    parts = [overview(study), *(part for at in detailed for part in _details(study, segments[at]))]
    if len(detailed) < len(segments):
        parts.append(f"Those were the {len(detailed)} largest. For all, add -o report.html.")
    return parts


def _details(study: Study, segment: Segment) -> list[Part]:
    size = f"{counted(segment.size, 'row')} ({percent(segment.share)})"
    if segment.cluster == NOISE or segment.name == segment.title:
        title = f"{segment.title}: {size}"
    else:
        title = f"Cluster {segment.name}: {size}. {segment.title}"
    parts: list[Part] = [grids.findings(segment, title) if segment.findings else title]
    if len(segment.outcomes) > len(study.described.variables.outcomes):
        parts.append(grids.outcomes(segment))
    if rule := segment.rule:
        figures = f"precision {percent(rule.precision)}, coverage {percent(rule.coverage)}"
        parts.append(f"Rule: {rule}  ({figures})")
    parts += [f"> {text}" for text in grids.typical_texts(study, segment)]
    typical = grids.typical_rows(study, segment, shutil.get_terminal_size().columns)
    return [*parts, typical] if typical else parts
