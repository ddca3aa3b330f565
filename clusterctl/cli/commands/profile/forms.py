"""A profile for programs, as CSV and JSON, and for people, on a terminal and as a page."""

import shutil
from dataclasses import asdict
from itertools import accumulate
from typing import Any

from clusterctl.cli.commands.profile.study import Examples, Study
from clusterctl.core.arrays import NOISE, Floats
from clusterctl.core.profile.numeric import Distribution
from clusterctl.core.profile.segments import Segment, Trait
from clusterctl.core.profile.text import CommonValue
from clusterctl.core.profile.wording import percent, readable
from clusterctl.text import Grid, Part, counted

TERMINAL_CLUSTERS = 30  # that get more than a line
PAGE_WIDTH = 1000  # letters of a typical row, which scrolls
CELL_LETTERS = 60

FIGURES = ("median", "lower_quartile", "upper_quartile", "mean", "sd")
HEADER = (
    *("cluster", "size", "share", "rank", "column", "direction", "separation", "shift"),
    *FIGURES,
    *(f"overall_{figure}" for figure in FIGURES),
    *("value", "value_share", "overall_value_share"),
    *("headline", "rule", "precision", "coverage", "typical_rows"),
)
PICTURES = {
    "heatmap": "A heat map of each cluster's means",
    "ranges": "Each cluster's median and quartiles in the columns that differ most",
    "clusters": "The rows as dots, coloured by cluster",
}


def as_table(study: Study) -> Grid:
    """A line for each thing that sets a cluster apart, or a single line if nothing does."""
    lines = []
    for segment in study.profile.segments:
        shared = _facts(study, segment)
        shared["typical_rows"] = " ".join(map(str, study.row_numbers(segment)))
        if rule := segment.rule:
            shared |= {"rule": str(rule), "precision": rule.precision, "coverage": rule.coverage}
        ranked = [_record(each) | {"rank": at + 1} for at, each in enumerate(segment.findings)]
        lines += [[(shared | own).get(name) for name in HEADER] for own in ranked or [{}]]
    return Grid(HEADER, lines)


def as_record(study: Study, examples: Examples) -> dict[str, Any]:
    """Everything, for JSON. The lists under `statistics` follow `columns`."""
    profile, clusters = study.profile, []
    for group, segment in enumerate(profile.segments):
        typical = zip(study.row_numbers(segment), segment.typical_rows, strict=True)
        details = {
            "traits": [_record(trait) for trait in segment.traits],
            "values": [_record(value) for value in segment.values],
            "rule": segment.rule and {"text": str(segment.rule), **asdict(segment.rule)},
            "typical_rows": [{"row": row, "cells": examples.get(at)} for row, at in typical],
            "statistics": _statistics(profile.contrasts.within[:, group]),
        }
        clusters.append(_facts(study, segment) | details)
    return {
        "rows": profile.rows,
        "columns": profile.columns,
        "text_columns": list(study.described.variables.categories),
        "statistics": _statistics(profile.contrasts.overall),
        "clusters": clusters,
        "clusters_left_out": profile.left_out,
    }


def on_terminal(study: Study, examples: Examples) -> list[Part]:
    """An overview, then the details of as many clusters as one would scroll through."""
    segments = study.profile.segments
    overview = [[each.name, each.size, percent(each.share), each.headline] for each in segments]
    parts: list[Part] = [Grid(["cluster", "rows", "share", "what sets it apart"], overview)]
    detailed = study.profile.largest(TERMINAL_CLUSTERS)
    for segment in (segments[group] for group in detailed):
        title = f"{_title(segment)}: {counted(segment.size, 'row')} ({percent(segment.share)})"
        parts.append(_findings(segment, title) if segment.findings else f"{title}: nothing found")
        if rule := segment.rule:
            figures = f"precision {percent(rule.precision)}, coverage {percent(rule.coverage)}"
            parts.append(f"Rule: {rule}  ({figures})")
        if examples:
            parts.append(_typical(study, segment, examples, shutil.get_terminal_size().columns))
    if len(detailed) < len(segments):
        parts.append(f"Those were the {len(detailed)} largest. For all, add -o report.html.")
    return parts


