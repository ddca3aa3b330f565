"""Pipes, devices and full disks, through the real command."""

import gzip
import io
import os
import resource
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyarrow import csv, parquet


@pytest.fixture(scope="module")
def night(tmp_path_factory, cli_in, samples):
    """A folder with one table as CSV, gzip and Parquet, a model of it, and the labels."""
    folder, text = tmp_path_factory.mktemp("night"), (samples / "two_gaussians.csv").read_bytes()
    (folder / "t.csv").write_bytes(text)
    (folder / "t.csv.gz").write_bytes(gzip.compress(text))
    parquet.write_table(csv.read_csv(io.BytesIO(text)), folder / "t.parquet")
    cli_in(folder)("kmeans", "-k", 2, "t.csv", "-m", "m.json", "--labels-only", "-o", "labels")
    return folder


@pytest.fixture
def shell(night, command):
    """Run a line of bash there, in which `ctl` is the command."""

    def run(line, **details):
        script = f'set -o pipefail; ctl() {{ {shlex.join(command)} "$@"; }}; {line}'
        return subprocess.run(
            ["bash", "-c", script], cwd=night, capture_output=True, timeout=120, **details
        )

    return run


@pytest.mark.parametrize(
    "line",
    [
        "cat t.csv | ctl kmeans -k 2",
        "cat t.parquet | ctl kmeans -k 2 -",
        "ctl kmeans -k 2 <(cat t.csv.gz)",
        "cat t.csv | ctl predict m.json",
        "ctl predict m.json <(cat t.parquet)",
        "mkfifo in; cat t.csv > in & ctl kmeans -k 2 in",
        "mkfifo out; cat out & ctl predict m.json t.csv -o out",
    ],
)
def test_a_pipe_gives_the_labels_of_the_file(night, shell, line):
    done = shell(f"{line} --labels-only -q")
    assert (done.stderr, done.stdout) == (b"", (night / "labels").read_bytes())


@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&- >&- 2>&-", "2>/dev/full"])
def test_a_closed_stream_does_not_cost_the_output(night, shell, closing):
    done = shell(f"rm -f shut; ctl kmeans -k 2 t.csv --labels-only -o shut {closing}")
    assert (done.returncode, done.stdout) == (0, b"")
    assert (night / "shut").read_bytes() == (night / "labels").read_bytes()


@pytest.mark.parametrize("words", ["predict m.json t.csv", "inspect m.json", "--version"])
def test_results_for_a_closed_output_are_an_error(shell, words):
    done = shell(f"ctl {words} >&-")
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"standard output" in done.stderr


def test_parquet_goes_through_a_pipe(night, shell):
    done = shell("ctl predict m.json t.csv --to parquet | cat")
    labels = parquet.read_table(io.BytesIO(done.stdout))["cluster"].to_pylist()
    assert labels == [int(line) for line in (night / "labels").read_text().split()[1:]]


def test_a_device_is_written_and_not_replaced(shell):
    assert shell("ctl predict m.json t.csv -o /dev/null && test -c /dev/null").returncode == 0


@pytest.mark.parametrize("name", ["full.csv", "full.parquet"])
def test_a_full_disk_leaves_the_earlier_output(night, shell, name):
    (night / name).write_text("earlier")
    before = set(night.iterdir())
    done = shell(
        f"ctl predict m.json t.csv -o {name}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert f"cannot write {name}".encode() in done.stderr
    assert ((night / name).read_text(), set(night.iterdir())) == ("earlier", before)


READ_AND_EXIT = """
import os, sys
from clusterctl.cli.main import _start_quickly
_start_quickly()
from clusterctl.features import dataset
from clusterctl.files.read import parquet
from clusterctl.files.read import tables
from clusterctl.settings.features import Choosing
from clusterctl.settings.reading import Reading
for _ in range(25):
    if (child := os.fork()) == 0:
        with tables.open_table(Reading(data=sys.argv[1])) as table:
            assert dataset.read_dataset(table, Choosing()).rows
        assert not {"pandas", "pyarrow.compute"} & sys.modules.keys()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
"""


def test_fifty_quick_runs_all_exit_without_slow_imports(night):
    def run(name):
        arguments = [sys.executable, "-c", READ_AND_EXIT, night / name]
        return subprocess.run(arguments, timeout=120).returncode

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, ["t.csv.gz", "t.parquet"])) == [0, 0]


def test_a_picture_leaves_nothing_behind_when_home_cannot_be_written(cli, samples, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    env = kept | {"HOME": str(samples / "moons.csv"), "TMPDIR": str(scratch), "MPLCONFIGDIR": ""}
    cli("profile", samples / "moons.csv", "--cluster-column", "truth", "--plot", "p.png", env=env)
    assert not list(scratch.iterdir())
