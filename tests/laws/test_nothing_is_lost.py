"""Nothing that a command reads is overwritten, and a failure leaves the earlier output whole.

The same law for S3 is in tests/scale/test_store.py.
"""

import errno
import os
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from clusterctl.cli.command import load_command
from clusterctl.errors import ClusterctlError
from clusterctl.settings.options import flag
from tests.laws.tables import FEATURES, FITS, OUTPUTS, load, saved

LINES = [
    *([name, "DATA", *FEATURES, *words] for name, words in FITS.items()),
    *([name, "MODEL", "DATA"] for name in ("predict", "proba", "score", "impute")),
    ["kmeans", "DATA", *FEATURES, "-k", 2, "--labels-only"],
    ["kmeans", "DATA", *FEATURES, "-k", 2, "--keep", "x"],
    ["dendrogram", "DATA", *FEATURES],
    ["fit-gmm", "DATA", *FEATURES, "--init", "MODEL"],
    ["fit-gmm", "DATA", "--align-to", "MODEL"],
    ["select-k", "DATA", *FEATURES, "-k", "1..2"],
    ["evaluate", "DATA", "--cluster-column", "side", "--features-from", "MODEL"],
    ["profile", "DATA", "--cluster-column", "side"],
    ["compare", "DATA", "DATA", "--cluster-column", "side"],
    ["sample", "MODEL"],
    ["inspect", "MODEL"],
]


@contextmanager
def standard_input(path):
    """As after `< path` in a shell."""
    with path.open() as file, os.fdopen(os.dup(0)) as own, mock.patch("sys.stdin", file):
        os.dup2(file.fileno(), 0)
        try:
            yield
        finally:
            os.dup2(own.fileno(), 0)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(("seed", "line"), list(enumerate(LINES)), ids=str)
def test_no_output_destroys_an_input(run, seed, line):
    random = np.random.default_rng(seed)
    data, stored = saved(random, "csv")
    run("fit-gmm", data, *FEATURES, "-k", 2, "-m", "m.json", "-o", os.devnull)
    inputs, before = {"DATA": data, "MODEL": Path("m.json")}, contents()
    offers = load_command(line[0]).parameters
    outputs = [flag(each.field.name) for each in offers if each.option.metavar == "FILE"]
    assert outputs
    for output, victim in ((o, inputs[word]) for o in outputs for word in inputs if word in line):
        (link := Path(f"link{victim.suffix}")).symlink_to(victim)
        spelling = random.choice([victim, victim.absolute(), link, f"{data.parent}/../{victim}"])
        words = inputs | {"DATA": random.choice([data, data.parent, "-"])}
        with standard_input(data), suppress(ClusterctlError):
            run(*(words.get(word, word) for word in line), output, spelling)
        link.unlink()
        if victim.read_bytes() != before[victim] and victim == data:  # by its own labelled rows
            assert all(load(data).get(name) == stored[name] for name in stored.keys() - {*"xy"})
        elif victim.read_bytes() != before[victim]:  # by the fit that continues it
            assert output == "--save-model"
        victim.write_bytes(before[victim])


@pytest.mark.parametrize(("seed", "form"), list(enumerate(OUTPUTS)))
def test_a_failure_at_any_step_leaves_each_file_old_or_new(run, monkeypatch, seed, form):
    random = np.random.default_rng(seed)
    name = random.choice(["kmeans", "fit-gmm", "dbscan"])
    outputs = "-m", "m.json", "--summary", "s.json", "-o", f"out.{form}"
    (yesterday, _), (today, _) = saved(random, "csv"), saved(random, "parquet")
    run(name, today, *FEATURES, *FITS[name], *outputs)
    new = contents()
    run(name, yesterday, *FEATURES, *FITS[name], *outputs)
    old = contents()

    def failing(real, calls, step):
        def call(*arguments, **keywords):
            if next(calls) == step:
                raise OSError(errno.EIO, "injected")
            return real(*arguments, **keywords)

        return call

    for step in count():
        calls = count()
        with monkeypatch.context() as patch, suppress(ClusterctlError):
            for owner, function in [(Path, "open"), (os, "chmod"), (os, "fsync"), (os, "replace")]:
                patch.setattr(owner, function, failing(getattr(owner, function), calls, step))
            run(name, today, *FEATURES, *FITS[name], *outputs)
        found = contents()
        assert found.keys() == old.keys()
        assert all(found[path] in (old[path], new[path]) for path in old)
        if next(calls) <= step:
            break
    assert step > 12
    assert found == new
