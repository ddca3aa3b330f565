"""The words of a free-text column that set each group apart.

A word is counted once in a text, and tested as a category is. In any language, the commonest words
drop out because no group has them twice as often as the others. Only the sample's texts are read.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from clusterctl.core.profile.categories import CommonValue, over_represented
from clusterctl.core.profile.groups import Groups

MOST_WORDS = 5000  # the commonest of each column
MOST_LETTERS = 2000  # of one text
LEAST_RATIO = 2

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, which are read in pairs of letters
MARKS = "\u0300-\u036f\u0900-\u0963\u0980-\u0eff"  # accents and vowel signs, which `\w` lacks
WORD = re.compile(
    rf"(?=([{UNSPACED}]{{2}}))|([^\W\d_{UNSPACED}](?:['\u2019]?[^\W_{UNSPACED}]|[{MARKS}])+)"
)
# Short texts on one topic share their grammar too, so these can pass the test and say nothing.
FUNCTION_WORDS = """
    about am an and any are as at be been but by can could did do does for from get got had has have
    he her his how i'm if in into is it it's its me my of on or our she should so than that the
    their them there these they this to was we were what when where which who why will with would
    you your
"""


@dataclass(frozen=True)
class CommonWord(CommonValue):
    """A word that a group's texts have more often than the others."""

    @property
    def words(self) -> str:
        """The word, in quotes."""
        return f'"{self.value}"'


def words_of(text: str) -> set[str]:
    """A text's words of two letters or more, in lower case."""
    return {pair or word for pair, word in WORD.findall(text[:MOST_LETTERS].lower())}


def common_words(column: str, texts: Sequence[set[str]], sample: Groups) -> list[list[CommonValue]]:
    """For each of the k groups, the words of the sample's texts that mark it."""
    totals = Counter(chain.from_iterable(texts))
    vocabulary = sorted(
        totals.keys() - set(FUNCTION_WORDS.split()), key=lambda word: (-totals[word], word)
    )[:MOST_WORDS]
    position = {word: at for at, word in enumerate(vocabulary)}
    counts = np.zeros((len(sample.sizes), len(vocabulary)), np.int64)
    for group, row in enumerate(counts):
        own = chain.from_iterable(texts[sample.span(group)])
        np.add.at(row, [position[word] for word in own if word in position], 1)
    return over_represented(CommonWord, column, vocabulary, counts, sample, LEAST_RATIO)
