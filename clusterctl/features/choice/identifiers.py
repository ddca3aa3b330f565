"""Whole numbers that name or date a row, and measure nothing: ids, dates as digits, and years.

A name alone can mislead (`key` in music, `lines_of_code`), and so can values. So only the plainest
names decide alone, and the others need values that look issued rather than measured.
"""

import re
from functools import cached_property

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.preparation.sample import present
from clusterctl.features.survey import Survey, Surveyed

ID = "an id"
LIKE_AN_ID = "probably an id"
ROW_NUMBERS = "row numbers"
DATE = "dates"
YEAR = "years"

HEAD = 2000  # rows whose values are looked at
FEWEST = 10  # fewer values may look like anything by chance
MANY = 20  # different values, from which a weak name is not that of a scale or a count
LONG = 8  # digits, from which different values of one length are ids under any name

_THINGS = "row|user|customer|cust|client|order|item|product|account|session|store|patient|invoice"
_ID = (
    r"(.* )?(id|ids|uid|uuid|guid|pk|zip|zipcode|postcode|ssn|isbn|sku|ean|fips)( .*)?"
    rf"|(.* )?code|index|idx|row ?(num|number|index|names?)|({_THINGS})id"
)
_WEAK = rf"(.* )?(no|nr|num|number|key|ref|\w{{3,}}id)|({_THINGS}|phone|mobile)?"
_PHONE = r"(.* )?(phone|mobile|fax|tel|telephone)( .*)?"
_QUANTITY = (
    r"(.* )?(of|per|count|total|sum|mean|avg|amount|lines|length)( .*)?|(n|num) .*"
    r"|.*(paid|bid|acid|lipid|valid|fluid|liquid|solid|covid)"
)
_YEAR = r"(.* )?(\w*year|yr)( .*)?"
_AGE = "birth|born|yob|dob|built|founded"  # such a year gives the row's age


def words(name: str) -> str:
    """`CustomerID2`, `customer_id` and `Customer Id.` all as `customer id`."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


class WholeNumbers:
    """A surveyed column of them."""

    def __init__(self, survey: Survey, name: str) -> None:
        self.survey, self.name, self.tally = survey, name, survey.tallies[name]
        self.words = "" if name.strip() == "#" else words(name) or name
        self.quantity = bool(re.fullmatch(_QUANTITY, self.words))

    @property
    def is_named_id(self) -> bool:
        """Whether its name or its leading zeros leave no doubt."""
        return self.tally.zero_padded or (bool(re.fullmatch(_ID, self.words)) and not self.quantity)

    def reason(self) -> str | None:
        """What its values show it to be, if not a measure."""
        low, high = self.tally.low, self.tally.high
        if self.tally.numbers < FEWEST or self.tally.strays:
            return None
        if self._counts_rows():
            return ROW_NUMBERS
        first, last = (1500, 2200) if re.fullmatch(_YEAR, self.words) else (1950, 2040)
        if first <= low and high <= last and not (self.quantity or re.search(_AGE, self.words)):
            return YEAR
        if self._is_date():
            return DATE
        if low < 0 or high - low < MANY:
            return None
        weak = re.fullmatch(_WEAK, self.words) and not self.quantity and len(self._distinct) > MANY
        if weak and (self._digits >= 5 or self._is_even()):
            return ID
        if re.fullmatch(_PHONE, self.words) and low >= 1e6:
            return ID
        ending = self.words.endswith((" no", " nr", " number"))
        numbered = weak and ending and not re.search(r"\d\W*$", self.name)  # NO2 is a gas
        return LIKE_AN_ID if numbered or self._is_issued() else None

    @cached_property
    def _head(self) -> Floats:
        name = self.name
        heads = self.survey.shards.fetch(lambda shard: _head(shard, name))
        return present(np.concatenate(heads)[:HEAD])

    @cached_property
    def _distinct(self) -> Floats:
        return np.unique(self._head)

    @property
    def _digits(self) -> int:
        """How many digits all values have, or 0 if their lengths differ."""
        low, high = (len(f"{end:.0f}") for end in (self.tally.low, self.tally.high))
        return low if low == high else 0

    def _is_even(self) -> bool:
        """Whether the values fill their range evenly, as no measure does."""
        spaced = np.linspace(self._distinct[0], self._distinct[-1], len(self._head))
        gap = np.abs(np.sort(self._head) - spaced).max() / (spaced[-1] - spaced[0])
        return bool(gap < 0.03 + 1.6 / np.sqrt(len(spaced)))  # Kolmogorov's test, at about 1%

    def _is_issued(self) -> bool:
        """Whether the values hardly repeat, and either are long or count up with the rows."""
        dense = 0.8 <= (self.tally.high - self.tally.low + 1) / self.tally.numbers <= 1.25
        if not (dense or self._digits >= LONG) or len(self._head) < MANY:
            return False
        if len(self._distinct) < 0.8 * len(self._head):
            return False
        return self._digits >= LONG or bool((np.diff(self._head) >= 0).all())

    def _is_date(self) -> bool:
        """Whether the values read as YYYYMMDD or YYYYMM."""
        unit = {6: 1, 8: 100}.get(self._digits)
        if not (unit and self.tally.low / unit >= 190001 and self.tally.high / unit < 210100):
            return False
        months, days = self._head // unit % 100, self._head % unit if unit > 1 else 1
        return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())

    def _counts_rows(self) -> bool:
        """Whether it has each integer of a range once, in any order."""
        name, low, rows = self.name, self.tally.low, self.survey.rows
        if not self.tally.numbers == rows == self.tally.high - low + 1:
            return False
        found = self.survey.total(lambda piece: _fingerprint(piece.column(name) - low))
        starts = range(0, rows, 1 << 16)
        wanted = sum(_fingerprint(np.arange(at, min(at + (1 << 16), rows))) for at in starts)
        return (found - wanted) % 2**64 == 0


def _head(shard: Surveyed, name: str) -> Floats:
    head = np.empty(0)
    for piece in shard.pieces:
        if len(head := np.append(head, piece.column(name)[:HEAD])) >= HEAD:
            break
    return head


def _fingerprint(numbers: Floats | Ints) -> int:
    """A sum of hashes: it tells sets of whole numbers apart without holding them."""
    mixed = numbers.astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return int(mixed.sum())
