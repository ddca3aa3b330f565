"""How far a batch of rows is from the training data.

Several things are compared, each on a scale where 0 is no change and 1 is a complete one, and each
less the three standard errors that chance allows. The drift is the largest of them. One pass, in
constant memory.
"""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.digest import Digest, cluster_sizes
from clusterctl.core.model import Model

STANDARD_ERRORS = 3
UNLIKELY = 1e-3
FAR = 1e30  # in training spreads; keeps fourth powers finite

Measure = Literal["share", "value share", "outlier rate", "mean", "spread", "missing share"]


class Tally(NamedTuple):
    """Sums over a batch's rows, which add."""

    sizes: Ints  # k + 1: noise, then each cluster
    outliers: int
    powers: Floats  # 4 × d: sums of z⁰, z, z² and z⁴, where z is in training spreads from the mean


@dataclass(frozen=True)
class Change:
    """One comparison of the batch with the training data."""

    measure: Measure
    subject: int | None  # the cluster's number or the column's position
    before: float
    now: float
    distance: float


def tally(model: Model, digest: Digest, rows: Floats, labels: Ints, outliers: int) -> Tally:
    """The sums of n × d rows and their labels."""
    z = (rows - digest.mean) / _unit(digest)
    gaps = np.isnan(z)
    z[gaps] = 0.0
    total = z.clip(-FAR, FAR, out=z).sum(axis=0)
    z *= z
    powers = [len(z) - gaps.sum(axis=0), total, z.sum(axis=0), np.einsum("nd,nd->d", z, z)]
    return Tally(cluster_sizes(model.clusters, labels), outliers, np.array(powers))


def compare(
    model: Model,
    digest: Digest,
    batch: Tally,
    rows: int,
    missing_share: Floats,
    rate: float,
    indicators: Container[int] = (),
) -> list[Change]:
    """Every comparison, the largest distance first.

    The tally covers those of the `rows` that could be labelled, and its outliers are at `rate`.
    The columns in `indicators` stand for the values of categories.
    """
    labelled = int(batch.sizes.sum())

    def of_share(count: int, measure: Measure, subject: int | None, *shares: float) -> Change:
        before, now = shares
        middle = (before + now) / 2
        error = np.sqrt(max(middle * (1 - middle), 0.0) * (1 / count + 1 / digest.rows))
        return Change(measure, subject, before, now, _beyond_chance(now - before, error))

    def of_cluster(number: int, before: float, now: float) -> Change:
        """A loss beyond chance is measured against the cluster's own size, however small."""
        change = of_share(labelled, "share", number, before, now)
        # It then counts in full, so it has to be a further standard error beyond chance.
        if (
            number == NOISE
            or now >= before
            or change.distance <= (before - now) / (STANDARD_ERRORS + 1)
        ):
            return change
        # By the odds, since a cluster that loses rows also shrinks the table.
        return replace(change, distance=1 - now * (1 - before) / (before * (1 - now)))

    changes = []
    if labelled:
        numbers = [NOISE, *model.clusters.tolist()]
        shares = zip(numbers, digest.shares, batch.sizes / labelled, strict=True)
        changes += [of_cluster(*each) for each in shares if any(each[1:])]
    if labelled and model.score_name:
        changes.append(of_share(labelled, "outlier rate", None, rate, batch.outliers / labelled))
    for column in np.flatnonzero(batch.powers[0]).tolist():
        mean, spread = _column_changes(digest, column, batch.powers[:, column])
        if column in indicators:
            count = batch.powers[0, column]
            changes.append(of_share(count, "value share", column, mean.before, mean.now))
        else:
            changes += [mean, spread]
    if rows:
        gaps = zip(range(model.width), digest.missing_share, missing_share, strict=True)
        changes += [of_share(rows, "missing share", *each) for each in gaps]
    return sorted(changes, key=lambda change: -change.distance)


def _column_changes(digest: Digest, column: int, powers: Floats) -> list[Change]:
    count, unit = powers[0], _unit(digest)[column]
    shift, second, fourth = powers[1:] / count
    before = digest.spread[column] / unit
    now = np.sqrt(second - shift**2) if second - shift**2 > 1e-12 * second else 0.0

    # Measured about the training mean, so that one far row in a small batch is not a shift.
    moved = _beyond_chance(shift, np.sqrt(max(second, 1.0) / count + 1 / digest.rows))

    # The variance of a log standard deviation is (kurtosis - 1) / 4n.
    kurtosis = max(digest.kurtosis[column], fourth / second**2 if second**2 else 1.0, 3.0)
    error = np.sqrt((kurtosis - 1) / 4 * (1 / count + 1 / digest.rows))
    stuck = not now and abs(digest.commonest_share[column]) ** (count - 1) < UNLIKELY
    stretched = 1.0 if stuck else _beyond_chance((now - before) / (max(before, now) or 1.0), error)

    mean = digest.mean[column]
    return [
        Change("mean", column, mean, mean + shift * unit, moved),
        Change("spread", column, before * unit, now * unit, stretched),
    ]


def _unit(digest: Digest) -> Floats:
    return np.where(digest.spread > 0, digest.spread, 1.0)


def _beyond_chance(difference: float, error: float) -> float:
    return float(max(abs(difference) - STANDARD_ERRORS * error, 0.0))
