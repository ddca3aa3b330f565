"""The public data: one loader for each kind."""

import csv
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pyarrow import parquet

from clusterctl.core.metrics.external import compare


def records(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@dataclass
class Labelled:
    """A table with a `truth` column, and its line of the peers' results in reference.csv."""

    path: Path
    reference: dict

    @property
    def name(self):
        return self.reference["set"]

    @property
    def k(self):
        return int(self.reference["k"])

    @cached_property
    def truth(self):
        return np.array([record["truth"] for record in records(self.path)])

    def ari(self, labels):
        """The adjusted Rand index against the truth. Predicted noise counts as one cluster."""
        return compare(self.truth, labels).ari


class BatterySet(Labelled):
    """Numeric columns. Rows whose truth is 0 are noise, and are left out of the index."""

    @cached_property
    def table(self):
        return np.loadtxt(self.path, delimiter=",", skiprows=1)

    @property
    def rows(self):
        return self.table[:, :-1]

    @property
    def truth(self):
        return self.table[:, -1]

    def ari(self, labels):
        known = self.truth > 0
        return compare(self.truth[known], np.asarray(labels)[known]).ari


class EmbeddingSet(Labelled):
    """A Parquet file with an `embedding` column."""

    @cached_property
    def rows(self):
        column = parquet.read_table(self.path)["embedding"].combine_chunks()
        return column.flatten().to_numpy().reshape(len(column), -1)

    @cached_property
    def truth(self):
        return np.array(parquet.read_table(self.path)["truth"].to_pylist())


@dataclass
class Watermelon:
    """The 30 rows of Zhou's textbook, and its worked results."""

    rows: np.ndarray
    expected: dict


@dataclass(frozen=True)
class PublicData:
    """The folder given with --data. Whatever is absent from it is an error."""

    folder: Path

    def path(self, name):
        return (self.folder / name).resolve(strict=True)

    def glob(self, pattern):
        found = sorted(self.folder.resolve().glob(pattern))
        assert found, f"nothing matches {pattern} in {self.folder}"
        return found

    def battery(self):
        return self._labelled("battery", ".csv.gz", BatterySet)

    def mixed(self):
        return self._labelled("mixed", ".csv", Labelled)

    def embeddings(self):
        return self._labelled("embeddings", ".parquet", EmbeddingSet)

    def watermelon(self):
        table = np.loadtxt(self.path("watermelon/watermelon4.csv"), delimiter=",", skiprows=1)
        expected = json.loads(self.path("watermelon/expected.json").read_text())
        return Watermelon(table[:, 1:], expected)

    def _labelled(self, kind, suffix, load):
        references = records(self.path(f"{kind}/reference.csv"))
        assert references, f"{kind}/reference.csv lists no set"
        return [load(self.path(f"{kind}/{each['set']}{suffix}"), each) for each in references]
