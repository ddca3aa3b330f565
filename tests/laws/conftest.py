"""The laws run many commands, so they run them in this process."""

from contextlib import chdir

import pytest

from clusterctl.cli.app import build_app
from clusterctl.cli.screen import screen


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in `tmp_path`, the current folder. A refusal is an exception."""

    def run(name, *words):
        build_app([name])([name, *map(str, words)], standalone_mode=False)

    monkeypatch.setattr(screen, "quiet", False)  # so that it is put back
    with chdir(tmp_path):
        yield run
