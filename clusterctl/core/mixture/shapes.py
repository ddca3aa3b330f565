"""The 14 covariance shapes of Celeux and Govaert (1995), under mclust's names.

A covariance is a volume, times a shape (its axes' relative lengths), turned to an orientation. The
three letters of a name say, in that order, whether each is Equal in all clusters, Varies, or is the
Identity: round for the shape, and along the columns for the orientation.
"""

from functools import cache

_VOLUME = {"E": "the same volume", "V": "different volumes"}
_SHAPE = {"E": "the same shape", "V": "different shapes"}
_ORIENTATION = {
    "I": "axes along the columns",
    "E": "the same orientation",
    "V": "different orientations",
}

# Rescaling one column takes these shapes out of their family, and into the one named.
WHEN_RESCALED = {"EII": "EEI", "VII": "VEI", "EVE": "EVV", "VVE": "VVV", "EEV": "EVV", "VEV": "VVV"}


def along_columns(shape: str) -> bool:
    """Whether the covariances are diagonal."""
    return shape[2] == "I"


@cache
def parameter_count(shape: str, k: int, d: int) -> int:
    """The free parameters of k components in d columns: weights, means and covariances."""
    if not d:
        return k - 1
    copies = {"I": 0, "E": 1, "V": k}
    volume, form, orientation = (copies[letter] for letter in shape)
    return k - 1 + k * d + volume + form * (d - 1) + orientation * d * (d - 1) // 2


def simplest_name(shape: str, k: int, d: int) -> str:
    """One name for shapes that coincide: one cluster varies in nothing, one column is round."""
    if d == 1:
        shape = shape[0] + "II"
    return shape.replace("V", "E") if k == 1 else shape


def rows_needed(shape: str, d: int) -> int:
    """The rows that a cluster needs for the part of its covariance that is its own.

    An estimated precision in q dimensions has no finite mean below q + 3 rows. Shared axes
    count in full where shapes vary, since they can turn to wherever one cluster is flat.
    """
    if shape[2] == "V" or shape[1:] == "VE":
        return d + 3
    return 4 if "V" in shape else 0


def in_words(shape: str, k: int, d: int) -> str:
    """What the name says about k clusters in d numeric columns."""
    if not d:
        return "one latent class" if k == 1 else f"{k} latent classes"
    volume, form, orientation = list(shape)
    if k == 1:
        kind = "round" if form == "I" else "uncorrelated" if orientation == "I" else "correlated"
        return "one Gaussian" if d == 1 else f"one {kind} Gaussian"
    if d == 1:
        return (
            f"{k} clusters with {'the same variance' if volume == 'E' else 'different variances'}"
        )
    if form == "I":
        return f"{k} round clusters with {_VOLUME[volume]}"
    parts = f"{_VOLUME[volume]}, {_SHAPE[form]} and {_ORIENTATION[orientation]}"
    return f"{k} elliptical clusters with {parts}"
