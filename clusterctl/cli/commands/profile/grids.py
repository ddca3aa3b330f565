"""A segment's figures as tables to read, which the terminal and the page share."""

from collections.abc import Iterator
from itertools import accumulate, groupby
from operator import attrgetter

from clusterctl.core.profile.findings import Trait, large_share
from clusterctl.core.profile.outcomes import Estimate
from clusterctl.core.profile.segments import Segment
from clusterctl.core.profile.wording import YES, percent, readable, short
from clusterctl.core.profile.words import CommonWord
from clusterctl.fitting.profile import Study
from clusterctl.text import Grid, listed

TEXT_LETTERS = 300


def findings(segment: Segment, title: str = "") -> Grid:
    """What sets it apart, a line for each."""
    rows = []
    for each in segment.findings:
        notes = [f"also {listed(each.similar, 2)}"] if each.similar else []
        if share := large_share(each):
            notes.insert(0, f"{percent(share)} of the total")
        if isinstance(each, Trait):
            cells = [each.direction, *_typical_values(each)]
        else:
            value = f"has {each.words}" if isinstance(each, CommonWord) else short(each.value)
            cells = [value, percent(each.share), percent(each.overall_share)]
        rows.append([each.column, *cells, f"{each.separation:.2f}", "; ".join(notes)])
    own = "median (middle half)" if segment.traits else "its rows"
    header = ["column", "is", own, "all rows", "separation", "note"]
    width = len(header) - (not any(row[-1] for row in rows))
    return Grid(header[:width], [row[:width] for row in rows], title)


def _typical_values(trait: Trait) -> list[str]:
    """The cluster's and the table's medians, or their means where those say more."""
    both, sd = (trait.within, trait.overall), trait.overall.sd
    if trait.is_flag:
        return [percent(each.mean) for each in both]
    if trait.within.median == trait.overall.median and trait.direction in ("high", "low"):
        return [f"mean {readable(each.mean, sd)}" for each in both]
    usual = max(abs(each.median) for each in both)
    figures = ([readable(value, sd, usual) for value in each[3:]] for each in both)
    return [f"{mid} ({lo} to {hi})" if lo != hi else mid for lo, mid, hi in figures]


def outcome_name(estimate: Estimate, *, alone: bool = True) -> str:
    """As in `plan: gold` and `spend (mean)`. The yes of a yes/no stands `alone`, as in `Churn`."""
    if estimate.value is None:
        return f"{estimate.column} (mean)"
    if estimate.value.lower() in YES and alone:
        return estimate.column
    return f"{estimate.column}: {short(estimate.value, 24)}"


def outcome_figures(estimate: Estimate) -> tuple[str, str, str]:
    """The estimate, its interval, and the figure for all rows."""
    numbers = estimate.estimate, estimate.low, estimate.high, estimate.overall
    if estimate.value is None:
        own, low, high, overall = (
            readable(x, 10 * (numbers[2] - numbers[1]), abs(numbers[3])) for x in numbers
        )
    else:
        own, low, high, overall = (f"{x:.1%}" for x in numbers)
    if not estimate.rows:
        return "-", "", overall
    return own, f"{low} to {high}" if low != "-" else "", overall


def outcome_summaries(segment: Segment) -> Iterator[tuple[str, str, str, str]]:
    """A heading and the figures for each outcome. Of one with several values, the commonest."""
    for column, group in groupby(segment.outcomes, key=attrgetter("column")):
        estimates = list(group)
        shown, usual = (max(estimates, key=attrgetter(key)) for key in ("estimate", "overall"))
        own, interval, overall = outcome_figures(shown)
        if len(estimates) == 1:
            yield outcome_name(shown), own, interval, overall
        else:
            own = f"{short(str(shown.value), 24)} {own}" if shown.rows else own
            overall = f"{short(str(usual.value), 24)} {outcome_figures(usual)[2]}"
            yield f"{column} (commonest)", own, interval, overall


def outcomes(segment: Segment) -> Grid:
    """Each outcome, and each value of one that has several."""
    rows = [[outcome_name(each, alone=False), *outcome_figures(each)] for each in segment.outcomes]
    return Grid(["outcome", "its rows", "95% interval", "all rows"], rows)


def typical_texts(study: Study, segment: Segment) -> list[str]:
    """The typical rows' free text, from the column whose words say most."""
    variables = study.described.variables
    columns = [word.column for word in segment.words] + list(variables.texts) * bool(
        variables.embeddings
    )
    texts = (study.examples[row][name] for name in columns[:1] for row in segment.typical_rows)
    return [short(" ".join(text.split()), TEXT_LETTERS) for text in texts if text.strip()]


def typical_rows(study: Study, segment: Segment, width: int) -> Grid | None:
    """What fits of the typical rows: the first column, often an id, then those of the findings."""
    described, rows = study.described, [study.examples[row] for row in segment.typical_rows]
    hidden = (
        {*described.carried, *described.variables.texts}
        if typical_texts(study, segment)
        else described.carried
    )
    every = [name for name in (rows[0] if rows else ()) if name not in hidden]
    if not every:
        return None
    wanted = dict.fromkeys([every[0], *(each.column for each in segment.findings), *every])
    columns = [["typical row", *(str(row + 1) for row in segment.typical_rows)]]
    columns += [[name, *(short(row[name]) for row in rows)] for name in wanted if name in every]
    ends = accumulate(max(map(len, column)) + 2 for column in columns)
    fitting = max(sum(end <= width + 2 for end in ends), 2)
    header, *lines = zip(*columns[:fitting], strict=True)
    return Grid(header, lines)
