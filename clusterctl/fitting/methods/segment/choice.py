"""Which method suits a table. docs/methods/segment.md gives the reasons.

Internal indices favour the method that optimises them, so they do not decide. HDBSCAN finds groups
of any shape, and k-means or a mixture takes over when it finds the same ones, since their models
are small, scale to any table and draw better boundaries.
"""

from clusterctl.core.structure.verdict import Structure
from clusterctl.core.structure.views import WIDE
from clusterctl.fitting.methods.segment.cuts import (
    FIRM,
    NATURAL,
    NOT_FAR_OFF,
    REPEATABLE,
    best_cut,
    is_balanced,
)
from clusterctl.fitting.methods.segment.trials import AS_STABLE, Sample, Trial
from clusterctl.settings.methods.hdbscan import HdbscanSettings
from clusterctl.settings.methods.leiden import LeidenSettings
from clusterctl.settings.methods.mixture import MixtureSettings
from clusterctl.settings.metric import MetricName

MOST_COLUMNS = 30  # in which density and full covariances can be estimated from the sample
SHAPELY_COLUMNS = 3  # in more, a group that needs several Gaussians is seldom just curved
CLASS_COLUMNS = 60  # in more, latent classes are slow, and no steadier than k-means
ONE_GROUP = 0.97  # beside a cluster with this share, the others are clumps of outliers
ROUGHLY, SAME = 0.9, 0.97  # purities
STABLE, FIXED = 0.8, 0.9  # stabilities
CLEAR_DIP = 2.0  # standard errors
TOUCHING = 3  # the most groups that HDBSCAN may have joined to others


def choose(sample: Sample, structure: Structure, asked: range | None) -> Trial:
    """The best trial of any method, with a k among those `asked` for."""
    if structure == "none":
        return _cut_or_classes(sample, structure, asked)
    width, chosen = sample.rows.shape[1], None
    if sample.is_embedding or (width > WIDE and not sample.categories):
        metric: MetricName = "cosine" if sample.is_embedding else "euclidean"
        graph = sample.trial(LeidenSettings(metric=metric, seed=sample.seed))
        chosen = graph and graph.within(asked)
    elif sample.is_continuous and width <= MOST_COLUMNS:
        groups = sample.trial(HdbscanSettings(assign_noise=True))
        if groups and groups.shares.max() < ONE_GROUP:
            chosen = _round(groups, asked) or (_elliptical(groups) or groups).within(asked)
        else:
            chosen = _mixture_or_cut(sample, structure, asked)
    return chosen or _cut_or_classes(sample, structure, asked)


def alternatives_to(chosen: Trial, sample: Sample) -> list[Trial]:
    """The cuts with one segment fewer and up to two more, and each other method's nearest."""
    ks = range(chosen.k - 1, chosen.k + 3) if chosen.k in NATURAL else [chosen.k]
    sample.cuts(k for k in ks if k > 1)
    others = [each for each in sample.trials if each is not chosen and each.k > 1]
    others.sort(key=lambda each: abs(each.k - chosen.k))
    cuts = [each for each in others if each.model.kind == "kmeans" and each.k in ks]
    methods = {each.model.kind: each for each in reversed(others)}
    return cuts + [
        each for kind, each in methods.items() if kind not in ("kmeans", chosen.model.kind)
    ]


def _cut_or_classes(sample: Sample, structure: Structure, asked: range | None) -> Trial:
    """k-means, or latent classes where distances between categories leave its cut unsettled."""
    cut = best_cut(sample, structure, asked)
    if sample.is_continuous or sample.is_embedding or cut.stability >= FIRM:
        return cut
    if len(sample.training.features.columns) > CLASS_COLUMNS:
        return cut
    # With one variance for all classes, the numbers are treated much as k-means treats them.
    classes = sample.coded.trial(MixtureSettings(k=cut.k, covariance="EEI", seed=sample.seed))
    if classes is None or (is_balanced(cut) and not is_balanced(classes)):
        return cut
    bar = max(cut.stability - AS_STABLE, REPEATABLE)
    if classes.agreement(0) < bar - NOT_FAR_OFF:  # which saves the other splits
        return cut
    return classes.because(cut.reason) if classes.stability >= bar else cut


def _round(groups: Trial, asked: range | None) -> Trial | None:
    """k-means, if it finds these groups. It may also part some that touch."""
    first = groups.sample.cuts([groups.k])[0]
    if first.purity(groups) < ROUGHLY:
        return None
    for each in reversed(groups.sample.cuts(range(groups.k, groups.k + TOUCHING + 1))):
        if each.purity(groups) < SAME:
            continue
        # Cuts across a ring or a bar can seem to dip too, but they move from fit to fit.
        if each is first or (each.dip > CLEAR_DIP and each.stability >= FIXED):
            return each.within(asked)
    return None


def _elliptical(groups: Trial) -> Trial | None:
    """A mixture, if one Gaussian is enough for each group, or if it clearly finds more groups."""
    is_shapely = groups.sample.rows.shape[1] <= SHAPELY_COLUMNS
    if groups.k >= NATURAL[-1]:
        return None
    mixture = _mixture(groups.sample, groups.k + 1 if is_shapely else NATURAL[-1])
    if mixture is None or (is_shapely and mixture.k > groups.k):
        return None
    is_nested = max(mixture.purity(groups), groups.purity(mixture)) >= ROUGHLY
    return mixture if is_nested and mixture.stability >= STABLE else None


def _mixture_or_cut(sample: Sample, structure: Structure, asked: range | None) -> Trial:
    """For groups that overlap too much for HDBSCAN: a mixture, if it is the more repeatable."""
    cut, mixture = best_cut(sample, structure, asked), _mixture(sample, NATURAL[-1])
    if mixture is None or mixture.k not in (asked or NATURAL):
        return cut
    return mixture if mixture.stability >= max(cut.stability, STABLE) else cut


def _mixture(sample: Sample, most: int) -> Trial | None:
    """The mixture of two or more Gaussians that BIC prefers, if it prefers one."""
    trial = sample.trial(MixtureSettings(k=range(1, most + 1), covariance="full", seed=sample.seed))
    return trial if trial and trial.k > 1 else None
