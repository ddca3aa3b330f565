"""--memory-limit: the same answer from disk, within the limit, and nothing left behind."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from clusterctl.core.blocks import _drawn
from clusterctl.features.dataset import read_dataset
from clusterctl.files.read.tables import open_table
from clusterctl.files.store import spill
from clusterctl.files.store.budget import LEAST, Budget
from clusterctl.files.store.spill import SpillList
from clusterctl.files.write.rows import write_labelled
from clusterctl.settings.features import Choosing
from clusterctl.settings.reading import Reading
from clusterctl.settings.writing import Labelling

# At the least limit that is accepted, no row stays in memory.
ON_DISK = "--memory-limit", LEAST

PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def test_a_shelf_gives_back_what_it_was_given():
    rng, kept = np.random.default_rng(0), SpillList(1000)
    values = [{"a": np.asfortranarray(rng.random((n, 3))), "n": n} for n in (5, 0, 70, 1, 999, 0)]
    for value in values:
        kept.append(value, value["a"].nbytes)
    assert 0 < kept.held <= 1000 < kept.spilled
    np.testing.assert_equal(list(kept), values)
    for found in kept.each(lambda value: value["a"].flags, consume=True):
        assert found.f_contiguous and found.aligned and found.writeable
    assert not len(kept)


def test_a_large_sample_is_even_and_has_no_row_twice():
    positions = _drawn(30_000_001, 1_000_000, np.random.default_rng(0))
    assert len(positions) == 1_000_000
    assert (np.diff(positions) > 0).all()
    assert np.histogram(positions, 10, (0, 30_000_000))[0] == pytest.approx(100_000, rel=0.02)


@pytest.mark.parametrize("fit", [["fit-gmm"], ["kmeans"], ["kmeans", "--missing", "mean"]])
def test_disk_gives_the_bytes_of_memory(cli, data, tmp_path, fit):
    words = *fit, "-k", 3, "-w", "w"
    expected = cli(*words, data / "data.csv", "-m", "memory.json").raw
    piped = cli(*words, *ON_DISK, "-m", "disk.json", stdin=(data / "data.csv").read_bytes())
    assert piped.raw == expected
    assert (tmp_path / "disk.json").read_bytes() == (tmp_path / "memory.json").read_bytes()


def test_a_table_larger_than_the_limit_is_fitted_within_it(cli, command, tmp_path):
    count, limit = 5_000_000, 350 << 20
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.integers(0, 9, count, np.int8) for at in range(10)}
    columns["x0"][-count // 100 :] += 60  # the last hundredth is a cluster of its own
    parquet.write_table(pa.table(columns), tmp_path / "big.parquet")
    parquet.write_table(pa.table(columns)[::200], tmp_path / "small.parquet")
    words = ["kmeans", "-k", "2", "-o", "out.parquet", "--memory-limit", str(limit)]
    cli(*words, "small.parquet")  # the compiler's memory is not what is being measured
    measured = [sys.executable, "-c", PEAK, *command, *words, "big.parquet"]
    peak = int(subprocess.check_output(measured, cwd=tmp_path))
    assert peak * (1 if sys.platform == "darwin" else 1024) < limit < count * 10 * 8
    labels = parquet.read_table(tmp_path / "out.parquet", columns=["cluster"])["cluster"]
    assert np.array_equal(labels, columns["x0"] > 50)


def test_a_wide_file_is_read_in_bands_of_columns(tmp_path):
    rows = np.random.default_rng(0).random((50_000, 100))
    columns = pa.table({f"x{at}": column for at, column in enumerate(rows.T)})
    parquet.write_table(columns, tmp_path / "wide.parquet", row_group_size=30_000)
    with open_table(Reading(data=str(tmp_path)), budget=Budget.of(LEAST, 1)) as table:
        dataset = read_dataset(table, Choosing())
        assert np.array_equal(dataset.blocks.gather().rows, rows)
        labelling = Labelling(output=str(tmp_path / "out.parquet"), keep=("x99",))
        write_labelled(table, dataset, lambda rows: {"": rows[:, 99]}, labelling)
    written = parquet.read_table(tmp_path / "out.parquet")
    assert written["cluster"].equals(written["x99"])


def test_a_full_disk_is_explained_and_leaves_nothing(command, data, tmp_path):
    done = subprocess.run(
        [*command, "kmeans", data / "data.csv", *map(str, ON_DISK), "-o", "out.csv"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "Set TMPDIR to a folder with room" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_limit_too_small_for_the_program_is_refused(cli, data):
    run = cli("kmeans", data / "data.csv", "--memory-limit", "50M", status=2)
    assert f"--memory-limit {LEAST >> 20}M or more" in run.err


@pytest.mark.parametrize(
    "words",
    [
        ["dbscan"],
        ["hdbscan"],
        ["dendrogram", "-k", 2],
        ["lvq", "--class-column", "cluster"],
        ["evaluate"],
        ["profile"],
    ],
)
def test_a_method_that_holds_every_row_says_what_it_needs(cli, tmp_path, words):
    rng = np.random.default_rng(0)
    columns = {name: rng.integers(0, 9, 600_000, np.int8) for name in [*"abcdefgh", "cluster"]}
    parquet.write_table(pa.table(columns), tmp_path / "data.parquet")
    name = [] if words[0] in ("evaluate", "profile") else ["--name", "new"]
    run = cli(*words, *name, "data.parquet", *ON_DISK, status=1)
    assert "holding all 600,000 rows of data.parquet needs about" in run.err


def open_files():
    return len(list(Path("/dev/fd").iterdir()))


def test_a_consumed_shelf_gives_its_files_back_as_it_goes(monkeypatch):
    monkeypatch.setattr(spill, "FILE_BYTES", 1000)
    before, kept = open_files(), SpillList(0)
    for number in range(2000):
        kept.append(np.full(200, number), 1600)
    files = [open_files() - before for _ in kept.each(len, consume=True)]
    assert 100 > files[0] > files[1000] > files[-1]
