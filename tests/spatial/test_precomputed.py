"""A matrix of distances gives what the rows behind it give."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from clusterctl.core.dbscan import fit_dbscan
from clusterctl.core.hdbscan.fit import fit_hdbscan
from clusterctl.core.hierarchy.fit import fit_dendrogram
from clusterctl.errors import DataError
from clusterctl.settings.methods.dbscan import DbscanSettings
from clusterctl.settings.methods.dendrogram import DendrogramSettings
from clusterctl.settings.methods.hdbscan import HdbscanSettings

ROWS = np.random.default_rng(0).normal(size=(150, 3)) + 6 * (np.arange(150) % 3)[:, None]
MATRIX = squareform(pdist(ROWS))


@pytest.mark.parametrize(
    "name", ["single", "complete", "average", "weighted", "ward", "centroid", "median"]
)
def test_merges_equal_scipys_even_without_the_triangle_inequality(name):
    distances = pdist(ROWS) ** (1 if name in ("ward", "centroid", "median") else 3)
    settings = DendrogramSettings(linkage=name, metric="precomputed")
    merges = fit_dendrogram(squareform(distances), settings).merges
    np.testing.assert_allclose(merges.as_linkage(), linkage(distances, name))


@pytest.mark.parametrize(
    ("fit", "kind", "settings"),
    [
        (fit_dbscan, DbscanSettings, {"eps": 0.9}),
        (fit_dbscan, DbscanSettings, {}),
        (fit_hdbscan, HdbscanSettings, {}),
        (fit_hdbscan, HdbscanSettings, {"min_cluster_size": 4, "assign_noise": True}),
    ],
)
def test_density_clusters_are_those_of_the_rows(fit, kind, settings):
    weights = np.arange(150) % 7 > 0
    found = fit(MATRIX, kind(metric="precomputed", **settings), weights=weights).labels
    expected = fit(ROWS, kind(**settings), weights=weights).labels
    assert adjusted_rand_score(found, expected) >= (1 if settings else 0.9)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (MATRIX[:4, :3], "4 rows and 3 columns"),
        (1 - MATRIX[:3, :3], "similarities"),
        (-MATRIX, "negative"),
        (np.tril(MATRIX), "from row 1 to row 2 is 0, and back is"),
    ],
)
def test_what_is_no_matrix_of_distances_is_refused(matrix, message):
    with pytest.raises(DataError, match=message):
        fit_hdbscan(matrix, HdbscanSettings(metric="precomputed"))


@pytest.mark.parametrize("names", [list("abcd"), [11, 12, 13, 14]])
def test_the_command_takes_row_names_and_will_not_mistake_a_matrix_for_rows(cli, names):
    cells = np.abs(np.subtract.outer([0, 1, 4, 9], [0, 1, 4, 9]))
    text = "name,a,b,c,d\n" + "".join(
        f"{name},{','.join(map(str, row))}\n" for name, row in zip(names, cells, strict=True)
    )
    assert "--metric precomputed" in cli("dendrogram", stdin=text, status=1).err
    run = cli("dendrogram", "--linkage", "single", "--metric", "precomputed", stdin=text)
    assert run.column("height", float).tolist() == [1, 3, 5]
