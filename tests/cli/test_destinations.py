"""No output replaces a file that the command reads, but for its own rows or a continued model."""

import shutil
import subprocess

import pytest


@pytest.fixture(scope="module")
def made(cli_in, samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    fit = ["kmeans", "-k", 2, samples / "two_gaussians.csv", "--name", "old"]
    cli_in(folder)(*fit, "-m", "m.json", "-o", "d.csv")
    (folder / "centres.csv").write_text("x,y\n0,0\n5,5\n")
    return folder


@pytest.fixture
def run(made, command, tmp_path):
    """Run with d.csv as standard input, and say which of the files changed."""
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    (tmp_path / "link.csv").symlink_to("d.csv")

    def changes(line):
        with (tmp_path / "d.csv").open() as data:
            done = subprocess.run(
                [*command, *line.split()], stdin=data, cwd=tmp_path, capture_output=True, text=True
            )
        files = sorted(made.iterdir())
        return done, [f.name for f in files if f.read_bytes() != (tmp_path / f.name).read_bytes()]

    return changes


@pytest.mark.parametrize(
    "line",
    [
        "select-k -o d.csv",
        "kmeans --labels-only -o link.csv",
        "kmeans --summary d.csv",
        "dendrogram -o d.csv",
        "evaluate --cluster-column cluster_old --features-from m.json -o m.json",
        "kmeans --init m.json --summary m.json",
        "kmeans --init centres.csv -o centres.csv",
        "kmeans --init centres.csv -m centres.csv",
        "kmeans --align-to m.json --trace m.json",
        "predict m.json --summary m.json",
    ],
)
def test_an_input_is_not_overwritten(run, line):
    done, changed = run(line)
    assert (done.returncode, changed) == (2, [])
    assert "would overwrite" in done.stderr


@pytest.mark.parametrize(
    ("line", "file"),
    [("predict m.json -o d.csv", "d.csv"), ("kmeans --init m.json -m m.json --seed 1", "m.json")],
)
def test_whole_rows_and_a_continued_model_may_replace_their_own(run, line, file):
    done, changed = run(line)
    assert (done.returncode, changed) == (0, [file])


@pytest.mark.parametrize("form", ["{}\nSource: a survey of shops\n", "Shops in May\n\n{}"])
def test_rows_do_not_replace_a_file_whose_title_or_footer_they_would_lose(run, tmp_path, form):
    (tmp_path / "d.csv").write_text(text := form.format("x,y\n1,2\n3,4\n5,7\n"))
    for line in ("predict m.json -o d.csv", "kmeans -k 2 d.csv -o d.csv"):
        assert "lose its title or footer" in run(line)[0].stderr
    assert (tmp_path / "d.csv").read_text() == text


def test_a_table_without_rows_does_not_pass_a_check_for_drift(made, cli, tmp_path):
    (tmp_path / "labels.csv").write_text("last night's")
    words = ["predict", made / "m.json", "-q", "-o", "labels.csv"]
    assert "no rows" in cli(*words, "--max-drift", 0.2, stdin="x,y\n", status=1).err
    assert (tmp_path / "labels.csv").read_text() == "last night's"
    assert cli(*words, stdin="x,y\n").err == "warning: standard input has no rows\n"
