"""Writing columns as CSV, TSV, JSON lines, Parquet or GeoJSON.

Parts are encoded, and compressed, on any thread; only the writing itself is in order.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import pyarrow as pa

from clusterctl.core.arrays import Columns
from clusterctl.core.threads import in_parallel
from clusterctl.errors import UsageError
from clusterctl.files import arrow, uris
from clusterctl.files.arrow import Array, Schema
from clusterctl.files.read.tables import Table
from clusterctl.files.text import delimited, json_objects
from clusterctl.files.write.atomic import atomic_file
from clusterctl.files.write.extensions import CODECS, named_format, unknown_format
from clusterctl.files.write.geojson import write_collection
from clusterctl.settings.writing import Writing
from clusterctl.text import harmless

PREVIEW_ROWS = 10
ARRAY_ROWS = 1 << 15
FORMATS = ("csv", "tsv", "parquet", "jsonl", "geojson")


@dataclass(frozen=True)
class Encoded:
    """Some rows, ready to write."""

    header: bytes  # what the file starts with, if these rows are its first
    rows: Any  # bytes, a record batch, or the lines of a preview


@dataclass(frozen=True)
class Output:
    """Where rows go, and in what form."""

    path: str
    format: str  # csv, jsonl, parquet or geojson
    delimiter: str = ","
    decimal: str = "."
    codec: str | None = None
    preview: bool = False

    @classmethod
    def of(cls, writing: Writing, table: Table | None = None, *, preview: bool = False) -> "Output":
        """The format that --to or the extension names. CSV follows the table's own dialect."""
        path = writing.output or "-"
        promised, codec = named_format(path)
        named = writing.to or promised
        if named and named not in FORMATS:
            raise unknown_format(path, FORMATS, ", or name the format with --to")
        if named in ("parquet", "geojson") and codec:
            shown = uris.plain(path)
            raise UsageError(f"{named} cannot be compressed: drop the last extension of {shown}")
        if named == "jsonl" or (named in ("parquet", "geojson") and not preview):
            return cls(path, named, codec=codec, preview=preview)
        output = cls(path, "csv", "\t" if named == "tsv" else ",", codec=codec, preview=preview)
        if not (table and table.dialect):
            return output
        from_tsv = writing.to or named_format(table.files[0].source.label)[0] == "tsv"
        converts = named == "tsv" or (
            named == "csv" and from_tsv and table.dialect.delimiter == "\t"
        )
        delimiter = output.delimiter if converts else table.dialect.delimiter
        return replace(output, delimiter=delimiter, decimal="," if table.decimal == "," else ".")

    @property
    def extension(self) -> str:
        """What a file of this format and compression ends with."""
        name = "tsv" if self.format == "csv" and self.delimiter == "\t" else self.format
        return f".{name}" + "".join(end for end, codec in CODECS.items() if codec == self.codec)

    def encode(self, columns: dict[str, Array], schema: Schema | None = None) -> Encoded:
        """Whole rows. `schema` has the stored types and metadata of any of the columns."""
        if self.format == "parquet":
            from clusterctl.files.write.parquet import record_batch  # slow to import

            return Encoded(b"", record_batch(columns, schema))
        if self.format == "geojson":
            raise UsageError("GeoJSON is for labelled rows and --clusters: use another format")
        if self.format == "jsonl":
            return Encoded(b"", self._packed(arrow.join([json_objects(columns), "\n"])))
        return self.extend(self.header(columns), self.lines(list(columns.values())), {})

    def extend(self, header: str, lines: Array, new: dict[str, Array]) -> Encoded:
        """Rows of CSV text, with more cells after them."""
        *cells, last = [lines, *delimited(list(new.values()), self.delimiter, self.decimal)]
        rows = arrow.join([*cells, arrow.join([last, "\n"])], self.delimiter)
        header = self.delimiter.join([header, self.header(new)]) if new else header
        return Encoded(f"{header}\n".encode(), self._packed(rows))

    def header(self, names: Iterable[str]) -> str:
        """Names as a line of CSV text."""
        return self.delimiter.join(delimited([arrow.texts(names)], self.delimiter)[0].to_pylist())

    def lines(self, columns: Sequence[Array]) -> Array:
        """Columns as lines of CSV text. An empty row starts with "", or readers would drop it."""
        lines = arrow.join(delimited(columns, self.delimiter, self.decimal), self.delimiter)
        empty = arrow.lengths(lines) < len(columns)
        quoted = '""' + self.delimiter * (len(columns) - 1)
        return arrow.choose(empty, quoted, lines) if empty.any() else lines

    def write(self, parts: Iterable[Encoded]) -> None:
        """Write at least one part. Every part is consumed, even for a preview."""
        with atomic_file(self.path) as file:
            if self.preview:
                _write_preview(file, parts)
            elif self.format == "parquet":
                from clusterctl.files.write.parquet import write_parquet  # slow to import

                write_parquet(file, (part.rows for part in parts))
            elif self.format == "geojson":
                write_collection(file, (part.rows for part in parts))
            else:
                for at, part in enumerate(parts):
                    file.writelines([self._compressed(part.header), part.rows][bool(at) :])

    def _packed(self, rows: Array) -> Any:
        if self.preview:
            return rows[:PREVIEW_ROWS].to_pylist()
        return self._compressed(arrow.contents(rows))

    def _compressed(self, data: bytes | memoryview) -> Any:
        """A whole compressed stream: in all three formats, streams end to end are one file."""
        if self.codec == "bz2":
            import bz2  # Arrow cannot compress it in one call

            return bz2.compress(data)
        return pa.Codec(self.codec, 3).compress(data) if self.codec else data


def write_arrays(chunks: Iterable[Columns], writing: Writing, *, preview: bool = False) -> None:
    """Write a table of our own making, from at least one chunk of named vectors."""
    output = Output.of(writing, preview=preview)

    def pieces() -> Iterator[Columns]:
        for chunk in chunks:
            for start in range(0, row_count(chunk) or 1, ARRAY_ROWS):
                yield {name: values[start : start + ARRAY_ROWS] for name, values in chunk.items()}
                if preview and row_count(chunk) >= PREVIEW_ROWS:
                    return

    def encode(piece: Columns) -> Encoded:
        return output.encode({name: arrow.from_numpy(values) for name, values in piece.items()})

    output.write(in_parallel(encode, pieces()))


def row_count(columns: Columns) -> int:
    """How many rows some columns have."""
    return len(next(iter(columns.values())))


def _write_preview(file: BinaryIO, parts: Iterable[Encoded]) -> None:
    header, lines = "", list[str]()
    for part in parts:
        header, lines = part.header.decode(), [*lines, *part.rows][:PREVIEW_ROWS]
    shown = (harmless(line[:-1], keep="\t") for line in [header, *lines] if line)
    file.writelines(f"{line}\n".encode() for line in shown)
