"""`segment` against the script that it replaces.

The real tables are timed only if CLUSTERCTL_PUBLIC_DATA names the folder of public data.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.data import Data
from benchmarks.harness import Job

PUBLIC = os.environ.get("CLUSTERCTL_PUBLIC_DATA")
REAL = {
    "real/CC GENERAL.csv": (8950, 18),
    "real/Mall_Customers.csv": (200, 5),
    "real/Wholesale customers data.csv": (440, 8),
    "real/marketing_campaign.csv": (2240, 29),
    "tables/fastfood_survey.csv": (1453, 15),
    "tables/german_credit.csv": (1000, 10),
    "tables/rfm_retail.csv": (3711, 7),
    "tables/telco_churn.csv": (7043, 21),
    "tables/us_arrests.csv": (50, 5),
    "tables/young_people_survey.csv": (1010, 150),
}


@dataclass(frozen=True)
class Customers(Data):
    """A table whose last columns are categories of 2 to 6 words, which follow the groups."""

    categories: int = 10

    def table(self, extra=None):
        numbers = Data(
            self.rows, self.columns - self.categories, self.groups, self.style, seed=self.seed
        )
        values, truth = numbers.draw()
        columns = {f"x{at}": column for at, column in enumerate(values.T)}
        random = np.random.default_rng(self.seed)
        for at in range(self.categories):
            count = 2 + at % 5
            usual = random.integers(count, size=self.groups)[truth]
            codes = np.where(
                random.random(self.rows) < 0.6, usual, random.integers(count, size=self.rows)
            )
            columns[f"answer{at}"] = pa.array(f"choice {each}" for each in range(count)).take(codes)
        return pa.table(columns)


@dataclass(frozen=True)
class Published(Data):
    """A table of the public data."""

    name: str = ""

    def file(self, extension="csv", extra=None):
        return Path(PUBLIC, self.name).resolve(strict=True)


def segment(name, data, target, styles):
    peers = {"scikit-learn": "python -m benchmarks.peers.segment {data}"}
    return Job(name, data, "clusterctl segment {data} -o out.csv", peers, target, styles=styles)


JOBS = [segment("segment, mixed", Customers(1_000_000, 15, 5), 4, ("separated", "overlapping"))]
JOBS += [
    segment(f"segment, {Path(name).stem}", Published(*shape, 0, name=name), 1, ("real",))
    for name, shape in REAL.items()
    if PUBLIC
]
