"""The words and tables that describe a table's features and a model's clusters."""

from collections.abc import Mapping, Sequence
from typing import Any

from clusterctl.core.alignment import Alignment
from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.model import Model
from clusterctl.core.scaling import Scaling
from clusterctl.features.choice.reasons import TEXT
from clusterctl.features.dataset import Dataset
from clusterctl.features.encoders import Banded, Category, Date, Ordinal, Straightened
from clusterctl.features.features import Features
from clusterctl.files.uris import plain
from clusterctl.text import Grid, Part, Share, listed, readable

MOST_CLUSTERS = 40
FEW_CLUSTERS = 10
NARROW = 3  # columns whose centres fit beside the sizes
WIDE = 30  # columns beyond which centres are left to `inspect`

SCALINGS = {
    "none": "not scaled",
    "balanced": "scaled by their spreads within groups",
    "standard": "standardised",
    "robust": "scaled by their interquartile ranges",
    "minmax": "scaled to 0..1",
}
MISSING = {
    "skip": "rows with gaps are skipped",
    "error": "a gap is an error",
    "nearest": "gaps are filled from like rows",
    "mean": "gaps take the column's mean",
    "marginalize": "gaps are marginalised",
}
FACTS = {"log_likelihood": "log-likelihood", "bic": "BIC", "aic": "AIC", "icl": "ICL"}


def about_features(
    features: Features, scaling: Scaling, left_out: Mapping[str, str] | None = None
) -> list[Part]:
    """The columns that are used and how, and those that are not and why."""
    logged = f" log(1+x) of {listed(features.log)};" if features.log else ""
    lines: list[Part] = [
        f"Features: {listed(features.columns)}.",
        f"Treatment:{logged} columns are {SCALINGS[scaling.method]}; {MISSING[features.missing]}.",
    ]
    if straightened := [e.captions[0] for e in features.transformed if isinstance(e, Straightened)]:
        lines.append(f"Straightened: {listed(straightened)}. Centres are in the file's units.")
    kinds = {
        "In bands, for their heaps": Banded,
        "Categories": Category,
        "Ordered": Ordinal,
        "Dates": Date,
    }
    for title, kind in kinds.items():
        if names := [each.column for each in features.encoders if type(each) is kind]:
            lines.append(f"{title}: {listed(names)}.")
    by_reason: dict[str, list[str]] = {}
    for name, reason in (left_out or {}).items():
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        reasons = [f"{listed(names)} ({reason})" for reason, names in by_reason.items()]
        lines.append(f"Left out: {'; '.join(reasons)}.")
    if TEXT in by_reason:
        lines.append("To cluster text columns too, add --categorical auto, or name them with -c.")
    return lines


def about_fit(fit: Mapping[str, Any]) -> str:
    """A fit's plain facts, on one line."""
    facts = [
        f"{FACTS.get(name, name.replace('_', ' '))} {readable(value)}"
        for name, value in fit.items()
        if isinstance(value, int | float | str)
    ]
    return f"Fit: {', '.join(facts)}."


def about_alignment(alignment: Alignment, path: str) -> str:
    """What appeared, vanished and moved."""
    events = [
        f"{verb}: {listed(numbers)}"
        for verb, numbers in (("appeared", alignment.appeared), ("vanished", alignment.vanished))
        if len(numbers)
    ]
    return (
        f"Aligned to {plain(path)}: {'; '.join(events) or 'no cluster appeared or vanished'}."
        f" It would label {alignment.moved_share:.2%} of the rows differently."
    )


def about_clusters(
    clusters: Ints,
    sizes: Ints,
    model: Model | None,
    features: Features,
    training_shares: Floats | None = None,
) -> list[Part]:
    """The k + 1 sizes (noise first), beside what the model says of each cluster."""
    details = model.per_cluster() if model else {}
    beside = [(name, values.tolist()) for name, values in details.items() if values.ndim == 1]
    below: list[Part] = []
    for title, values in [each for each in details.items() if each[1].ndim == 2][:1]:
        # The share of a flag's rarer value says it all.
        flags = {
            e.names[0] for e in features.one_hot.categories.values() if e.numbers and e.count == 2
        }
        shown = {name: own for name, own in features.shown(values).items() if name not in flags}
        if len(shown) <= NARROW:
            beside += [(f"{title} {name}", own) for name, own in shown.items()]
        elif len(shown) <= WIDE * (1 + bool(features.categories)) and len(clusters) <= FEW_CLUSTERS:
            below.append(by_column(title, shown, clusters))
    shares = {"share": sizes / max(sizes.sum(), 1)}
    shares |= {} if training_shares is None else {"in training": training_shares}

    def row(name: str, span: slice, cells: Sequence[Any] = (None,) * len(beside)) -> list[Any]:
        return [
            name,
            sizes[span].sum(),
            *(Share(each[span].sum()) for each in shares.values()),
            *cells,
        ]

    rows = [
        row(str(number), slice(i + 1, i + 2), [values[i] for _, values in beside])
        for i, number in enumerate(clusters[:MOST_CLUSTERS])
    ]
    if len(clusters) > MOST_CLUSTERS:
        rows.append(row(f"{len(clusters) - MOST_CLUSTERS:,} more", slice(MOST_CLUSTERS + 1, None)))
    if sizes[0]:
        rows.append(row("noise", slice(1)))
    return [Grid(["cluster", "rows", *shares, *(name for name, _ in beside)], rows), *below]


def by_column(title: str, columns: Mapping[str, Sequence[Any]], clusters: Ints) -> Grid:
    """k values for each column, with the longer of the two sides running down the page."""
    numbers = [str(number) for number in clusters]
    if len(columns) > len(numbers):
        header = [title, *(f"cluster {number}" for number in numbers)]
        return Grid(header, [[name, *values] for name, values in columns.items()])
    return Grid(["cluster", *columns], list(zip(numbers, *columns.values(), strict=True)), title)


def features_record(dataset: Dataset, scaling: Scaling) -> dict[str, Any]:
    """What was read and how, for a JSON summary."""
    return {
        "columns": dataset.features.columns,
        "left_out": dataset.left_out,
        "transformed": [each.column for each in dataset.features.transformed],
        "scale": scaling.method,
        "missing": dataset.features.missing,
        "rows": dataset.rows,
        "skipped": dataset.skipped_count,
    }


def sizes_record(clusters: Ints, sizes: Ints) -> dict[str, Any]:
    """The k + 1 sizes, for a JSON summary."""
    return {"clusters": clusters, "sizes": sizes[1:], "noise": sizes[0]}
