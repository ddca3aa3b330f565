"""The cache, in a copy of the package with one small kernel, and its callee in another file."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numba
import pytest

import clusterctl
from clusterctl.core.jit import cache, processor

CALLEE = """
import numpy as np
from clusterctl.core.jit import kernel
@kernel(inner=True)
def long(x):
    return np.full(3, x + 0.0)[1]
@kernel(inner=True)
def inner(x):
    return long(x) + {}
"""
CALLER = """
import logging, sys
from clusterctl.core.jit import kernel
from clusterctl.core.callee import inner
@kernel
def outer(x):
    return 2 * inner(x)
logging.getLogger("clusterctl").addHandler(logging.StreamHandler())
logging.getLogger("clusterctl").setLevel("INFO")
print(outer(1), outer(0.5))
"""


class Install:
    def __init__(self, root):
        self.root, self.core = root, root / "clusterctl/core"
        source = Path(clusterctl.__file__).parent
        shutil.copytree(source, root / "clusterctl", ignore=shutil.ignore_patterns("__pycache__"))
        (self.core / "caller.py").write_text(CALLER)
        (self.core / "callee.py").write_text(CALLEE.format(1))
        self.env = {"HOME": str(root / "home"), "TMPDIR": str(root), "PYTHONDONTWRITEBYTECODE": "1"}

    def start(self, first=""):
        words = [sys.executable, "-c", first + "import clusterctl.core.caller"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(words, cwd=self.root, env=self.env, text=True, **pipes)

    def run(self, first=""):
        """What was printed, and whether anything was compiled."""
        out, err = self.start(first).communicate()
        return out.strip(), "compiling" in err


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_cold_runs_at_once_agree_and_damage_or_an_upgrade_recompiles(install):
    racing = [install.start() for _ in range(2)]
    assert [each.communicate()[0] for each in racing] == ["4.0 3.0\n"] * 2
    assert install.run() == ("4.0 3.0", False)
    for entry in (install.core / "__pycache__/kernels").iterdir():
        os.truncate(entry, entry.stat().st_size // 2)
    assert install.run() == ("4.0 3.0", True)
    (install.core / "callee.py").write_text(CALLEE.format(2))
    assert install.run() == ("6.0 5.0", True)


def test_an_unwritable_install_and_home_still_cache_privately(install):
    for folder in (install.core / "__pycache__", install.root / "home"):
        folder.touch()  # a file in the way stops even root
    assert [install.run(), install.run()] == [("4.0 3.0", True), ("4.0 3.0", False)]
    assert not (install.root / f"clusterctl-{os.getuid()}").stat().st_mode & 0o022


def test_a_folder_that_others_can_write_is_neither_read_nor_written(install):
    folder = install.root / "cache"
    install.env["CLUSTERCTL_CACHE_DIR"] = str(folder)
    install.run()
    folder.chmod(0o775)
    before = {entry: entry.stat().st_mtime_ns for entry in folder.iterdir()}
    out, err = install.start().communicate()
    assert (out, err.count(f"chmod go-w {folder}")) == ("4.0 3.0\n", 1)
    assert before == {entry: entry.stat().st_mtime_ns for entry in folder.iterdir()} != {}


def test_unoptimised_code_is_not_served_to_later_runs(install):
    install.env["NUMBA_OPT"] = "0"
    assert [install.run(), install.run()] == [("4.0 3.0", True), ("4.0 3.0", False)]
    del install.env["NUMBA_OPT"]
    assert install.run() == ("4.0 3.0", True)


def test_a_whole_entry_that_cannot_be_loaded_is_compiled_again(install):
    install.run()
    broken = "import clusterctl.core.jit.cache as cache; cache._unpacked = None; "
    assert install.run(broken) == ("4.0 3.0", True)


def test_only_our_own_entries_that_have_gone_unused_are_deleted(install):
    install.run()
    folder, long_ago = install.core / "__pycache__/kernels", time.time() - 2 * cache.KEPT_SECONDS
    stale, foreign = folder / "clusterctl.core.gone-0", folder / "notes.txt"
    stale.touch()
    foreign.touch()
    for entry in folder.iterdir():
        os.utime(entry, (long_ago, long_ago))
    assert install.run() == ("4.0 3.0", False)
    used = set(folder.glob("*.outer-*"))
    (install.core / "callee.py").write_text(CALLEE.format(2))
    install.run()
    assert not stale.exists()
    assert used | {foreign} < set(folder.iterdir())


def test_a_warmed_level_is_preferred_to_a_faster_one_that_would_compile(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERCTL_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(processor, "levels", lambda: list(processor.LEVELS))
    monkeypatch.setattr(numba.config, "CPU_FEATURES", None)
    chosen = []
    for level in ("none", "x86-64-v3", "x86-64-v4"):
        (tmp_path / (cache.WARMED + level)).touch()
        monkeypatch.setattr(numba.config, "CPU_NAME", None)
        processor.choose_level()
        chosen.append(numba.config.CPU_NAME)
    assert chosen == ["x86-64-v4", "x86-64-v3", "x86-64-v4"]


def test_a_disabled_compiler_is_named(cli, samples):
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert "unset NUMBA_DISABLE_JIT" in cli("kmeans", samples / "moons.csv", env=env, status=2).err
