"""A saved model as a report."""

from typing import Any

import numpy as np

from clusterctl.cli.summary import about_features, about_fit, by_column
from clusterctl.core.model import Model
from clusterctl.files.models import AnyModel, SavedModel
from clusterctl.fitting.report import Report
from clusterctl.settings.options import flag
from clusterctl.text import Grid, Part, Share


def model_report(saved: AnyModel, record: Any) -> Report:
    """The clusters of a model, or those of each of its groups."""
    if isinstance(saved, SavedModel):
        return _single_report(saved, record)
    rows = [
        [*key, *(cells[at] for _, cells in _sizes(own)), own.names.get(number)]
        for key, own in saved.models.items()
        for at, number in enumerate(own.parameters.clusters.tolist())
    ]
    return Report(Grid([*saved.by, "cluster", "rows", "share", "name"], rows), record)


def _sizes(saved: SavedModel[Model]) -> list[tuple[str, Any]]:
    shares = saved.digest.shares[1:]
    return [
        ("cluster", saved.parameters.clusters.tolist()),
        ("rows", np.rint(shares * saved.digest.rows).astype(int).tolist()),
        ("share", list(map(Share, shares))),
    ]


def _single_report(saved: SavedModel[Model], record: Any) -> Report:
    """The model's clusters, with its features, fit and settings around them on a terminal."""
    model, names, digest = saved.parameters, saved.features.one_hot.captions, saved.digest
    brief = _sizes(saved)
    if saved.names:
        brief.insert(1, ("name", [saved.names.get(each) for each in model.clusters.tolist()]))
    spread_out: list[tuple[str, Any]] = []
    tables: list[Part] = []
    for title, values in model.per_cluster().items():
        if values.ndim == 1:
            brief.append((title, values.tolist()))
        else:
            # Only centres, which come first, can be put back into the units of the file.
            plain = dict(zip(names, values.T.tolist(), strict=False))
            shown = plain if tables else saved.features.shown(values)
            spread_out += [(f"{title}_{name}", cells) for name, cells in shown.items()]
            tables.append(by_column(title, shown, model.clusters))
    gaps = dict(zip(saved.features.names, digest.missing_share, strict=True))
    missing = [
        gaps.get(name, gaps.get(each.column, 0))
        for each in saved.features.one_hot.encoders
        for name in each.names
    ]
    training = zip(names, digest.mean, digest.spread, map(Share, missing), strict=True)
    parts = [
        model.in_words(),
        *about_features(saved.features, model.scaling),
        about_fit(saved.fit),
        f"Settings: {' '.join(_as_typed(*each) for each in saved.settings.items() if each[1])}",
        _grid(brief),
        *tables,
        Grid(["column", "mean", "sd", "missing"], list(training), "training data"),
    ]
    return Report(_grid(brief + spread_out), record, parts)


def _grid(columns: list[tuple[str, Any]]) -> Grid:
    header, cells = zip(*columns, strict=True)
    return Grid(header, list(zip(*cells, strict=True)))


def _as_typed(name: str, value: Any) -> str:
    if value is True:
        return flag(name)
    return f"{flag(name)} {','.join(value) if isinstance(value, tuple) else value}"
