import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from clusterctl.cli.app import TASKS
from clusterctl.cli.command import command_names
from docs.generate import generated

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
METHODS = sorted((ROOT / "docs/methods").glob("*.md"))
RUNNERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_man_pages_reference_and_schema_are_current():
    files = generated()
    stale = [path.name for path, text in files.items() if path.read_text() != text]
    assert not stale, "run python docs/generate.py"
    assert len(list((ROOT / "man").iterdir())) == len(command_names()) + 1


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES + METHODS if any(examples(page, language) for language in RUNNERS)],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, samples, tmp_path):
    (tmp_path / "sample_data").symlink_to(samples)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, runner in RUNNERS.items():
        script = "\n".join(examples(page, language))
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run([*runner, script], cwd=tmp_path, env=env, **streams)
        assert done.returncode == 0, done.stderr
        assert not re.search("^(error: (?!drift)|Traceback)", done.stderr, re.MULTILINE), (
            done.stderr
        )


@pytest.mark.parametrize("page", PAGES + METHODS, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_help_lists_every_command_under_a_task():
    assert sorted(name for names in TASKS.values() for name in names) == sorted(command_names())


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
