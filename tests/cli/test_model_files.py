import json
from functools import reduce
from operator import getitem
from pathlib import Path
from random import Random

import numpy as np
import pytest

from clusterctl import load_model
from clusterctl.cli.command import load_command
from clusterctl.errors import DataError

RELEASED = Path(__file__).parent / "models"  # as first written in each format version
KINDS_OF_VERSION_1 = ["gmm", "kmeans", "lvq", "dbscan", "hdbscan"]
ODD_VALUES = [None, "x", -1, 0, 10**30, 1e308, [], [[]], [1], [[1, 2], [3]], {}, True]


def places(value, path=()):
    """The path of every value in a document; of a list, the first item stands for all."""
    inner = value.items() if isinstance(value, dict) else ()
    for key, item in enumerate(value[:1]) if isinstance(value, list) else inner:
        yield (*path, key)
        yield from places(item, (*path, key))


@pytest.mark.parametrize("kind", KINDS_OF_VERSION_1)
def test_a_model_of_format_1_still_gives_its_labels(samples, kind):
    rows = np.loadtxt(samples / "two_gaussians_new.csv", delimiter=",", skiprows=1)
    expected = json.loads((RELEASED / "v1-labels.json").read_text())[kind]
    assert load_model(RELEASED / f"v1-{kind}.json").parameters.predict(rows).tolist() == expected


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", KINDS_OF_VERSION_1)
def test_any_one_wrong_value_is_refused_or_harmless(samples, tmp_path, kind):
    text, path = (RELEASED / f"v1-{kind}.json").read_text(), tmp_path / "m.json"
    typed = {"model": str(path), "data": str(samples / "two_gaussians_new.csv")}
    refused, random = 0, Random(0)
    for *parents, key in places(json.loads(text)):
        for odd in random.sample(ODD_VALUES, 4):
            document = json.loads(text)
            reduce(getitem, parents, document)[key] = odd
            path.write_text(json.dumps(document))
            try:
                load_model(path)
                for name in ("predict", "inspect", "proba", "score"):
                    load_command(name).run(typed | {"output": str(tmp_path / "out.csv")})
            except DataError:
                refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"means"', '"middles"'), "damaged"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 3'), "newer"),
        (lambda text: text.replace('"gmm"', '"forest"'), "unknown kind"),
        (lambda text: '{"weights": [1]}', "not a clusterctl model"),
        (lambda text: "x,y\n1,2\n", "not a clusterctl model"),
        (lambda text: "[" * 100_000, "not a clusterctl model"),
        (lambda text: "", "not a clusterctl model"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_named_as_such(cli, tmp_path, change, message):
    (tmp_path / "m.json").write_text(change((RELEASED / "v1-gmm.json").read_text()))
    assert message in cli("predict", "m.json", stdin="x,y\n1,2\n", status=1).err


@pytest.mark.parametrize(("name", "kind"), [("proba", "kmeans"), ("score", "dbscan")])
def test_a_model_says_what_it_cannot_give(cli, name, kind):
    run = cli(name, RELEASED / f"v1-{kind}.json", stdin="x,y\n1,2\n", status=1)
    assert f"a {kind} model gives no" in run.err


def test_a_model_remembers_how_its_numbers_were_written(cli):
    rows = "".join(f"{size}.{n}00;{n},5\n" for size in (1, 5) for n in range(9))
    cli("kmeans", "-k", 2, "--scale", "none", "-m", "m.json", stdin=f"a;b\n{rows}")
    assert cli("predict", "m.json", stdin="a\tb\n5.100\t8\n").out.endswith("5.100\t8\t1\n")


def test_a_recorded_setting_of_the_wrong_type_is_one_line(samples, cli, tmp_path):
    document = json.loads((RELEASED / "v1-kmeans.json").read_text())
    document["settings"]["max_iter"] = "300"
    (tmp_path / "m.json").write_text(json.dumps(document))
    run = cli("kmeans", samples / "two_gaussians.csv", "--align-to", "m.json", status=2)
    assert run.err == "error: --max-iter cannot be '300'\n"


def test_numbers_that_a_float_cannot_tell_apart_are_a_warning(cli):
    rows = "".join(f"{17 * 10**17 + 100 * n},{n % 7}\n" for n in range(30))
    assert "more digits" in cli("kmeans", "-k", 2, "-q", stdin=f"t,x\n{rows}").err
