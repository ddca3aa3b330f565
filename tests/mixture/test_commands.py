"""fit-gmm, select-k, sample and impute, through the real command."""

import json

import numpy as np
import pytest

from tests.mixture.groups import groups, with_gaps


def read(path):
    return json.loads(path.read_text())


def test_select_k_finds_the_groups_of_the_samples(cli, samples, tmp_path):
    report = cli("select-k", samples / "two_gaussians.csv", "--json", "-m", "m.json").json
    assert report["best"] == report["candidates"][0]
    assert (report["best"]["k"], report["best"]["bic"]) == (
        2,
        read(tmp_path / "m.json")["fit"]["bic"],
    )
    three = cli("select-k", samples / "three_gaussians.csv", "--print-k", "--plot", "bic.svg", "-q")
    assert (three.out, three.err) == ("3\n", "")
    assert "<svg" in (tmp_path / "bic.svg").read_text()


def test_select_k_compares_k_means_too(cli, write_csv, tmp_path):
    path = write_csv(groups([60, 50, 40])[0])
    best = cli("select-k", path, "--method=kmeans", "-k2..4", "--stability=2", "-mm.json").rows[0]
    assert (best["k"], float(best["stability"])) == ("3", 1)
    assert read(tmp_path / "m.json")["kind"] == "kmeans"


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_every_output_comes_from_the_saved_model(cli, write_csv, tmp_path, scale):
    path = write_csv(np.random.default_rng(0).normal(size=(300, 2)) * [1, 50])
    options = "-k4", "--n-init=5", "--covariance=VEV", "--scale", scale, "--proba"
    fitted = cli("fit-gmm", path, *options, "-m", "m.json")
    assert fitted.out == cli("proba", "m.json", path).out
    shares = np.array([fitted.column(f"cluster_p{j}", float) for j in range(4)])
    assert (shares.argmax(axis=0) == fitted.column("cluster")).all()
    scores = cli("score", "m.json", path).column("cluster_log_density", float)
    assert scores.sum() == pytest.approx(read(tmp_path / "m.json")["fit"]["log_likelihood"])


def test_fifteen_iterations_can_be_followed(cli, samples, tmp_path):
    options = "-k3", "--init=random", "--n-init=1", "--max-iter=15", "--tol=0", "--truth=truth"
    outputs = "--trace=t.jsonl", "--plot=steps.png", "--plot-kind=steps", "-mm.json"
    run = cli("fit-gmm", samples / "three_gaussians.csv", *options, *outputs)
    steps = [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]
    assert [step["iteration"] for step in steps] == list(range(16))
    assert steps[-1]["means"] == read(tmp_path / "m.json")["parameters"]["means"]
    assert steps[-1]["log_likelihood"] > steps[0]["log_likelihood"]
    assert steps[-1]["accuracy"] > steps[0]["accuracy"]
    assert "not converged after 15 iterations" in run.err
    assert (tmp_path / "steps.png").stat().st_size > 10_000


def test_a_saved_model_is_a_start(cli, write_csv, tmp_path):
    path = write_csv(groups([80, 50], apart=3)[0] * [1, 100])
    cli("fit-gmm", path, "-k2", "--covariance=diag", "-m", "old.json")
    cli("fit-gmm", path, "--init=old.json", "--scale=robust", "--max-iter=0", "-m", "new.json")
    old, new = (read(tmp_path / name)["parameters"] for name in ("old.json", "new.json"))
    assert np.array(new["covariances"]) == pytest.approx(np.array(old["covariances"]))
    assert "use -k 2" in cli("fit-gmm", path, "--init=old.json", "-k3", status=2).err


def test_impute_changes_only_the_gaps(cli, write_csv):
    rows, _ = groups([150, 100], 4)
    path = write_csv(np.where(np.isnan(gappy := with_gaps(rows, 0.1)), "", gappy.astype(str)))
    cli("fit-gmm", path, "-k2", "-m", "m.json")
    filled = cli("impute", "m.json", path)
    values = np.array([filled.column(f"x{i}", float) for i in range(4)]).T
    assert (values == rows)[~np.isnan(gappy)].all()
    assert np.median(np.abs(values - rows)[np.isnan(gappy)]) < 0.8


def test_sample_is_seeded_and_undoes_the_log(cli, write_csv):
    path = write_csv(np.expm1(np.random.default_rng(0).normal(8, 0.1, (200, 1))))
    cli("fit-gmm", path, "-k1", "--log=x0", "-m", "m.json")
    drawn = cli("sample", "m.json", "--rows=500", "--seed=4")
    assert drawn.out == cli("sample", "m.json", "--rows=500", "--seed=4").out
    assert np.median(drawn.column("x0", float)) == pytest.approx(np.expm1(8), rel=0.05)
    assert len(drawn.rows) == 500


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["fit-gmm", "--covariance=round"], "full, tied"),
        (["select-k", "--criterion=elbow"], "--method kmeans"),
        (["select-k", "--method=kmeans", "--criterion=bic"], "no likelihood"),
    ],
)
def test_wrong_options_name_the_remedy(cli, samples, arguments, said):
    assert said in cli(*arguments, samples / "two_gaussians.csv", status=2).err


def survey(tmp_path):
    """Two groups that differ in a number, a word and a flag, with a few gaps."""
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], [240, 160])
    words = np.where(rng.random(400) < 0.9, np.array(["web", "shop"])[truth], "phone")
    words[::40] = ""
    cells = zip(rng.normal(7 * truth).round(3), words, rng.integers(2, size=400), strict=True)
    path = tmp_path / "survey.csv"
    path.write_text("spend,channel,flag\n" + "".join(f"{x},{w},{f}\n" for x, w, f in cells))
    return path, truth


def test_categories_are_fitted_saved_filled_and_drawn(cli, tmp_path):
    path, truth = survey(tmp_path)
    fitted = cli("fit-gmm", path, "-k2", "--categorical=auto", "--scale=standard", "-mm.json")
    assert (fitted.column("cluster") == truth).all()
    assert len(read(tmp_path / "m.json")["parameters"]["level_shares"]) == 2  # the flag is one
    filled = [row["channel"] for row in cli("impute", "m.json", path).rows[::40]]
    assert filled == ["web"] * 6 + ["shop"] * 4
    drawn = cli("sample", "m.json", "--rows=300").rows
    assert {row["channel"] for row in drawn} == {"web", "shop", "phone"}


def test_noise_is_labelled_and_has_a_probability(cli, write_csv):
    far = np.random.default_rng(1).uniform(-200, 200, (10, 2))
    path = write_csv(np.vstack([groups([150, 100])[0], far]))
    chosen = cli("select-k", path, "--noise", "-k1..3", "--print-k", "-m", "m.json")
    assert chosen.out == "2\n"
    labelled = cli("proba", "m.json", path)
    assert np.flatnonzero(labelled.column("cluster") == -1).tolist() == list(range(250, 260))
    assert labelled.column("cluster_pnoise", float)[250:].min() > 0.99
