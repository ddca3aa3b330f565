"""The process as a shell and cron see it."""

import os
import pty
import resource
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

from clusterctl.cli.command import command_names, load_command
from clusterctl.cli.screen import COMPILING

HOSTILE = ["[bold]x[/bold] $a$", "\x1b[31m名前"]


@pytest.fixture(scope="module")
def model(cli_in, samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    cli_in(folder)("kmeans", "-k", 2, samples / "two_gaussians.csv", "-m", "m.json")
    return folder / "m.json"


def as_in_a_terminal():
    """A background job ignores the keyboard's signals, and a core file would be litter."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def on_terminal(command, *arguments):
    """The exit status, and all that the terminal showed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    process = subprocess.Popen([*command, *map(str, arguments)], env=env, **streams)
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 65536):
            shown += chunk
    except OSError:  # how Linux says that the terminal closed
        pass
    os.close(ours)
    return process.wait(), shown.decode()


@pytest.mark.parametrize("name", command_names())
def test_every_help_has_an_example(cli, name):
    assert f"clusterctl {name}" in cli(name, "--help").out.partition("Examples:")[2]
    flags = [parameter.field.name for parameter in load_command(name).parameters]
    assert len(flags) == len(set(flags))


def test_help_loads_neither_numpy_nor_numba():
    words = [sys.executable, "-X", "importtime", "-m", "clusterctl", "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "pyarrow", "matplotlib"}
    assert all(name in done.stdout for name in command_names())


def test_the_shared_shape_of_commands_loads_no_numba():
    code = "import sys, clusterctl.cli.running; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_version_and_completion(cli):
    assert cli("--version").out.startswith("clusterctl 0.")
    typed = {"COMP_WORDS": "clusterctl kmeans --scale ro", "COMP_CWORD": "3"}
    assert cli(env=os.environ | typed | {"_CLUSTERCTL_COMPLETE": "complete_bash"}).out == "robust\n"


@pytest.mark.parametrize(
    "wrong",
    [
        ["-k", "0"],
        ["-k", "5..2"],
        ["-k", "many"],
        ["--tol", "nan"],
        ["--threads", "0"],
        ["--seed", "-1"],
        ["--scale", "big"],
        ["--memory-limit", "lots"],
        ["--plot", "p.bmp"],
        ["--eps", "1"],
    ],
    ids=" ".join,
)
def test_a_wrong_option_is_named_with_status_2(cli, wrong):
    assert wrong[0] in cli("kmeans", "absent.csv", *wrong, status=2).err


@pytest.mark.parametrize(
    "outputs",
    [["-m", "data.csv"], ["--summary", "./data.csv"], ["-m", "same.csv", "-o", "same.csv"]],
    ids=" ".join,
)
def test_no_output_destroys_the_input_or_another_output(cli, write_csv, outputs):
    path = write_csv([[0, 1.5], [5, 2.5], [3, 0.5]])
    before = path.read_bytes()
    assert "would overwrite" in cli("kmeans", "-k", 2, path, *outputs, status=2).err
    assert path.read_bytes() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGQUIT, signal.SIGKILL])
def test_a_signal_in_mid_write_leaves_the_earlier_output(command, model, tmp_path, number):
    (output := tmp_path / "out.csv").write_text("earlier")
    process = subprocess.Popen(
        [*command, "predict", model, "-q", "-o", output],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=as_in_a_terminal,
    )
    process.stdin.write(b"x,y\n")
    while not any(path.stat().st_size > 1000 for path in tmp_path.iterdir()):
        process.stdin.write(b"1.5,2.5\n" * 100_000)
    process.send_signal(number)
    assert process.wait(timeout=30) == -number
    assert (process.stderr.read(), output.read_text()) == (b"", "earlier")
    assert number == signal.SIGKILL or list(tmp_path.iterdir()) == [output]


def test_a_signal_ends_a_long_fit(command, write_csv):
    path = write_csv(np.random.default_rng(0).random((20_000, 8)))
    endless = ["-k", "200", "--n-init", "1000", "--tol", "0", "-q"]
    process = subprocess.Popen([*command, "fit-gmm", path, *endless], stderr=subprocess.PIPE)
    time.sleep(2)
    process.terminate()
    assert (process.wait(timeout=30), process.stderr.read()) == (-signal.SIGTERM, b"")


def test_a_closed_pipe_ends_it_quietly(command, model, write_csv):
    path = write_csv(np.random.default_rng(0).random((50_000, 2)), ["x", "y"])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    env = os.environ | {"PYTHONUNBUFFERED": "1"}  # in which a short write could pass for success
    process = subprocess.Popen([*command, "predict", model, path, "-q"], env=env, **pipes)
    assert process.stdout.readline() == b"x,y,cluster\n"
    process.stdout.close()
    assert (process.wait(timeout=60), process.stderr.read()) == (-signal.SIGPIPE, b"")


def test_an_unforeseen_error_is_one_line_unless_more_is_asked_for(command, model, tmp_path):
    (tmp_path / "msgspec.py").write_text("raise KeyError('odd')")
    env = os.environ | {"PYTHONPATH": str(tmp_path), "CLUSTERCTL_DEBUG": ""}
    run = partial(subprocess.run, [*command, "inspect", model], capture_output=True, text=True)
    brief, full = run(env=env), run(env=env | {"CLUSTERCTL_DEBUG": "1"})
    assert (brief.returncode, brief.stderr.count("\n")) == (1, 1)
    assert "KeyError: 'odd'" in brief.stderr
    assert "msgspec.py" in full.stderr


def test_a_terminal_gets_progress_the_first_rows_and_how_to_get_all(command, samples):
    status, shown = on_terminal(command, "kmeans", "-k", 3, samples / "three_gaussians.csv")
    assert status == 0
    assert "━" in shown
    assert "-o FILE" in shown
    assert "12,000" in shown
    assert shown.count("\n") < 80


def test_no_data_on_a_terminal_is_a_usage_error(command):
    assert on_terminal(command, "kmeans")[0] == 2


def test_names_stay_text_in_an_ascii_locale_and_with_colour_forced(cli, write_csv):
    path = write_csv(np.random.default_rng(0).random((50, 2)), HOSTILE)
    plain = cli("kmeans", "-k", 2, path, "-m", "m.json")
    assert "[bold]x[/bold] $a$, \\x1b[31m名前" in plain.err
    odd = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    odd = os.environ | odd | {"FORCE_COLOR": "1", "COLUMNS": "20"}
    forced = cli("kmeans", "-k", 2, path, env=odd)
    assert forced.raw == plain.raw
    assert "\x1b" not in plain.err + forced.err
    for form in ([], ["--json"]):
        assert cli("inspect", "m.json", *form, env=odd).raw == cli("inspect", "m.json", *form).raw


def test_a_first_run_says_that_it_is_compiling_and_gives_the_bytes_of_later_runs(
    cli, samples, tmp_path
):
    cold = os.environ | {"CLUSTERCTL_CACHE_DIR": str(tmp_path / "cache")}
    fit = ["fit-gmm", "-k", 3, "--proba", samples / "three_gaussians.csv"]
    first, second = cli(*fit, env=cold), cli(*fit, env=cold)
    assert (first.err.count(COMPILING), second.err.count(COMPILING)) == (1, 0)
    assert first.raw == second.raw
