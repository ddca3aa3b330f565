"""A profile for programs, as CSV and JSON. Rows are numbered from 1, below the header."""

from dataclasses import asdict
from typing import Any

from clusterctl.core.arrays import Floats
from clusterctl.core.profile.findings import Finding, Trait
from clusterctl.core.profile.numeric import Distribution
from clusterctl.core.profile.segments import Segment
from clusterctl.core.profile.words import CommonWord
from clusterctl.fitting.profile import Study
from clusterctl.text import Grid

FIGURES = ("median", "lower_quartile", "upper_quartile", "mean", "sd")
HEADER = (
    *("cluster", "size", "share", "rank", "column", "direction", "separation", "shift"),
    *FIGURES,
    *(f"overall_{figure}" for figure in FIGURES),
    *("value", "value_share", "overall_value_share"),
    *("headline", "rule", "precision", "coverage", "typical_rows"),
    *("name", "share_of_total", "similar"),
)


def as_table(study: Study) -> Grid:
    """A line for each thing that sets a cluster apart, or a single line if nothing does."""
    lines = []
    for segment in study.profile.segments:
        shared = _facts(study, segment) | (added := _added_columns(study, segment))
        shared["typical_rows"] = " ".join(str(row + 1) for row in segment.typical_rows)
        if rule := segment.rule:
            shared |= {"rule": str(rule), "precision": rule.precision, "coverage": rule.coverage}
        ranked = [
            _record(each) | {"rank": at + 1, "similar": ", ".join(each.similar)}
            for at, each in enumerate(segment.findings)
        ]
        lines += [
            [(shared | own).get(name) for name in (*HEADER, *added)] for own in ranked or [{}]
        ]
    return Grid((*HEADER, *added), lines)


def as_record(study: Study) -> dict[str, Any]:
    """Everything, for JSON. The lists under `statistics` follow `columns`."""
    profile, variables, clusters = study.profile, study.described.variables, []
    for group, segment in enumerate(profile.segments):
        typical = [{"row": at + 1, "cells": study.examples[at]} for at in segment.typical_rows]
        value = {"total": segment.total, "share": profile.total_share(segment)}
        details = {
            "traits": list(map(_record, segment.traits)),
            "values": list(map(_record, segment.values)),
            "words": list(map(_record, segment.words)),
            "rule": segment.rule and {"text": str(segment.rule), **asdict(segment.rule)},
            "typical_rows": typical,
            "outcomes": segment.outcomes,
            "value": {"column": study.settings.value, **value} if study.settings.value else None,
            "statistics": _statistics(profile.contrasts.within[:, group]),
        }
        clusters.append(_facts(study, segment) | details)
    return {
        "rows": profile.rows,
        "columns": profile.columns,
        "text_columns": list(variables.categories),
        "free_text_columns": list(variables.texts),
        "statistics": _statistics(profile.contrasts.overall),
        "clusters": clusters,
        "clusters_left_out": profile.left_out,
    }


def _facts(study: Study, segment: Segment) -> dict[str, Any]:
    names = {"cluster": study.label(segment), "name": segment.title}
    return names | {"size": segment.size, "share": segment.share, "headline": segment.headline}


def _added_columns(study: Study, segment: Segment) -> dict[str, float | None]:
    """What --outcome and --value add to a cluster's lines."""
    added: dict[str, float | None] = {}
    for each in segment.outcomes:
        name = f"outcome_{each.column}" + ("" if each.value is None else f"={each.value}")
        added |= {name: each.estimate, f"{name}_low": each.low, f"{name}_high": each.high}
    if study.settings.value:
        added |= {"total": segment.total, "total_share": study.profile.total_share(segment)}
    return added


def _record(finding: Finding) -> dict[str, Any]:
    record = {
        "column": finding.column,
        "separation": finding.separation,
        "similar": finding.similar,
    }
    if not isinstance(finding, Trait):
        record |= {"direction": "contains"} if isinstance(finding, CommonWord) else {}
        shares = {"value_share": finding.share, "overall_value_share": finding.overall_share}
        return record | {"value": finding.value} | shares
    record |= {"direction": finding.direction, "shift": finding.shift}
    record |= {"share_of_total": finding.total_share}
    record |= {name: getattr(finding.within, name) for name in FIGURES}
    return record | {f"overall_{name}": getattr(finding.overall, name) for name in FIGURES}


def _statistics(distributions: Floats) -> dict[str, Any]:
    statistics = dict(zip(Distribution._fields, distributions.T, strict=True))
    return statistics | {"present": statistics["present"].astype(int)}
