"""The format that a file's name promises. It is written in that format, or refused."""

from collections.abc import Collection
from pathlib import PurePath

from clusterctl.errors import UsageError
from clusterctl.files import uris

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
SYNONYMS = {"tab": "tsv", "pq": "parquet", "ndjson": "jsonl", "htm": "html"}
NEUTRAL = ("txt", "dat", "data", "out", "tmp")  # they promise no format


def named_format(path: str) -> tuple[str | None, str | None]:
    """The format that the extension names, and the compression that a further one names."""
    name = PurePath(uris.plain(path).lower())
    codec = CODECS.get(name.suffix)
    word = (PurePath(name.stem) if codec else name).suffix.removeprefix(".")
    promises = word not in NEUTRAL and any(map(str.isalpha, word))  # unlike a date
    return SYNONYMS.get(word, word) if promises else None, codec


def report_format(path: str | None, *, json: bool = False, page: bool = False) -> str:
    """csv, tsv, json, or html for a report that has a `page`."""
    named = _one_of(path or "-", ["csv", "tsv", "json", *(["html"] if page else [])])
    return "json" if json else named


def clusters_format(path: str) -> str:
    """The format of the table of clusters."""
    return _one_of(path, ["csv", "tsv", "json", "geojson"])


def _one_of(path: str, known: Collection[str]) -> str:
    named, codec = named_format(path)
    if codec or (named and named not in known):
        raise unknown_format(path, known)
    return named or "csv"


def unknown_format(path: str, known: Collection[str], remedy: str = "") -> UsageError:
    """The refusal of a name that promises none of these formats."""
    *most, last = (f".{name}" for name in known)
    return UsageError(
        f"cannot write {PurePath(uris.plain(path)).suffix.lower()} files here: "
        f"use {', '.join(most)} or {last}{remedy}"
    )
