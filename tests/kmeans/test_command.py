import json

import numpy as np
import pytest


def test_predict_repeats_the_fit_and_the_model_is_in_the_files_units(cli, samples, tmp_path):
    penguins = samples / "penguins.csv"
    fitted = cli("kmeans", penguins, "-x", "year", "-m", "m.json", "--plot", "clusters.png")
    assert "Chose k = 2" in fitted.err and "standardised" in fitted.err
    assert cli("predict", "m.json", penguins).out == fitted.out
    model = json.loads((tmp_path / "m.json").read_text())
    masses = [float(row["body_mass_g"]) for row in fitted.rows if row["cluster"] == "1"]
    assert model["parameters"]["centers"][1][3] == pytest.approx(np.mean(masses))
    distances = [row["cluster_distance"] for row in cli("score", "m.json", penguins).rows]
    assert sum(float(each or 0) ** 2 for each in distances) == pytest.approx(
        model["fit"]["inertia"]
    )
    assert (tmp_path / "clusters.png").read_bytes().startswith(b"\x89PNG")


def test_threads_change_no_byte_on_a_grid_of_tied_optima(cli, write_csv, tmp_path):
    data = write_csv(np.indices((200, 200)).reshape(2, -1).T / 2)
    runs = [cli("kmeans", data, "-k", 7, "--threads", n, "-m", f"{n}.json").raw for n in (1, 2)]
    assert runs[0] == runs[1]
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "2.json").read_bytes()


def test_a_table_of_centres_is_matched_by_name_unscaled_and_traced(cli, write_csv, tmp_path):
    data = write_csv([[0, 0], [1, 100], [0, 900], [1, 1000], [2, 1100]], ["a", "b"])
    write_csv([[0, 7, 0], [100, 7, 1]], ["b", "other", "a"], "start.csv")
    run = cli("kmeans", data, "-c", "a,b", "--init", "start.csv", "--trace", "steps.jsonl")
    steps = [json.loads(line) for line in (tmp_path / "steps.jsonl").read_text().splitlines()]
    assert [step["centers"] for step in steps] == [
        [[1, 100], [0, 0]],
        [[1, 775], [0, 0]],
        [[1, 1000], [0.5, 50]],
    ]
    assert run.column("cluster").tolist() == [1, 1, 0, 0, 0] and "not scaled" in run.err


def test_a_saved_model_can_start_or_be_continued(cli, samples):
    data = samples / "three_gaussians.csv"
    first = cli("kmeans", data, "-k", 3, "-m", "m.json")
    for flag in ("--init", "--align-to"):
        again = cli("kmeans", data, flag, "m.json")
        assert again.out == first.out and "iterations 1," in again.err
    assert set(cli("kmeans", data, "-k", 4, "--align-to", "m.json").column("cluster")) == {
        0,
        1,
        2,
        3,
    }


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["-k", 9], 1, "9 clusters from 4 rows"),
        (["--init", "best"], 2, "kmeans++"),
        (["--init", "data.csv", "-k", 2], 2, "4 centres"),
        (["-k", 2, "--plot", "p.png", "--plot-kind", "criterion"], 2, "range"),
    ],
)
def test_an_impossible_request_is_explained(cli, write_csv, arguments, status, message):
    assert message in cli("kmeans", write_csv([0.5, 1, 7, 9]), *arguments, status=status).err
