"""JSON lines: an object on each line, parsed by Arrow.

A key may first appear, or first have a fraction, on the last line. So the whole file is read once
for its columns and their types, and later passes parse just the columns that they want.
"""

import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import json

from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.files import arrow
from clusterctl.files.arrow import Schema
from clusterctl.files.read.delimited.records import MAX_ROW_BYTES, check_utf8
from clusterctl.files.read.notation import DecimalMark
from clusterctl.files.read.sources import Source
from clusterctl.files.read.typed import TypedFile, retyped

CHUNK_BYTES = 4 << 20
STRING_OR_NAN = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*")|NaN')
LONG_INTEGER = pa.decimal128(38)


class JsonFile(TypedFile):
    """A file of JSON lines whose types have been found."""

    def __init__(self, source: Source, encoding: str, mark: DecimalMark) -> None:
        self.source, self._encoding = source, encoding
        schemas = list(in_parallel(self._schema_of, self._lines()))
        try:
            self._types = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise DataError(f"a key in {source.label} has values of two types: {error}") from error
        super().__init__(source, self._types, mark)

    def batches(self, stored: list[str]) -> Iterator[pa.RecordBatch]:
        wanted = pa.schema(map(self._types.field, stored or self._types.names[:1]))
        for table in in_parallel(partial(self._parse, wanted), self._lines()):
            yield from filter(len, table.combine_chunks().to_batches())

    def _lines(self) -> Iterator[tuple[bytes, int]]:
        """The text in runs of whole lines, each with the number of its first."""
        rest, line = b"", 1
        for chunk in self.source.chunks(CHUNK_BYTES, self._encoding):
            text, _, rest = (rest + chunk).removeprefix(BOM_UTF8).rpartition(b"\n")
            if len(rest) > MAX_ROW_BYTES:
                raise DataError(f"{self.source.label} has a line of over {MAX_ROW_BYTES >> 20} MB")
            if text.strip():
                yield text, line
            line += chunk.count(b"\n")
        if rest.strip():
            yield rest, line

    def _schema_of(self, lines: tuple[bytes, int]) -> Schema:
        """The types of some lines, such that no value changes."""
        check_utf8(lines[0], self.source.label, lines[1])
        table, fields = self._parse(None, lines), []
        for field, cells in zip(table.schema, table.columns, strict=True):
            fields.append(retyped(field, _without_times))
            if field.type == pa.float64() and (np.abs(arrow.to_floats(cells)) >= 2.0**63).any():
                with suppress(DataError):  # Arrow takes integers beyond 63 bits for floats
                    self._parse(pa.schema([exact := field.with_type(LONG_INTEGER)]), lines)
                    fields[-1] = exact
        return pa.schema(fields)

    def _parse(self, schema: Schema | None, lines: tuple[bytes, int]) -> pa.Table:
        text, line = lines
        if b"NaN" in text:  # which is not JSON, but is how Python writes a gap
            text = STRING_OR_NAN.sub(lambda found: found[1] or b"null", text)
        try:
            return _parsed(text, schema)
        except pa.ArrowException as error:
            problem = re.sub(r"^JSON parse error: | in row \d+|: [A-Z_]+: .*", "", str(error))
            raise DataError(
                f"{self.source.label}, line {line + _sound_lines(text, schema)}: {problem}. "
                "JSON lines need one object on each line, and one type for each key"
            ) from error


def _parsed(text: bytes, schema: Schema | None) -> pa.Table:
    return json.read_json(
        pa.BufferReader(text),
        json.ReadOptions(use_threads=False, block_size=len(text) + 1),
        json.ParseOptions(schema, False, "infer" if schema is None else "ignore"),
    )


def _sound_lines(text: bytes, schema: Schema | None) -> int:
    """How many lines come before the first fault, which Arrow does not say."""

    def fails(end: int) -> bool:
        try:
            _parsed(b"{}\n" + text[:end], schema)
        except pa.ArrowException:
            return True
        return False

    return bisect_left([found.start() for found in re.finditer(b"\n", text)], True, key=fails)


def _without_times(kind: pa.DataType) -> pa.DataType:
    """Arrow takes some strings for times, which would be written back in another form."""
    return pa.string() if pa.types.is_timestamp(kind) else kind
