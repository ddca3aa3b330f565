"""Commands that between them reach every kernel, run on small tables in a scratch folder."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from clusterctl.cli.screen import screen
from clusterctl.core.threads import in_parallel
from clusterctl.errors import ClusterctlError
from clusterctl.files.write.output import write_arrays
from clusterctl.settings.writing import Writing

# Numba compiles one kernel at a time in a process, so the two lists run in processes side by side.
EXAMPLES = (
    (
        "fit-gmm narrow.csv -k 3 -m gmm.json --plot gmm.png",
        "fit-gmm gaps.csv -k 3",
        "fit-gmm gaps.csv -k 3 --bayesian",
        "select-k narrow.csv -k 2..3 --criterion silhouette --stability 2",
        "impute gmm.json gaps.csv",
        "sample gmm.json --rows 5",
        "kmeans narrow.csv -m kmeans.json",
        "kmeans wide.csv -k 20",
        "kmeans long.csv -k 20",
        "score kmeans.json narrow.csv",
        "evaluate wide.csv --cluster-column group",
        "lvq narrow.csv --class-column group",
        "segment gaps.csv",
    ),
    (
        "hdbscan narrow.csv -m hdbscan.json --plot hdbscan.png",
        "hdbscan narrow.csv -k 2 --assign-noise --tree tree.csv",
        "proba hdbscan.json gaps.csv",
        "hdbscan wide.csv",
        "leiden wide.csv -k 3 -m leiden.json --plot map.png",
        "predict leiden.json wide.csv",
        "leiden many.csv --resolution 1",
        "leiden many.csv --metric cosine --resolution 1 -m cosine.json",
        "predict cosine.json many.csv",
        "dbscan narrow.csv --assign-noise -m dbscan.json",
        "dendrogram narrow.csv --plot ward.png",
        "dendrogram wide.csv -k 3",
        "dendrogram narrow.csv -k 3 --linkage genie",
        "dendrogram longer.csv --height 3 --linkage average",
        "dendrogram narrow.csv -k 3 --linkage centroid",
        "dendrogram narrow.csv -k 3 --linkage divisive",
        "evaluate narrow.csv --cluster-column group --truth group",
        "profile narrow.csv --cluster-column group",
    ),
)


def run_examples(variables: dict[str, str]) -> None:
    """Run every command, with these added to its environment."""
    done: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        write_tables(Path(folder))
        list(in_parallel(partial(_run, folder, os.environ | variables, done), EXAMPLES))


def write_tables(folder: Path) -> None:
    """The tables that the commands read."""
    _write_table(folder / "narrow.csv", 300, 2)
    _write_table(folder / "longer.csv", 600, 2)
    _write_table(folder / "many.csv", 9_000, 256)
    _write_table(folder / "gaps.csv", 300, 2, missing=0.02)
    _write_table(folder / "wide.csv", 300, 130)
    _write_table(folder / "long.csv", 40_000, 8)


def _run(folder: str, environment: dict[str, str], done: list[str], lines: tuple[str, ...]) -> None:
    for line in lines:
        screen.progress("compiling", len(done), sum(map(len, EXAMPLES)))
        words = [sys.executable, "-m", "clusterctl", *line.split()]
        run = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
        if run.returncode:
            raise ClusterctlError(f"clusterctl {line} failed: {run.stderr.strip()}")
        done.append(line)


def _write_table(path: Path, count: int, width: int, missing: float = 0.0) -> None:
    random = np.random.default_rng(0)
    groups = random.integers(3, size=count)
    values = random.normal(size=(width, count)) + 6 * groups
    values[random.random(values.shape) < missing] = np.nan
    columns = {f"x{index}": column for index, column in enumerate(values)}
    write_arrays([columns | {"group": np.array(list("abc"))[groups]}], Writing(output=str(path)))
