"""A comparison as JSON, as a table of flows, as a page for the terminal, and as a picture."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterctl.core.arrays import Columns, Ints
from clusterctl.core.metrics.flows import CHANGES, Flows, changes
from clusterctl.features.pairing import Pairs
from clusterctl.fitting.report import Report
from clusterctl.text import Grid, Part, Share, counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADER = ("change", "from", "to", "rows", "share")
MOST_CLUSTERS = 30  # on a terminal
MOST_MOVES = 10
CHUNK_ROWS = 1 << 16


def report(pairs: Pairs, flows: Flows) -> Report:
    """A flow's share is of its old cluster; for rows that joined, of their new one."""
    labels, kinds = _labels(pairs.names), np.array(CHANGES)[changes(flows.old, flows.new)]
    joined, left = kinds == "joined", kinds == "left"

    def sizes(clusters: Ints, chosen: Any) -> Ints:
        """The chosen rows of each cluster, placed as in `labels`."""
        return np.bincount(clusters % len(labels), flows.rows * chosen, len(labels)).astype(int)

    before, after = sizes(flows.old, ~joined), sizes(flows.new, ~left)
    shares = flows.rows / np.where(joined, after[flows.new], before[flows.old])
    cells = kinds, labels[flows.old], labels[flows.new], flows.rows, shares
    order = np.argsort(changes(flows.old, flows.new) > 1, kind="stable")
    lines = list(zip(*(each[order].tolist() for each in cells), strict=True))
    clusters = {
        "cluster": labels,
        "old": before,
        "new": after,
        "stayed": sizes(flows.old, kinds == "stayed"),
        "moved_out": sizes(flows.old, kinds == "moved"),
        "moved_in": sizes(flows.new, kinds == "moved"),
        "joined": sizes(flows.new, joined),
        "left": sizes(flows.old, left),
    }
    rows = zip(*(each[: len(pairs.names)].tolist() for each in clusters.values()), strict=True)
    record = {
        **flows.counts,
        "without_key": pairs.without_key,
        "moved_share": flows.moved_share,
        "ari": flows.agreement and flows.agreement.ari,
        "moves": [
            dict(zip(HEADER[1:], line, strict=True)) for kind, *line in lines if kind in CHANGES[:2]
        ],
        "clusters": [dict(zip(clusters, row, strict=True)) for row in rows],
    }
    return Report(Grid(HEADER, lines), record, list(_page(record)))


def warnings(pairs: Pairs, flows: Flows) -> Iterator[str]:
    """What makes the counts mean less than they seem to."""
    if pairs.without_key:
        yield f"left out {counted(pairs.without_key, 'row')} with an empty key"
    moved, least = flows.moved_share, flows.least_moved_share
    if moved and least is not None and least < moved / 2:
        yield (
            f"the tables seem to number their clusters differently: {moved:.1%} of the rows moved, "
            f"but only {least:.1%} if renumbered. Label the new one with predict or --align-to"
        )


def changed_rows(pairs: Pairs) -> Iterator[Columns]:
    """The keys that moved, joined or left, in at least one chunk."""
    kinds, names = changes(pairs.old, pairs.new), np.array([*pairs.names, None, None], object)
    chosen = np.flatnonzero(np.isin(kinds, list(map(CHANGES.index, ["moved", "joined", "left"]))))
    for own in np.array_split(chosen, len(chosen) // CHUNK_ROWS + 1):
        yield pairs.keys(own) | {
            "cluster_change": np.array(CHANGES, object)[kinds[own]],
            "cluster_from": names[pairs.old[own]],
            "cluster_to": names[pairs.new[own]],
        }


def picture(flows: Flows, names: Sequence[str], old: str, new: str) -> "Figure":
    """The flows, between the names of their tables."""
    from clusterctl.plots.flow import flow

    return flow(flows, names, (old, new))


def _labels(names: Sequence[str]) -> Any:
    """Each cluster's label, then None for ABSENT and UNLABELLED. Numbers are numbers in JSON."""
    numbered = all(re.fullmatch("-1|0|[1-9][0-9]{0,17}", name) for name in names)
    return np.array([*(map(int, names) if numbered else names), None, None], object)


def _page(record: dict[str, Any]) -> Iterator[Part]:
    both = counted(record["stayed"] + record["moved"], "row")
    yield (
        f"Of {both} in both tables, {record['moved']:,} moved ({record['moved_share']:.1%}). "
        f"{record['joined']:,} joined and {record['left']:,} left."
    )
    if record["unlabelled"]:
        yield f"Not counted: {counted(record['unlabelled'], 'row')} with no cluster in one table."
    yield f"Adjusted Rand index: {record['ari']:.3f} (1 is the same grouping, 0 is chance)."
    clusters = record["clusters"]
    header = [name.replace("_", " ") for name in clusters[0]]
    yield Grid(header, [[*each.values()] for each in clusters[:MOST_CLUSTERS]])
    moves = sorted((m for m in record["moves"] if m["from"] != m["to"]), key=lambda m: -m["rows"])
    if moves:
        rows = [[m["from"], m["to"], m["rows"], Share(m["share"])] for m in moves[:MOST_MOVES]]
        yield Grid(["from", "to", "rows", "of the old cluster"], rows, "Largest moves")
    if len(clusters) > MOST_CLUSTERS or len(moves) > MOST_MOVES:
        yield "--json has every cluster and every move."
