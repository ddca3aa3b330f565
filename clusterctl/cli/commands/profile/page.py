"""A profile as a report to hand on: a first page that stands alone, and then the details."""

from collections.abc import Sequence
from functools import partial

from clusterctl.cli.commands.profile import grids
from clusterctl.cli.screen import screen
from clusterctl.core.arrays import NOISE
from clusterctl.core.profile import wording
from clusterctl.core.profile.findings import Finding, Trait, large_share
from clusterctl.core.profile.names import category, clearest_first
from clusterctl.core.profile.segments import Segment
from clusterctl.core.profile.wording import percent, spoken
from clusterctl.core.profile.words import CommonWord
from clusterctl.files.write.page import Figure, Page, Section, as_html
from clusterctl.fitting.profile import Study
from clusterctl.text import Grid, counted, readable

FIRST_PAGE_SEGMENTS = 10
FIRST_PAGE_FIGURES = 3  # outcomes and the value
CLAUSES = 3
TYPICAL_ROW_LETTERS = 105


def as_page(
    study: Study, *, verdict: str = "", alternatives: Grid | None = None, notes: Sequence[str] = ()
) -> str:
    """One HTML file. The verdict heads the first page, and alternatives and notes come last."""
    from clusterctl.plots.canvas import color

    profile = study.profile
    sections = [
        Section(
            segment=segment,
            color=color(segment.cluster),
            summary=list(map(_clause, clearest_first(segment.findings)[:CLAUSES])),
            figures=_figures(study, segment)[:FIRST_PAGE_FIGURES],
            findings=grids.findings(segment),
            outcomes=grids.outcomes(segment),
            texts=grids.typical_texts(study, segment),
            typical=grids.typical_rows(study, segment, TYPICAL_ROW_LETTERS),
        )
        for segment in profile.segments
    ]
    noun = "segment" if verdict else "cluster"  # each command's own word
    count = sum(each.cluster != NOISE for each in profile.segments) + profile.left_out
    if alternatives:
        cells = [list(map(readable, row)) for row in alternatives.rows]
        alternatives = Grid(alternatives.header, cells, alternatives.title)
    return as_html(
        Page(
            title=study.settings.title,
            extent=f"{counted(count, noun)} in {counted(profile.rows, 'row')}",
            noun=noun,
            source=""
            if study.table.files[0].source.piped
            else study.table.label.rpartition("/")[2],
            verdict=verdict,
            leading=[sections[at] for at in profile.largest(FIRST_PAGE_SEGMENTS)],
            sections=sections,
            left_out=profile.left_out,
            pictures=_pictures(study),
            alternatives=alternatives,
            notes=[*notes, *study.about_columns],
        )
    )


def _clause(finding: Finding) -> tuple[str, str, str]:
    """A finding for the first page: what it is about, the segment's figure, and a comparison."""
    if not isinstance(finding, Trait):
        is_word = isinstance(finding, CommonWord)
        subject = finding.words if is_word else category(finding.column, finding.value)
        return subject, percent(finding.share), f"(all {percent(finding.overall_share)})"
    both, name = (finding.within, finding.overall), spoken(finding.column)
    if finding.is_flag:
        own, overall = (percent(each.mean) for each in both)
    else:
        figure = partial(wording.readable, spread=both[1].sd, usual=abs(both[1].mean))
        own, overall = (figure(each.mean) for each in both)
        if finding.direction in ("mid", "extreme"):
            name += ", middle half"
            own, overall = (
                f"{figure(x.lower_quartile)} to {figure(x.upper_quartile)}" for x in both
            )
    total = f", {percent(share)} of the total" if (share := large_share(finding)) else ""
    return name, own, f"(all {overall}){total}"


def _figures(study: Study, segment: Segment) -> list[Figure]:
    """Its share of the value, and each outcome."""
    figures = []
    if (share := study.profile.total_share(segment)) is not None and segment.total is not None:
        totals = [wording.readable(x or 0) for x in (segment.total, study.profile.total)]
        heading = f"Share of {spoken(str(study.settings.value))}"
        figures.append(Figure(heading, percent(share), totals[0], totals[1]))
    return [*figures, *(Figure(*each) for each in grids.outcome_summaries(segment))]


def _pictures(study: Study) -> dict[str, bytes]:
    """PNG files by their descriptions. The first is for the first page."""
    from clusterctl.plots.canvas import render
    from clusterctl.plots.profile import summary

    figures = {
        "A heat map of what sets each group apart": summary(study.profile, FIRST_PAGE_SEGMENTS)
    }
    if study.profile.columns:
        figures["Each group's median and quartiles"] = study.picture("ranges")
    if study.profile.columns or study.described.variables.embeddings:
        figures["The rows as dots, coloured by group"] = study.picture("clusters")
    warnings: list[str] = []
    pictures = {words: render(figure, "png", warnings.append) for words, figure in figures.items()}
    screen.warn(*warnings[:1])
    return pictures
