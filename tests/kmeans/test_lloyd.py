import numpy as np
import pytest
from sklearn.cluster import KMeans

from clusterctl.core.blocks import Block, MemoryBlocks, as_blocks
from clusterctl.core.kmeans.coreset import coresets
from clusterctl.core.kmeans.fit import fit_kmeans
from clusterctl.core.kmeans.lloyd import lloyd, partition
from clusterctl.core.seeding import kmeans_plus_plus, random_rows
from clusterctl.settings.methods.kmeans import KMeansSettings

NOISE = np.random.default_rng(0).normal(size=(3000, 4))


def test_a_given_start_runs_the_same_lloyd_as_scikit_learn():
    weights = np.random.default_rng(1).random(len(NOISE))
    theirs = KMeans(7, init=NOISE[:7], n_init=1, tol=0).fit(NOISE, sample_weight=weights)
    ours = lloyd(as_blocks(NOISE, weights), NOISE[:7], tol=0)
    assert ours.centres == pytest.approx(theirs.cluster_centers_)
    assert ours.inertia == pytest.approx(theirs.inertia_)
    assert ours.iterations == theirs.n_iter_ and ours.converged


@pytest.mark.parametrize("accelerate", [False, True])
def test_the_inertia_never_rises(accelerate):
    seen = []
    end = lloyd(as_blocks(NOISE), NOISE[:20], tol=0, accelerate=accelerate, watch=seen.append)
    assert (np.diff([each.inertia for each in seen]) <= 0).all()
    assert end.centres == pytest.approx(end.means)


def test_the_cap_counts_moves_and_is_a_warning():
    fit = fit_kmeans(NOISE, KMeansSettings(max_iter=1), start=NOISE[:3])
    labels = np.square(NOISE[:, None] - NOISE[:3]).sum(axis=2).argmin(axis=1)
    means = [NOISE[labels == label].mean(axis=0) for label in range(3)]
    assert np.sort(fit.model.centers, axis=0) == pytest.approx(np.sort(means, axis=0))
    assert not fit.converged and "--max-iter" in fit.warnings[0]


def test_an_emptied_cluster_is_repaired():
    rows = [0, *[8] * 7, 10, 18, 19]
    fit = fit_kmeans(rows, KMeansSettings(), start=[0, 18, 19])
    assert set(fit.model.predict(rows)) == {0, 1, 2}


def test_equal_centres_are_parted_without_using_weightless_rows():
    blocks = as_blocks([0, 1, 1, 2, 3, 99], [1, 1, 1, 1, 1, 0])
    assert sorted(lloyd(blocks, np.zeros((4, 1))).centres.ravel()) == [0, 1, 2, 3]


class Forgetful(MemoryBlocks):
    def each(self, function):
        return (function(Block(each.rows, each.weights, each.start)) for each in self.blocks)


def test_losing_the_scratch_changes_no_bit():
    blocks, settings = as_blocks(np.random.default_rng(0).random((40_000, 3))), KMeansSettings(k=6)
    kept, lost = fit_kmeans(blocks, settings), fit_kmeans(Forgetful(blocks.blocks), settings)
    assert (kept.model.centers == lost.model.centers).all()


@pytest.mark.parametrize("seeding", [kmeans_plus_plus, random_rows])
def test_seeds_are_distinct_rows_that_carry_weight(seeding):
    block = as_blocks([1, 1, 1, 2, 3, 50], [1, 1, 1, 1, 1e-6, 0]).gather()
    assert sorted(seeding(block, 5, np.random.default_rng(0)).ravel()) == [1, 2, 3]


def test_a_coreset_has_about_the_inertia_of_the_table():
    rng = np.random.default_rng(0)
    blocks = as_blocks(rng.lognormal(sigma=2, size=(60_000, 2)), rng.random(60_000))
    (sample,) = coresets(blocks, [4000], 5, rng)
    centres = rng.lognormal(size=(5, 2))
    assert sample.count < 4300
    whole = partition(blocks, centres).inertia
    assert partition(sample, centres).inertia == pytest.approx(whole, rel=0.05)
