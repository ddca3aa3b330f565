"""What a method asks of a table."""

from dataclasses import dataclass

from clusterctl.features.features import Features


@dataclass(frozen=True)
class Needs:
    """How a method wants its features. The defaults suit one that measures distances."""

    gaps: bool = False  # it has a likelihood and can marginalise, so rows may keep their NaN
    latent: bool = False  # it models categories itself, so they are codes, after the numbers
    geographic: bool = False  # the features are latitude and longitude, in that order
    matrix: bool = False  # the table holds the distances between its rows
    time: str | None = None  # a column that is the last feature, as it stands
    carried: tuple[str, ...] = ()  # columns to return as categories, and never to cluster
    # The peak memory of a method that holds every row: for each row, and for each of its features.
    row_bytes: int = 0
    cell_bytes: int = 0
    auto_scale: bool = True  # otherwise `--scale auto` means none
    auto_transform: bool = False  # whether `--transform` is auto unless the options say otherwise
    k: int | None = None  # the number of clusters, if it is known, for judging skew within them
    start: Features | None = None  # those of the model that it starts from
