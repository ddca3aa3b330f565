import json

import numpy as np
import pytest

from clusterctl.core.lvq import fit_lvq
from clusterctl.core.lvq.training import Examples, train
from clusterctl.core.progress import silent
from clusterctl.errors import FitError
from clusterctl.settings.methods.lvq import LvqSettings

VARIANTS = ["lvq1", "glvq"]


def one_step(row, owner, points, variant):
    points, settings = np.array(points, dtype=float), LvqSettings(variant=variant)
    example = Examples(np.array([row], dtype=float), np.array([owner]), np.ones(1))
    train(example, points, np.arange(len(points)), settings, 1, silent)
    return points


def two_classes():
    """A tight class beside a wide one: the border is not halfway between the means."""
    classes = np.arange(600)[:, None] % 2
    return np.random.default_rng(0).normal(3 * classes, 0.2 + 2 * classes, (600, 2)), classes[:, 0]


@pytest.mark.parametrize(("owner", "moved"), [(0, [0.1, 0.2]), (1, [-0.1, -0.2])])
def test_lvq1_moves_only_the_nearest_prototype(owner, moved):
    after = one_step([1, 2], owner, [[0, 0], [9, 9]], "lvq1")
    assert after == pytest.approx(np.array([moved, [9, 9]]))


def test_glvq_descends_the_gradient_of_its_loss():
    row, points = np.array([1.0, 2]), np.array([[0.0, 0], [2, 3.5]])

    def loss(points):
        right, wrong = np.square(points - row).sum(axis=1)
        return 1 / (1 + np.exp(-4 * (right - wrong) / (right + wrong)))

    nudges = 1e-6 * np.eye(4).reshape(4, 2, 2)
    gradient = [(loss(points + each) - loss(points - each)) / 2e-6 for each in nudges]
    step = (one_step(row, 0, points, "glvq") - points).ravel()
    assert step == pytest.approx(-0.1 * np.square(points - row).sum() / 4 * np.array(gradient))


def test_glvq_beats_the_class_means():
    rows, classes = two_classes()
    before = fit_lvq(rows, classes, LvqSettings(prototypes=1, epochs=0))
    after = fit_lvq(rows, classes, LvqSettings(prototypes=1))
    assert after.accuracy > before.accuracy
    assert after.accuracy == np.mean(np.array(after.model.classify(rows)) == classes.astype(str))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("factor", [2.0**-30, 2.0**30])
def test_training_does_not_depend_on_units(variant, factor):
    (rows, classes), settings = two_classes(), LvqSettings(variant=variant)
    scaled = fit_lvq(rows * factor, classes, settings).model.centers / factor
    assert scaled == pytest.approx(fit_lvq(rows, classes, settings).model.centers)


@pytest.mark.parametrize("variant", VARIANTS)
def test_prototypes_stay_near_the_rows_when_classes_are_random(variant):
    rng = np.random.default_rng(0)
    rows, classes = rng.normal(size=(3000, 2)), rng.choice(3, 3000, p=[0.9, 0.08, 0.02])
    fit = fit_lvq(rows, classes, LvqSettings(variant=variant))
    assert np.abs(fit.model.centers).max() < 20 and fit.accuracy > 0.85


def test_a_heavier_class_takes_the_disputed_ground():
    rows, classes = np.random.default_rng(0).normal(size=(400, 1)), np.arange(400) % 2
    rows, settings = rows + classes[:, None], LvqSettings(prototypes=1)
    for heavy in (0, 1):
        fit = fit_lvq(rows, classes, settings, weights=1 + 4 * (classes == heavy))
        assert fit.model.classify([0.5]) == [str(heavy)]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_tiny_class_gets_finite_prototypes_and_is_named(variant):
    rows = [0, 1, 2, 3, 4, 4, 9, 9]
    classes = ["many"] * 5 + ["single", "twin a", "twin b"]
    fit = fit_lvq(rows, classes, LvqSettings(variant=variant))
    assert np.isfinite(fit.model.centers).all()
    assert sorted(fit.model.classes) == ["many"] * 3 + ["single", "twin a", "twin b"]
    assert "'single'" in fit.warnings[0] and "twin" in fit.warnings[1]


def test_one_class_or_thousands_are_refused():
    with pytest.raises(FitError, match="2 or more classes"):
        fit_lvq([1, 2], ["a", "a"], LvqSettings())
    with pytest.raises(FitError, match="4,000 classes"):
        fit_lvq(np.arange(4000), np.arange(4000), LvqSettings())


def test_predict_gives_the_prototype_and_class_of_the_fit(cli, samples, tmp_path):
    penguins = samples / "penguins.csv"
    outputs = "-m", "m.json", "--summary", "s.json", "--plot", "p.svg"
    fitted = cli("lvq", penguins, "--class-column", "species", "-x", "year", *outputs)
    assert cli("predict", "m.json", penguins).out == fitted.out
    right = [row["cluster_class"] == row["species"] for row in fitted.rows if row["cluster"]]
    accuracy = json.loads((tmp_path / "s.json").read_text())["fit"]["accuracy"]
    assert accuracy == np.mean(right) > 0.97 and f"accuracy {accuracy:.1%}" in fitted.err
    assert "<svg" in (tmp_path / "p.svg").read_text()
    assert cli("lvq", penguins, "--align-to", "m.json", "--epochs", 0).out == fitted.out


def test_rows_without_a_class_are_labelled_but_not_learnt_from(cli):
    table = "x,kind\n0.5,007\n1.5,007\n8.5,NA\n9.5,NA\n99.5,\n"
    run = cli("lvq", "--class-column", "kind", "--prototypes", 1, stdin=table)
    assert run.column("cluster_class", str).tolist() == ["007", "007", "NA", "NA", "NA"]
    assert "1 row with no class" in run.err


def test_the_class_column_is_required(cli):
    assert "--class-column" in cli("lvq", stdin="x\n1\n", status=2).err
