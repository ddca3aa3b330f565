"""An evaluation as JSON, as a flat table, as a page for the terminal, and as a picture."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from clusterctl.cli.summary import MOST_CLUSTERS, SCALINGS, about_features
from clusterctl.errors import FitError
from clusterctl.fitting.evaluation import Evaluation
from clusterctl.fitting.report import Report
from clusterctl.text import Grid, Part, Share, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CLASSES = 12  # side by side on a terminal

READINGS = {
    "silhouette": "-1 to 1, higher is better",
    "calinski_harabasz": "higher is better; Euclidean",
    "davies_bouldin": "lower is better; Euclidean",
    "dbcv": "-1 to 1, higher is better; by density",
    "noise_share": "of the rows that have a label",
    "ari": "adjusted Rand: 0 is chance, 1 is perfect",
    "nmi": "normalised mutual information: 0 to 1",
    "ami": "adjusted mutual information: 0 is chance, 1 is perfect",
    "rand": "pairs of rows treated alike: 0 to 1",
    "jaccard": "pairs joined by both, of those joined by either",
    "fowlkes_mallows": "mean of precision and recall over pairs: 0 to 1",
    "accuracy": "under the best matching of clusters to classes",
}
AFRESH = "as chosen here: for those of the fit and their treatment, add --features-from MODEL"
SET_ASIDE = {
    "noise": "noise",
    "unlabelled": "with no cluster",
    "incomplete": "with gaps (from the internal indices)",
    "without_truth": "with no class (from the comparison)",
}


def report(evaluation: Evaluation) -> Report:
    """All three forms open with the columns, scaling and metric."""
    training, metric, indices = evaluation.training, evaluation.metric, evaluation.indices
    found = evaluation.silhouette
    basis = {
        "columns": training.features.columns if training else (),
        "log": training.features.log if training else (),
        "scale": training.scaling.method if training else "none",
        "metric": metric.name,
        **({"p": metric.p} if metric.p else {}),
        **evaluation.counts,
        "transformed": tuple(e.column for e in training.features.transformed) if training else (),
    }
    details = {
        "undefined": indices.undefined,
        "silhouette_rows": found.rows if found else 0,
        "silhouette_sampled": bool(found and found.sampled),
        "clusters": _clusters(evaluation),
        **({"confusion": _confusion(evaluation)} if evaluation.class_names else {}),
    }
    flat = [
        [name, ",".join(value) if isinstance(value, tuple) else value, _note(evaluation, name)]
        for name, value in (basis | indices.values).items()
    ]
    table = Grid(["measure", "value", "note"], flat)
    return Report(table, basis | indices.values | details, list(_page(evaluation, details)))


def picture(evaluation: Evaluation) -> "Figure":
    """The silhouettes, in the colours that other pictures give numbered clusters."""
    from clusterctl.plots.silhouette import silhouettes

    training, found = evaluation.training, evaluation.silhouette
    if training is None or found is None:
        reason = evaluation.indices.undefined["silhouette"]
        raise FitError(f"there is no silhouette to draw, as {reason}: leave --plot out")
    names = [evaluation.cluster_names[code] for code in found.clusters]
    numbered = all(name.isdecimal() and len(name) < 10 for name in names)
    paints = list(map(int, names) if numbered else range(len(names)))
    rows = _note(evaluation, "silhouette") or counted(found.rows, "row")
    caption = f"{evaluation.metric.name.capitalize()}, {SCALINGS[training.scaling.method]}; {rows}"
    return silhouettes(found, names, paints, caption)


def _note(evaluation: Evaluation, name: str) -> str:
    found, reason = evaluation.silhouette, evaluation.indices.undefined.get(name)
    if name == "columns" and evaluation.training and not evaluation.training.previous:
        return AFRESH
    if name in ("silhouette", "dbcv") and found and found.sampled and not reason:
        return f"from a stratified sample of {found.rows:,} rows"
    return f"undefined: {reason}" if reason else ""


def _clusters(evaluation: Evaluation) -> list[dict[str, Any]]:
    if (found := evaluation.silhouette) is None:
        return []
    return [
        {"cluster": evaluation.cluster_names[code], "rows": int(size), "silhouette": mean}
        for code, size, mean in zip(found.clusters, found.sizes, found.means, strict=True)
    ]


def _confusion(evaluation: Evaluation) -> dict[str, Any] | None:
    """Counts with a line for each cluster, and the class that each is matched with, if any."""
    if (agreement := evaluation.agreement) is None:
        return None
    classes = [evaluation.class_names[code] for code in agreement.classes]
    clusters = [evaluation.cluster_names[code] for code in agreement.clusters]
    with suppress(FitError):  # too large, as the reason for `accuracy` says
        partners = {cluster: classes[at] for at, cluster in zip(*agreement.matching, strict=True)}
        matches = [partners.get(cluster) for cluster in range(len(clusters))]
        counts = agreement.table.T
        return {"clusters": clusters, "classes": classes, "counts": counts, "matches": matches}
    return None


def _page(evaluation: Evaluation, details: dict[str, Any]) -> Iterator[Part]:
    if training := evaluation.training:
        yield from about_features(training.features, training.scaling, training.dataset.left_out)
        if note := _note(evaluation, "columns"):
            yield f"The features are {note}."
        metric = evaluation.metric
        yield f"Metric: {metric.name}{f', p = {metric.p:g}' if metric.p else ''}."
    counts = evaluation.counts
    aside = [f"{counts[name]:,} {words}" for name, words in SET_ASIDE.items() if counts.get(name)]
    yield f"Rows: {counts['rows']:,}. Set aside: {', '.join(aside) or 'none'}."
    values = evaluation.indices.values
    values = values | {"noise_share": Share(values["noise_share"] or 0)}
    lines = [[name, values[name], _note(evaluation, name) or READINGS[name]] for name in values]
    yield Grid(["index", "value", ""], lines)
    if clusters := details["clusters"]:
        yield from _cut([*clusters[0]], [[*each.values()] for each in clusters])
    if confusion := details.get("confusion"):
        classes = confusion["classes"]
        columns = zip(confusion["clusters"], confusion["matches"], confusion["counts"], strict=True)
        lines = [[name, match, *cells[:MOST_CLASSES]] for name, match, cells in columns]
        yield from _cut(["cluster", "matches", *classes[:MOST_CLASSES]], lines)
        if len(classes) > MOST_CLASSES:
            yield f"--json has the other {len(classes) - MOST_CLASSES:,} classes."


def _cut(header: list[str], rows: list[list[Any]]) -> Iterator[Part]:
    yield Grid(header, rows[:MOST_CLUSTERS])
    if len(rows) > MOST_CLUSTERS:
        yield f"--json has the other {len(rows) - MOST_CLUSTERS:,} clusters."
