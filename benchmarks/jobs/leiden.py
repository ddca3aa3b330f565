"""Leiden on embeddings. The objective is the adjusted Rand index against the true groups."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks.data import Data
from benchmarks.harness import Job

RANK = 16


@dataclass(frozen=True)
class Vectors(Data):
    """Unit vectors in one Parquet column. Each group spreads in 16 directions, plus noise."""

    kind: str = "vectors"  # names the file

    def table(self, extra=None):
        random = np.random.default_rng([self.seed, self.columns, self.groups])
        shares = random.dirichlet([4] * self.groups)
        centres = random.normal(size=(self.groups, self.columns))
        # Overlapping groups spread in the same directions as their centres lie.
        shared = random.normal(size=(2 * RANK, self.columns)) / np.sqrt(RANK)
        axes = random.normal(size=(self.groups, RANK, self.columns)) / np.sqrt(RANK)
        if self.style == "overlapping":
            centres = random.normal(size=(self.groups, 2 * RANK)) @ shared * 0.6
            axes = random.normal(size=(self.groups, RANK, 2 * RANK)) @ shared / np.sqrt(RANK)
        truth = random.choice(self.groups, self.rows, p=shares)
        values = random.standard_normal((self.rows, self.columns), np.float32)
        for group in range(self.groups):
            members = np.flatnonzero(truth == group)
            places = centres[group] + random.normal(size=(len(members), RANK)) @ axes[group]
            places += 0.3 * values[members]
            values[members] = places / np.linalg.norm(places, axis=1, keepdims=True)
        vectors = pa.FixedSizeListArray.from_arrays(values.ravel(), self.columns)
        return pa.table({"embedding": vectors, "truth": truth})

    def file(self, extension="parquet", extra=None):
        return super().file(extension, extra)


def agreement(folder):
    from sklearn.metrics import adjusted_rand_score

    table = parquet.read_table(folder / "ours.parquet", columns=["truth", "cluster"])
    return adjusted_rand_score(*table.columns)


def leiden(data, name="leiden", peers=("evoc", "faiss and igraph"), **details):
    return Job(
        name,
        data,
        "clusterctl leiden {data} -c embedding -q -o ours.parquet",
        {peer: f"python -m benchmarks.peers.leiden {{data}} {peer.split()[0]}" for peer in peers},
        2,
        agreement,
        **details,
    )


JOBS = [
    leiden(Vectors(70_000, 784, 10)),
    leiden(Vectors(200_000, 384, 100)),
    # Ten times the rows may cost at most 15 times as much.
    *(
        leiden(Vectors(rows, 384, 100), "leiden, growth", (), styles=("separated",))
        for rows in (100_000, 1_000_000)
    ),
]
