"""Column names: giving them, and finding the ones that a user means."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from clusterctl.errors import DataError
from clusterctl.files.read.notation import PADDING
from clusterctl.files.read.parts import MAX_COLUMNS
from clusterctl.text import quoted


def column_names(titles: Sequence[str], label: str) -> tuple[str, ...]:
    """A distinct name for each of a header's cells: itself, or `column3` if it is empty."""
    if not 0 < len(titles) <= MAX_COLUMNS:
        raise DataError(f"{label} has {len(titles):,} columns: the limit is {MAX_COLUMNS:,}")
    given = [_unpadded(title) for title in titles]
    counts = Counter(given)
    for name, count in counts.items():
        if name and count > 1:
            raise DataError(f"{label} has {count} columns named {name!r}: rename all but one")
    spare = (f"column{at}" for at in range(1, len(given) + 1))
    return tuple(
        name or other + "_" * (other in counts) for name, other in zip(given, spare, strict=True)
    )


class Names:
    """A table's columns. An exact name wins; then case, padding and Unicode form are ignored."""

    def __init__(self, names: Sequence[str], label: str) -> None:
        self.names, self.label, self._exact = names, label, frozenset(names)

    def get(self, name: str) -> str | None:
        """The column with this name, if there is one."""
        if name in self._exact:
            return name
        found = self._folded.get(_fold(name), [])
        if len(found) > 1:
            raise DataError(f"{name!r} could be any of {quoted(found)} in {self.label}")
        return found[0] if found else None

    def require(self, name: str, purpose: str) -> str:
        """The column with this name. `purpose` ends the error's first clause."""
        if (found := self.get(name)) is None:
            raise self._unknown(name, purpose)
        return found

    def one(self, text: str, purpose: str) -> str:
        """The column with this name or position."""
        found = self._matching(text)
        if len(found) != 1:
            raise self._unknown(text, purpose)
        return found[0]

    def select(self, lists: Sequence[str], flag: str) -> list[str]:
        """The columns in comma-separated lists of names, globs, positions and ranges, once each."""
        chosen: list[str] = []
        for text in lists:
            items = text.split(",")
            while items:
                # The longest run of items that is a name, since a name may contain commas.
                runs = range(min(len(items), 16), 1, -1)
                size = next((size for size in runs if self.get(",".join(items[:size]))), 1)
                item, items = ",".join(items[:size]), items[size:]
                found = self._matching(item)
                if not found and (item.strip() or not text.strip(", ")):
                    raise self._unknown(item, f"for {flag}")
                chosen += found
        return list(dict.fromkeys(chosen))

    def _matching(self, item: str) -> list[str]:
        if name := self.get(item):
            return [name]
        if span := re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:-|\.\.)\s*(\d{1,9})\s*)?", item):
            first, last = int(span[1]), int(span[2] or span[1])
            if 1 <= first <= last <= len(self.names):
                return list(self.names[first - 1 : last])
        for low, dots, high in (
            item.partition(".."),
            item.partition("-") if span else ("", "", ""),
        ):
            if dots and (start := self.get(low)) and (stop := self.get(high)):
                return list(self.names[self.names.index(start) : self.names.index(stop) + 1])
        return [name for name in self.names if fnmatchcase(_fold(name), _fold(item))]

    @cached_property
    def _folded(self) -> dict[str, list[str]]:
        folded = defaultdict(list)
        for name in self.names:
            folded[_fold(name)].append(name)
        return folded

    def _unknown(self, name: str, purpose: str) -> DataError:
        from difflib import get_close_matches  # only a mistake needs it

        close = get_close_matches(_fold(name), self._folded, n=1)
        hint = f"Its columns are {quoted(self.names, 20)}"
        hint = f"Did you mean {self._folded[close[0]][0]!r}?" if close else hint
        return DataError(f"{self.label} has no column {name!r} {purpose}".rstrip() + f". {hint}")


def _unpadded(title: str) -> str:
    name = title.strip()
    return name.strip(PADDING) if title[:1] == " " and name[:1] == name[-1:] == '"' else name


def _fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
