"""The choices that need the rows themselves: transformations, values for gaps, and a scaling."""

from dataclasses import replace

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.blocks import Block, Blocks
from clusterctl.core.columns import ColumnStats, describe
from clusterctl.core.preparation.bands import Bands
from clusterctl.core.preparation.gaps import Donors
from clusterctl.core.preparation.power import straightening
from clusterctl.core.preparation.sample import representative
from clusterctl.core.scaling import Layout, balanced_spread
from clusterctl.features.choice.reasons import is_coordinate
from clusterctl.features.encoders import Banded, Encoder, Number, Straightened
from clusterctl.features.features import Features
from clusterctl.features.needs import Needs

DONOR_SAMPLE = 1000


def transformed(features: Features, blocks: Blocks, needs: Needs) -> Features:
    """The features with skewed numbers straightened and, for a mixture, heaped ones in bands."""
    plain = {
        features.spans[each.column].start: each
        for each in features.encoders[: -1 if needs.time else None]
        if type(each) is Number and not each.log and not is_coordinate(each.column)
    }
    if not plain:
        return features
    sample = representative(blocks)
    new: list[Encoder] = []
    banding = needs.latent and features.width > 1  # one category cannot tell classes apart
    for at in list(plain) if banding else ():
        if bands := Bands.of(sample[:, at]):
            new.append(Banded.of(plain.pop(at), bands))
    if needs.gaps:
        from clusterctl.core.preparation.skew import choose_powers

        powers = choose_powers(sample[:, list(plain)], needs.k)
    else:
        powers = [straightening(sample[:, at]) for at in plain]
    for (at, number), power in zip(plain.items(), powers, strict=True):
        if power and banding and (bands := Bands.of(sample[:, at], power)):
            new.append(Banded.of(number, bands))
        elif power:
            new.append(Straightened(column=number.column, na=number.na, power=power))
    return features.having(new)


def reencoded(old: Features, new: Features, rows: Floats) -> Floats:
    """Rows of the old features as rows of the new, which alone have transformations."""
    result = np.empty_like(rows, order="F")
    for each in new.encoders:
        values = rows[:, old.spans[each.column]]
        if isinstance(each, Straightened | Banded):
            values = each.bands.apply(values) if isinstance(each, Banded) else values
            values = each.encode(values[:, 0])
        result[:, new.spans[each.column]] = values
    return result


def with_means(features: Features, blocks: Blocks) -> Features:
    """The features under `--missing mean`. A feature of codes takes its commonest."""
    fill, sample = describe(blocks).mean, representative(blocks)
    for at in range(features.width - len(features.levels), features.width):
        codes = sample[~np.isnan(sample[:, at]), at].astype(int)
        fill[at] = np.bincount(codes, minlength=1).argmax()
    return replace(features, missing="mean", fill=tuple(fill.tolist()))


def with_donors(features: Features, blocks: Blocks) -> Features:
    """The features with the typical rows that `--missing nearest` needs, if they lack them."""
    if features.missing != "nearest" or features.donors:
        return features
    sample = representative(blocks)
    stats = ColumnStats.of(Block(sample, np.ones(len(sample))))
    spread = balanced_spread(stats, sample, layout_of(features))
    return replace(features, donors=Donors.of(sample[:: len(sample) // DONOR_SAMPLE + 1], spread))


def layout_of(features: Features, *, time: bool = False) -> Layout:
    """What a scaling must know of the features. A `time` comes last, and keeps its unit."""
    own = features.encoders[: -1 if time else None]
    return Layout(
        categories=tuple(features.spans[n] for n, e in features.categories.items() if e.one_hot),
        embeddings=tuple(map(features.spans.__getitem__, features.embeddings)),
        fixed=len(features.levels) + time,
        mixed=len(own) > 1 and any(type(each) is not Number for each in own),
    )
