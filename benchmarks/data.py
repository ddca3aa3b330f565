"""The tables that benchmarks read: mixtures of rotated Gaussians of unequal size, made once."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

FOLDER = Path(os.environ.get("CLUSTERCTL_BENCH_DATA", f"{tempfile.gettempdir()}/clusterctl-bench"))
STYLES = ("separated", "overlapping", "skewed", "duplicates")


@dataclass(frozen=True)
class Data:
    """A table with columns x0, x1, ... `gaps` is the share of its cells that are empty."""

    rows: int
    columns: int
    groups: int
    style: str = "separated"
    gaps: float = 0.0
    seed: int = 0

    def draw(self):
        """The rows, and the group of each."""
        random = np.random.default_rng([self.seed, self.columns, self.groups])
        # Keeps the distance between neighbouring centres alike for every width and count.
        reach = self.groups ** (1 / self.columns) / np.sqrt(self.columns)
        reach *= 2.5 if self.style == "overlapping" else 10
        truth = random.choice(self.groups, self.rows, p=random.dirichlet([4] * self.groups))
        values = random.standard_normal((self.rows, self.columns))
        if self.style == "skewed":
            values = np.expm1(0.7 * values)
        for group in range(self.groups):
            rotation, _ = np.linalg.qr(random.standard_normal((self.columns, self.columns)))
            stretch = random.uniform(0.4, 1.6, (self.columns, 1)) * rotation
            members = truth == group
            values[members] = values[members] @ stretch + random.normal(0, reach, self.columns)
        if self.style == "duplicates":
            repeated = random.integers(max(self.rows // 20, 100), size=self.rows) % self.rows
            values, truth = values[repeated], truth[repeated]
        values = values.round(6)
        if self.gaps:
            values[random.random(values.shape) < self.gaps] = np.nan
        return values, truth

    def file(self, extension="csv"):
        """The table as a csv or parquet file."""
        path = FOLDER / f"{'-'.join(map(str, vars(self).values()))}.{extension}"
        if not path.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            columns = enumerate(self.draw()[0].T)
            table = pa.table({f"x{i}": pa.array(x, mask=np.isnan(x)) for i, x in columns})
            unfinished = path.with_suffix(f".{os.getpid()}")
            (csv.write_csv if extension == "csv" else parquet.write_table)(table, unfinished)
            unfinished.replace(path)
        return path
