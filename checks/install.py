"""An install works away from the checkout, with an empty home: python checks/install.py PACKAGE.

PACKAGE is a wheel or a git+file URL. Under root, the commands run as nobody, with an interpreter
that nobody can reach.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
NOBODY = 65534


def main(package, folder):
    home, environment, as_root = folder / "home", folder / "venv", os.getuid() == 0
    folder.chmod(0o755)
    home.mkdir()
    python = ["--python", "/usr/bin/python3" if as_root else sys.executable]
    subprocess.run(["uv", "venv", "-q", *python, environment], check=True)
    install = ["uv", "pip", "install", "-q", "--python", environment]
    subprocess.run([*install, "-c", ROOT / "requirements.lock", package], check=True)
    shutil.copy(ROOT / "sample_data/three_gaussians.csv", folder / "data.csv")
    if as_root:
        os.chown(home, NOBODY, NOBODY)

    def clusterctl(*words):
        return subprocess.check_output(
            [environment / "bin/clusterctl", *words, folder / "data.csv", "-q"],
            cwd=home,
            env={"HOME": str(home)},
            user=NOBODY if as_root else None,
            text=True,
        )

    assert clusterctl("select-k", "--print-k") == "3\n"
    clusterctl("profile", "--cluster-column", "truth", "-o", "page.html")
    assert "<html" in (home / "page.html").read_text()
    assert (environment / "share/man/man1/clusterctl-select-k.1").exists()
    print(f"{package}: select-k, the report page and the man pages work")


with tempfile.TemporaryDirectory() as scratch:
    main(sys.argv[1], Path(scratch))
