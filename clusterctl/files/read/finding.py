"""Which files a folder or a pattern names, on this machine and on a store alike.

Patterns are the shell's: `**` crosses folders, and a wildcard does not match a leading dot. Only
folders that could hold a match are listed.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import join, split
from typing import TypeAlias

from clusterctl.errors import DataError
from clusterctl.files import uris

Parts: TypeAlias = tuple[str, ...]  # a path within a folder

WILDCARD = re.compile(r"[*?[]")
TABLE_NAME = (
    r"(?is)(?!~[$]).*\."  # Excel keeps a file named ~$... beside an open workbook
    r"(csv|tsv|tab|parquet|pq|jsonl|ndjson|arrows?|feather|xls[xmb]?|ods)(\.gz|\.bz2|\.zst)?"
)
LOGS = {"_delta_log": "a Delta Lake", ".hoodie": "a Hudi"}


@dataclass(frozen=True)
class Folder:
    """A folder on this machine, or else on `filesystem`."""

    label: str
    path: str
    filesystem: uris.FileSystem = None

    def tables(self) -> list[Parts]:
        """Its tables at any depth, without the hidden files, `_SUCCESS` and `_temporary`."""
        found = self.matching(["**", "*"], hidden=(".", "_"))
        return [parts for parts in found if re.fullmatch(TABLE_NAME, parts[-1])]

    def matching(self, pattern: Sequence[str], hidden: Parts = (".",)) -> list[Parts]:
        """The files that match, in order of name. One that has several names is given once."""
        _check_unversioned(self.label, self._enclosing_format())
        found = sorted(set(self._walk((), pattern, hidden, set())))
        if self.filesystem:
            return found
        root = Path(self.path).resolve()
        files: dict[Path, Parts] = {}
        for parts in found:
            real = root.joinpath(*parts).resolve()
            if real not in files or real == root.joinpath(*parts):
                files[real] = parts
        return sorted(files.values())

    def _walk(
        self, at: Parts, pattern: Sequence[str], hidden: Parts, above: set[str]
    ) -> Iterator[Parts]:
        path = join(self.path, *at)
        if (real := path if self.filesystem else os.path.realpath(path)) in above:
            return  # a link back to a folder that this one is in
        entries = self._entries(path)
        _check_unversioned(join(self.label, *at), self._table_format(path, entries))
        for wanted, rest in _steps(pattern):
            for name, is_folder in entries.items():
                if not fnmatchcase(name, wanted) or (name[0] in hidden and name[0] != wanted[0]):
                    continue
                if is_folder and rest:
                    yield from self._walk((*at, name), rest, hidden, above | {real})
                elif not (is_folder or rest):
                    yield (*at, name)

    def _entries(self, path: str) -> dict[str, bool]:
        """The names in a folder, and whether each is a folder."""
        if self.filesystem:
            from pyarrow.fs import FileSelector  # slow to import

            infos = self.filesystem.get_file_info(FileSelector(path, allow_not_found=True))
            return {info.base_name: not info.is_file for info in infos if info.base_name}
        try:
            with os.scandir(path or ".") as entries:
                # A broken link is taken for what its name suggests, so that reading it fails.
                return {e.name: e.is_dir() or not (e.is_file() or "." in e.name) for e in entries}
        except OSError as error:
            raise DataError(f"cannot read the folder {path}: {error.strerror}") from error

    def _table_format(self, path: str, entries: dict[str, bool]) -> str | None:
        """The kind of log in a folder, if one says which of its files are live."""
        notes = self._entries(join(path, "metadata")) if entries.get("metadata") else {}
        if any(".metadata.json" in name for name in notes):
            return "an Iceberg"
        return next((kind for log, kind in LOGS.items() if log in entries), None)

    def _enclosing_format(self) -> str | None:
        """The same for a table of which this folder is a partition, or Iceberg's `data`."""
        path, kind = self.path if self.filesystem else os.path.realpath(self.path), None
        with suppress(OSError, DataError):  # the user may have no right to list what is above
            while not kind and re.fullmatch("data|.+=.*", split(path)[1]) and split(path)[0]:
                path = split(path)[0]
                kind = self._table_format(path, self._entries(path))
        return kind


def _steps(pattern: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """What the next name may match, each with the pattern that then remains."""
    if pattern[0] == "**":
        yield "*", pattern
        yield from _steps(pattern[1:] or ["*"])
    else:
        yield pattern[0], pattern[1:]


def _check_unversioned(label: str, kind: str | None) -> None:
    if kind:
        raise DataError(
            f"the files in {label or '.'} belong to {kind} table, and include its deleted rows: "
            "export the live rows to Parquet, or pipe them in"
        )
