"""Encoders: each turns one column's cells into features, and features back into cells."""

from clusterctl.features.encoders.dates import Date
from clusterctl.features.encoders.numbers import Embedding, Number
from clusterctl.features.encoders.skewed import Banded, Straightened
from clusterctl.features.encoders.words import Category, Ordinal, Words

__all__ = [
    "Banded",
    "Category",
    "Date",
    "Embedding",
    "Encoder",
    "Number",
    "Ordinal",
    "Straightened",
    "Words",
]

Encoder = Number | Embedding | Date | Ordinal | Category | Straightened | Banded
