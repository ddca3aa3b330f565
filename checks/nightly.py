"""98% resamples keep the whole table's segments: python checks/nightly.py DATA_FOLDER."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

RESAMPLES = 3
MOST_MOVED = 0.01


def clusterctl(*words, table):
    command = [sys.executable, "-m", "clusterctl", *words, "--labels-only"]
    done = subprocess.run(command, input=table, capture_output=True, text=True, check=True)
    return np.array(done.stdout.splitlines()[1:])


def main(folder, scratch):
    header, *lines = (folder / "real/CC GENERAL.csv").read_text().splitlines(keepends=True)
    whole, old, new = header + "".join(lines), f"{scratch}/old.json", f"{scratch}/new.json"

    def resample(seed):
        kept = np.random.default_rng(seed).random(len(lines)) < 0.98
        return header + "".join(np.array(lines)[kept])

    worst = 0
    for method in ("kmeans", "fit-gmm"):
        clusterctl(method, "-k", "5", "-m", old, table=whole)
        before, moved = clusterctl("predict", old, table=whole), []
        for seed in range(1, RESAMPLES + 1):
            clusterctl(method, "--align-to", old, "-m", new, table=resample(seed))
            moved.append((clusterctl("predict", new, table=whole) != before).mean())
        print(f"{method}: rows that changed segment:", *(f"{share:.2%}" for share in moved))
        worst = max(worst, *moved)
    return worst >= MOST_MOVED


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(int(main(Path(sys.argv[1]), scratch)))