def as_page(study: Study, examples: Examples) -> str:
    """One HTML page with the tables and the pictures."""
    from clusterctl.files.write.page import Section, profile_page
    from clusterctl.plots.canvas import color, render

    sections = [
        Section(
            _title(segment),
            color(segment.cluster),
            segment,
            _findings(segment),
            _typical(study, segment, examples, PAGE_WIDTH),
        )
        for segment in study.profile.segments
    ]
    pictures = {words: render(study.picture(kind), "png") for kind, words in PICTURES.items()}
    return profile_page(study.profile, sections, pictures, study.about_columns)


def _facts(study: Study, segment: Segment) -> dict[str, Any]:
    sizes = {"size": segment.size, "share": segment.share}
    return {"cluster": study.label(segment), **sizes, "headline": segment.headline}


def _record(finding: Trait | CommonValue) -> dict[str, Any]:
    record = {"column": finding.column, "separation": finding.separation}
    if isinstance(finding, CommonValue):
        shares = {"value_share": finding.share, "overall_value_share": finding.overall_share}
        return record | {"value": finding.value} | shares
    record |= {"direction": finding.direction, "shift": finding.shift}
    record |= {name: getattr(finding.within, name) for name in FIGURES}
    return record | {f"overall_{name}": getattr(finding.overall, name) for name in FIGURES}


def _statistics(distributions: Floats) -> dict[str, Any]:
    statistics = dict(zip(Distribution._fields, distributions.T, strict=True))
    return statistics | {"present": statistics["present"].astype(int)}


def _title(segment: Segment) -> str:
    if segment.cluster == NOISE:
        return "Noise"
    return f"Cluster {segment.name}" if segment.name.isdigit() else segment.name


def _findings(segment: Segment, title: str = "") -> Grid:
    rows = []
    for each in segment.findings:
        if isinstance(each, CommonValue):
            cells = [_short(each.value), percent(each.share), percent(each.overall_share)]
        else:
            cells = [each.direction, *_typical_values(each)]
        rows.append([each.column, *cells, f"{each.separation:.2f}"])
    return Grid(["column", "is", "median (middle half)", "all rows", "separation"], rows, title)


def _typical_values(trait: Trait) -> list[str]:
    """The cluster's and the table's medians and quartiles, or their means where those say more."""
    both, sd = (trait.within, trait.overall), trait.overall.sd
    if trait.within.median == trait.overall.median and trait.direction in ("high", "low"):
        return [f"mean {readable(each.mean, sd)}" for each in both]
    quartiles = ([readable(value, sd) for value in each[3:]] for each in both)
    return [mid if low == high else f"{mid} ({low} to {high})" for low, mid, high in quartiles]


def _typical(study: Study, segment: Segment, examples: Examples, width: int) -> Grid:
    """What fits of the typical rows: the first column, often an id, then the telling ones."""
    rows = [examples[position] for position in segment.typical_rows]
    every = dict.fromkeys(
        name for row in rows for name in row if name not in study.described.carried
    )
    wanted = dict.fromkeys([*list(every)[:1], *(each.column for each in segment.findings), *every])
    columns = [["typical row", *map(str, study.row_numbers(segment))]]
    columns += [[name, *(_short(row[name]) for row in rows)] for name in wanted if name in every]
    ends = accumulate(max(map(len, column)) + 2 for column in columns)
    fitting = max(sum(end <= width + 2 for end in ends), 2)
    header, *lines = zip(*columns[:fitting], strict=True)
    return Grid(header, lines)


def _short(cell: str) -> str:
    return cell if len(cell) <= CELL_LETTERS else f"{cell[: CELL_LETTERS - 1]}…"
