"""Every linkage against SciPy or its definition, and the cuts."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score

from clusterctl.core.hierarchy.fit import fit_dendrogram
from clusterctl.errors import FitError, UsageError
from clusterctl.settings.methods.dendrogram import DendrogramSettings

CLASSIC = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]
ALL = [*CLASSIC, "genie", "divisive"]


def fit(rows, linkage, **settings):
    return fit_dendrogram(rows, DendrogramSettings(linkage=linkage, **settings))


def scattered(seed, count, width=2):
    return np.random.default_rng(seed).standard_t(4, (count, width))


def members(merges):
    """The rows under each node."""
    nodes = [[row] for row in range(merges.leaves)]
    for left, right in zip(merges.left, merges.right, strict=True):
        nodes.append(nodes[left] + nodes[right])
    return nodes


@pytest.mark.parametrize(("count", "width"), [(2, 1), (33, 1), (700, 3), (300, 70)])
@pytest.mark.parametrize("linkage", CLASSIC)
def test_without_ties_the_merges_are_scipys(linkage, count, width):
    rows = scattered(count, count, width)
    ours = fit(rows, linkage).merges.as_linkage()
    np.testing.assert_allclose(ours, hierarchy.linkage(rows, linkage), rtol=1e-9)


def test_ward_counts_copies_in_a_wide_table_with_or_without_room_for_a_matrix():
    rows = scattered(0, 40, 50)[np.random.default_rng(0).integers(40, size=120)]
    for memory in (None, 100):
        heights = fit_dendrogram(rows, memory=memory).merges.height
        assert heights == pytest.approx(hierarchy.linkage(rows, "ward")[:, 2])


@pytest.mark.parametrize("linkage", CLASSIC[:4])
@pytest.mark.parametrize(
    ("metric", "theirs", "p"),
    [
        ("manhattan", "cityblock", {}),
        ("chebyshev", "chebyshev", {}),
        ("cosine", "cosine", {}),
        ("minkowski", "minkowski", {"p": 3}),
    ],
)
def test_every_metric_gives_scipys_heights(linkage, metric, theirs, p):
    rows = scattered(1, 80, 4)
    expected = hierarchy.linkage(pdist(rows, theirs, **p), linkage)[:, 2]
    assert fit(rows, linkage, metric=metric, **p).merges.height == pytest.approx(expected)


def apart(linkage, rows, one, other):
    """The distance between two clusters, each given as a share for every row."""
    distances = cdist(rows[one > 0], rows[other > 0])
    if linkage in ("single", "complete"):
        return distances.min() if linkage == "single" else distances.max()
    if linkage in ("average", "weighted"):
        return one[one > 0] @ distances @ other[other > 0]
    scale = np.sqrt(2 / (one.max() + other.max())) if linkage == "ward" else 1
    return scale * np.linalg.norm((one - other) @ rows)


@pytest.mark.parametrize(("linkage", "seed"), list(product(CLASSIC, range(3))))
def test_with_ties_each_merge_joins_a_closest_pair(linkage, seed, monkeypatch):
    if seed:  # so that even this small table has rounds of mutual pairs
        monkeypatch.setattr("clusterctl.core.hierarchy.matrix.FEW", 2)
    rows = np.random.default_rng(seed).integers(4, size=(22, 2)).astype(float)
    clusters = dict(enumerate(np.eye(len(rows))))
    for node, (left, right, height, _) in enumerate(fit(rows, linkage).merges.as_linkage(), 22):
        least = min(apart(linkage, rows, *pair) for pair in combinations(clusters.values(), 2))
        one, other = clusters.pop(left), clusters.pop(right)
        assert height == pytest.approx(least) == apart(linkage, rows, one, other)
        both = one + other if linkage in ("weighted", "median") else 1.0 * (one + other > 0)
        clusters[node] = both / both.sum()


@pytest.mark.parametrize(("gini", "seed"), list(product([0, 0.1, 0.3, 0.6, 1], range(3))))
def test_genie_merges_as_its_definition_says(gini, seed):
    rows = scattered(seed, 70)
    tree = minimum_spanning_tree(cdist(rows, rows)).tocoo()
    edges, labels = sorted(zip(tree.data, tree.row, tree.col, strict=True)), np.arange(70)
    for merged in members(fit(rows, "genie", gini=gini).merges)[70:]:
        size_of, sizes = np.bincount(labels)[labels], np.unique(labels, return_counts=True)[1]
        unequal = np.abs(sizes[:, None] - sizes).sum() / 2 > gini * (len(sizes) - 1) * 70
        edge = next(e for e in edges if not unequal or sizes.min() in size_of[list(e[1:])])
        edges.remove(edge)
        labels[labels == labels[edge[1]]] = labels[edge[2]]
        assert set(merged) == set(np.flatnonzero(labels == labels[edge[2]]))


@pytest.mark.parametrize("seed", range(4))
def test_each_divisive_split_is_a_resting_point_of_two_means(seed):
    rows = scattered(seed, 200, 1 + seed).round(1)
    merges = fit(rows, "divisive").merges
    nodes = members(merges)
    assert (np.diff(merges.height) >= 0).all()
    for left, right, height in zip(merges.left, merges.right, merges.height, strict=True):
        one, other = rows[nodes[left]], rows[nodes[right]]
        both = np.r_[one, other]
        assert height == pytest.approx(np.sqrt(2 * len(both) * both.var(axis=0).sum()), abs=1e-9)
        margin = np.diff(cdist(both, [one.mean(axis=0), other.mean(axis=0)]))[:, 0]
        assert margin[: len(one)].min() > -1e-9
        assert margin[len(one) :].max() < 1e-9


def test_divisive_does_not_cut_through_a_middle_group():
    truth = np.repeat([0, 1, 2], 100)
    rows = np.random.default_rng(0).normal(10 * truth, 1, (2, 300)).T
    assert adjusted_rand_score(truth, fit(rows, "divisive", k=3).labels) > 0.95


@pytest.mark.parametrize("linkage", ALL)
def test_a_cut_has_exactly_k_clusters_whatever_the_row_order(linkage):
    rows, order = scattered(0, 120).round(), np.random.default_rng(0).permutation(120)
    for k in (1, 2, 3, 7, len(np.unique(rows, axis=0))):
        result = fit(rows, linkage, k=k)
        sizes = np.bincount(result.labels)
        assert len(sizes) == k
        assert (np.diff(sizes) <= 0).all()
        assert (fit(rows[order], linkage, k=k).labels == result.labels[order]).all()
        assert hierarchy.is_valid_linkage(result.merges.as_linkage())


def test_equal_heights_are_cut_by_merge_order():
    assert fit(np.arange(6), "single", k=3).labels.max() == 2


def test_clusters_of_one_size_are_numbered_by_their_coordinates():
    assert fit([20, 21, 0, 1, 10, 11], "ward", k=3).labels.tolist() == [2, 2, 0, 0, 1, 1]


@pytest.mark.parametrize("linkage", ["average", "centroid", "median"])
def test_a_cut_at_a_height_is_scipys_even_with_inversions(linkage):
    rows = scattered(3, 150, 4)
    tree = fit(rows, linkage).merges.as_linkage()
    for height in tree[::15, 2]:
        expected = hierarchy.fcluster(tree, height, "distance")
        assert adjusted_rand_score(expected, fit(rows, linkage, height=height).labels) == 1


@pytest.mark.parametrize("linkage", ALL)
def test_units_and_offsets_do_not_matter(linkage):
    rows = scattered(4, 100)
    expected = fit(rows, linkage, k=4).labels
    for moved in (rows * 2.0**-400, rows * 2.0**480, rows + 1e9):
        assert (fit(moved, linkage, k=4).labels == expected).all()


@pytest.mark.parametrize("linkage", ALL)
def test_one_distinct_row_is_a_tree_of_no_height(linkage):
    assert fit([[1, 2]], linkage, k=1).labels.tolist() == [0]
    assert fit([[1, 2]] * 3, linkage).merges.height.tolist() == [0, 0]


def test_what_cannot_be_done_is_refused():
    with pytest.raises(FitError, match=r"-k 5 .* distinct rows \(3\)"):
        fit(np.repeat([1, 2, 3], 10), "ward", k=5)
    with pytest.raises(UsageError, match="Euclidean only"):
        DendrogramSettings(metric="cosine")
    with pytest.raises(UsageError, match="give one of them"):
        DendrogramSettings(k=2, height=1.0)


@pytest.mark.parametrize("k", [1, 2, 7, 40])
def test_a_divisive_cut_does_not_need_the_whole_tree(k):
    random, settings = np.random.default_rng(k), DendrogramSettings(linkage="divisive", k=k)
    for rows in (random.standard_t(2, (500, 3)), random.integers(8, size=(500, 2))):
        whole, top = (fit_dendrogram(rows, settings, whole=each) for each in (True, False))
        assert top.height == whole.height
        assert top.labels.tolist() == whole.labels.tolist()


@pytest.mark.parametrize("p", [2.5, 3, 7])
@pytest.mark.parametrize("gap", [0.1, 0.3, 0.7, 1.1, 5.3])
def test_a_height_takes_in_a_gap_of_that_size_under_any_power(p, gap):
    settings = DendrogramSettings(linkage="single", height=gap, metric="minkowski", p=p)
    assert fit_dendrogram([0, gap, 99], settings).labels.tolist() == [0, 0, 1]


def test_a_cut_between_tied_merges_says_so():
    rows = [0.1, 0.2, 0.3, 0.4, 2]
    cuts = [fit_dendrogram(rows, DendrogramSettings(linkage="single", k=k)) for k in range(1, 6)]
    assert [len(cut.warnings) for cut in cuts] == [0, 0, 1, 1, 0]
