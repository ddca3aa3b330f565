"""--by on 1,000 groups of 200 rows, against a pandas `groupby` with scikit-learn."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from benchmarks.data import Data
from benchmarks.harness import Job


@dataclass(frozen=True)
class Stores(Data):
    """The same rows, dealt out among stores."""

    stores: int = 1000

    def table(self, extra=None):
        stores = pa.array(np.arange(self.rows) % self.stores)
        return super().table(extra).append_column("store", stores)


def job(command, options):
    return Job(
        f"{command} --by",
        Stores(200_000, 4, 3),
        f"clusterctl {command} {{data}} {options} --scale none --by store -q -o out.csv",
        {"pandas": f"python -m benchmarks.peers.groups {command} {{data}}"},
        target=2,
        styles=("separated",),
    )


JOBS = [job("kmeans", "-k 3"), job("dbscan", "--eps 2")]
