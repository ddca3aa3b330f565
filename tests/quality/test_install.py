"""The wheel works away from the checkout, with an empty home.

Under root, the commands run as nobody, with an interpreter that nobody can reach.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NOBODY = 65534
AS_ROOT = os.getuid() == 0


@pytest.fixture
def folder():
    """Unlike `tmp_path`, a folder that other users may enter."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        yield Path(scratch)


def install_wheel(environment, dist):
    def uv(*words):
        subprocess.run(["uv", "-q", *words], cwd=ROOT, check=True)

    uv("build", "--wheel", "--out-dir", dist)
    uv("venv", "--python", "/usr/bin/python3" if AS_ROOT else sys.executable, environment)
    uv("pip", "install", "--python", environment, "-c", "requirements.lock", *dist.glob("*.whl"))


def test_installed_wheel_fits_reports_and_has_man_pages(folder, samples):
    home, environment = folder / "home", folder / "venv"
    install_wheel(environment, folder / "dist")
    shutil.copy(samples / "three_gaussians.csv", folder / "data.csv")
    home.mkdir()
    if AS_ROOT:
        os.chown(home, NOBODY, NOBODY)

    def clusterctl(*words):
        return subprocess.check_output(
            [environment / "bin/clusterctl", *words, folder / "data.csv", "-q"],
            cwd=home,
            env={"HOME": str(home)},
            user=NOBODY if AS_ROOT else None,
            text=True,
        )

    assert clusterctl("select-k", "--print-k") == "3\n"
    clusterctl("profile", "--cluster-column", "truth", "-o", "page.html")
    assert "<html" in (home / "page.html").read_text()
    assert (environment / "share/man/man1/clusterctl-select-k.1").exists()
