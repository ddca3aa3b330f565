"""--memory-limit holds for every command and shape of table, or the run is refused."""

import os
import subprocess
import sys
from itertools import cycle, product

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

LIMIT = 400 << 20
SHAPES = {  # rows, numeric columns, and the letters of a text column
    "tall.parquet": (1_000_000, 3, 0),
    "broad.csv": (20_000, 150, 0),
    "wide.csv": (40, 4_000, 0),
    "wordy.parquet": (20_000, 2, 20_000),
}
COMMANDS = {
    "kmeans": "kmeans DATA -k 2 -o out.parquet",
    "many means": "kmeans DATA -k 30 --max-iter 2 --n-init 1 -o out.jsonl",
    "fit-gmm": "fit-gmm DATA -k 2 --proba -o out.csv",
    "select-k": "select-k DATA -k 1..2",
    "dbscan": "dbscan DATA -o out.csv",
    "hdbscan": "hdbscan DATA -o out.csv",
    "dendrogram": "dendrogram DATA -k 2 --linkage average -o out.csv",
    "lvq": "lvq DATA --class-column side -o out.csv",
    "evaluate": "evaluate DATA --cluster-column side",
    "profile": "profile DATA --cluster-column side",
    "compare": "compare DATA DATA --cluster-column side",
    "leiden": "leiden DATA -o out.csv",
    "predict": "predict MODEL DATA -o out.parquet",
    "proba": "proba MODEL DATA -o out.jsonl",
    "score": "score MODEL DATA -o out.csv",
    "impute": "impute MODEL DATA -o out.parquet",
}
# A process for every pair takes minutes, so each command draws one shape unless ALL_SHAPES is set.
DRAWN = zip(COMMANDS, cycle(np.random.default_rng(0).permutation(list(SHAPES)).tolist()))
CASES = list(product(COMMANDS, SHAPES) if os.environ.get("ALL_SHAPES") else DRAWN)
PEAK = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, timeout=600)
print(done.returncode, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cli_in):
    """Each table, and a mixture of its first rows."""
    folder, random = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0)
    for name, (rows, width, letters) in SHAPES.items():
        side = random.integers(2, size=rows)
        columns = {f"x{at}": (9 * side + random.normal(size=rows)).round(3) for at in range(width)}
        columns["side"] = pa.DictionaryArray.from_arrays(side, ["l", "r"])
        late = (np.arange(rows) > 1000).astype(int)  # so the first rows do not show the size
        columns["note"] = pa.DictionaryArray.from_arrays(late, ["a", "b" * letters])
        table = pa.table(columns)
        if name.endswith(".csv"):
            csv.write_csv(table, folder / name)
        else:
            parquet.write_table(table, folder / name, store_schema=False)
        parquet.write_table(table[:500], folder / "few.parquet")
        shape = "--covariance", "spherical"
        cli_in(folder)("fit-gmm", "few.parquet", "-k", 2, *shape, "-m", f"{name}.json")
    return folder


@pytest.mark.parametrize(("line", "shape"), CASES)
def test_the_limit_holds_or_the_run_is_refused(command, folder, shape, line):
    words = COMMANDS[line].replace("DATA", shape).replace("MODEL", f"{shape}.json").split()
    measured = [sys.executable, "-c", PEAK, *command, *words, "--memory-limit", str(LIMIT)]
    for _ in range(2):  # the compiler's memory is not what is being measured
        done = subprocess.run(measured, cwd=folder, capture_output=True, text=True, check=True)
        if "Compiling" not in done.stderr:
            break
    status, peak = map(int, done.stdout.split())
    assert peak * (1 if sys.platform == "darwin" else 1024) < LIMIT
    assert status == 0 or "limit" in done.stderr
