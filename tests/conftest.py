"""Fixtures that drive the real command."""

import csv
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

os.environ["CLUSTERCTL_DEBUG"] = "1"  # so that an unforeseen error shows its traceback

COMMAND = [sys.executable, "-m", "clusterctl"]


@dataclass
class Run:
    """A finished process."""

    status: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def rows(self):
        """Standard output, read as CSV."""
        return list(csv.DictReader(io.StringIO(self.out, newline="")))

    @property
    def json(self):
        return json.loads(self.out)

    def column(self, name, kind=int):
        return np.array([kind(row[name]) for row in self.rows])


@pytest.fixture(scope="session")
def samples():
    """The sample_data folder."""
    return Path(__file__).parent.parent / "sample_data"


@pytest.fixture(scope="session")
def command():
    """The words that start clusterctl, for tests that need the process itself."""
    return COMMAND


@pytest.fixture(scope="session")
def cli_in():
    """`cli_in(folder)` is `cli` for fixtures that outlive one test."""

    def runner(folder):
        def run(*arguments, stdin=b"", status=0, env=None):
            done = subprocess.run(
                [*COMMAND, *map(str, arguments)],
                input=stdin.encode() if isinstance(stdin, str) else stdin,
                capture_output=True,
                cwd=folder,
                env=env,
                timeout=600,
            )
            err = done.stderr.decode(errors="replace")
            assert "Traceback" not in err, err
            assert status is None or done.returncode == status, err
            return Run(done.returncode, done.stdout, err)

        return run

    return runner


@pytest.fixture
def cli(cli_in, tmp_path):
    """Run clusterctl in `tmp_path`, and check its exit status (0 unless given)."""
    return cli_in(tmp_path)


@pytest.fixture
def write_csv(tmp_path):
    """Write an n × d array to a CSV file in `tmp_path`, under these names or x0, x1, ..."""

    def write(rows, names=None, file="data.csv"):
        rows = np.asarray(rows).reshape(len(rows), -1)
        with (tmp_path / file).open("w", newline="") as stream:
            writer = csv.writer(stream, lineterminator="\n")
            writer.writerow(names or [f"x{i}" for i in range(rows.shape[1])])
            writer.writerows(rows.tolist())
        return tmp_path / file

    return write
