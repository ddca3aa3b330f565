import numpy as np
import pytest
from sklearn import metrics

MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def test_a_pipeline_gives_scikit_learns_indices_on_the_models_features(cli, samples, tmp_path):
    options = "-k", 3, "-x", "year", "--scale", "minmax", "-m", "m.json"
    fitted = cli("kmeans", samples / "penguins.csv", *options)
    options = "--truth", "species", "--features-from", "m.json", "--plot", "s.png"
    report = cli("evaluate", *options, "--json", stdin=fitted.raw).json
    kept = [row for row in fitted.rows if row["cluster"]]
    rows = np.array([[float(row[name]) for name in MEASURES] for row in kept])
    rows /= np.ptp(rows, axis=0)
    labels, truth = ([row[name] for row in kept] for name in ("cluster", "species"))
    expected = {
        "silhouette": metrics.silhouette_score(rows, labels),
        "calinski_harabasz": metrics.calinski_harabasz_score(rows, labels),
        "davies_bouldin": metrics.davies_bouldin_score(rows, labels),
        "ari": metrics.adjusted_rand_score(truth, labels),
        "ami": metrics.adjusted_mutual_info_score(truth, labels),
    }
    assert {name: report[name] for name in expected} == pytest.approx(expected, abs=1e-9)
    assert (report["columns"], report["scale"], report["unlabelled"]) == (MEASURES, "minmax", 2)
    assert (
        report["confusion"]["counts"] == metrics.cluster.contingency_matrix(labels, truth).tolist()
    )
    assert (tmp_path / "s.png").read_bytes().startswith(b"\x89PNG")


def test_noise_and_unlabelled_rows_are_set_aside_and_counted(cli):
    table = "x,group,known\n0,b,p\n1,b,p\n10,a,q\n11,a,\n-50,-1,p\n60,-1,q\n5,,p\n"
    run = cli("evaluate", "--cluster-column", "group", "--truth", "known", stdin=table)
    report = {row["measure"]: row["value"] for row in run.rows}
    assert list(report)[:4] == ["columns", "log", "scale", "metric"]
    assert float(report["silhouette"]) == pytest.approx(0.89975, abs=1e-5)
    assert float(report["noise_share"]) == 2 / 6 and float(report["ari"]) == 1
    assert [report[name] for name in ("noise", "unlabelled", "without_truth")] == ["2", "1", "1"]


def test_an_undefined_index_is_null_with_its_reason(cli):
    report = cli("evaluate", "--json", stdin="x,cluster\n0.5,0\n2,0\n7,-1\n").json
    assert report["silhouette"] is None and "2 clusters" in report["undefined"]["silhouette"]


def test_labels_alone_can_be_compared(cli):
    report = cli("evaluate", "--truth", "t", "--json", stdin="t,cluster\n1,0\n1,0\n2,1\n2,2\n").json
    assert report["accuracy"] == 0.75 and report["silhouette"] is None
    assert report["confusion"]["matches"].count(None) == 1


def test_rows_with_gaps_still_count_against_the_truth(cli):
    table = "x,y,t,cluster\n0.5,0,a,0\n1,2,a,0\n8,9,b,1\n9,7,b,1\n,3,b,0\n"
    report = cli("evaluate", "--truth", "t", "--missing", "skip", "--json", stdin=table).json
    assert (report["incomplete"], report["silhouette_rows"], report["accuracy"]) == (1, 4, 0.8)


def test_the_metric_comes_from_the_model_unless_it_is_typed(cli, samples):
    labelled = cli("dbscan", samples / "moons.csv", "--metric", "manhattan", "-m", "m.json").raw
    for typed, used in ([], "manhattan"), (["--metric", "cosine"], "cosine"):
        run = cli("evaluate", "--features-from", "m.json", "--json", *typed, stdin=labelled)
        assert run.json["metric"] == used


def test_a_table_without_clusters_names_the_option(cli):
    assert "--cluster-column" in cli("evaluate", stdin="x\n0.5\n", status=None).err
