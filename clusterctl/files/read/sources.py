"""Where a table's bytes come from: files, folders, globs and pipes, compressed or not."""

import codecs
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from posixpath import join
from typing import BinaryIO
from urllib.parse import unquote

import pyarrow as pa

from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError, UsageError
from clusterctl.files import uris
from clusterctl.files.read.finding import WILDCARD, Folder

# What files start with. A header of text may start with a format's letters, so more is looked at.
FORMATS = {
    rb"PAR1(?![\t\r\n -~])": "Parquet",
    rb"ARROW1\0|\xff{4}": "Arrow",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbook",
}
JSON_LINES = rb'(?:\xef\xbb\xbf)?\s*\{\s*["}]'
CODECS = {rb"\x1f\x8b": "gzip", rb"\x28\xb5\x2f\xfd": "zstd", rb"BZh[1-9]1AY&SY": "bz2"}
FOREIGN = {rb"\xfd7zXZ": "compressed with xz", rb"SQLite format 3\0": "an SQLite database"}
MAGIC_BYTES = 16
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Source:
    """One file. `pipe` holds what follows `magic` in an input that can be read only once."""

    label: str
    path: str
    magic: bytes
    pipe: BinaryIO | None = None
    keys: dict[str, str | None] = field(default_factory=dict)  # from folders named like year=2024
    size: int = 0
    filesystem: uris.FileSystem = None  # unless the path is this machine's
    piped: bool = False
    held: bytes | None = None  # text that stands for the file's own bytes

    @property
    def codec(self) -> str | None:
        """The compression, if there is any."""
        return _lookup(CODECS, self.magic)

    @cached_property
    def format(self) -> str:
        """What kind of table it holds."""
        start = next(self._bytes(MAGIC_BYTES), b"") if self.codec else self.magic
        if (kind := _lookup(FORMATS, start)) and self.codec:
            raise DataError(f"{self.label} is compressed, which only text may be: unpack it first")
        return kind or ("JSON lines" if re.match(JSON_LINES, start) else "text")

    def is_at(self, path: str) -> bool:
        """Whether a path is this file's, or that of a folder that it is in."""
        if self.filesystem or uris.is_uri(path):
            return f"{self.label}/".startswith(f"{uris.plain(path).rstrip('/')}/")
        with suppress(OSError):
            inside = Path(path).is_dir() and not self.piped
            places = Path(self.path).parents if inside else [Path(self.path)]
            return any(place.samefile(path) for place in places)
        return False

    @contextmanager
    def seekable(self) -> Iterator[pa.NativeFile]:
        """The file, opened by Arrow, whose threads can hang at exit if they hold a Python file."""
        with explained(self.label), _opened(self.filesystem, self.path) as file:
            file.seek(0)
            yield file

    def chunks(self, size: int, encoding: str) -> Iterator[bytes]:
        """The text as UTF-8, about `size` bytes at a time."""
        chunks = self._bytes(size)
        if codecs.lookup(encoding).name == "utf-8":
            yield from chunks
            return
        try:
            yield from (text.encode() for text in codecs.iterdecode(chunks, encoding))
        except UnicodeError as error:
            raise DataError(f"{self.label} is not {encoding} text: check --encoding") from error

    def between(self, start: int, stop: int, size: int) -> Iterator[bytes]:
        """A range of the stored bytes, `size` at a time."""
        with self.seekable() as file:
            yield from (file.read_at(min(size, stop - at), at) for at in range(start, stop, size))

    def _bytes(self, size: int) -> Iterator[bytes]:
        if self.held is not None:
            yield from (self.held[at : at + size] for at in range(0, len(self.held), size))
            return
        if self.pipe:
            with explained(self.label):
                yield self.magic + self.pipe.read(size - len(self.magic))
                yield from iter(partial(self.pipe.read, size), b"")
            return
        with self.seekable() as file:
            stream = pa.CompressedInputStream(file, self.codec) if self.codec else file
            yield from iter(partial(stream.read, size), b"")


def find_sources(data: str | None, stack: ExitStack, *, once: bool) -> list[Source]:
    """The files that DATA names, in order. A pipe is copied, unless it is read only `once`."""
    if data is None or data == "-":
        if sys.stdin is None or (data is None and sys.stdin.isatty()):
            raise UsageError("no data: name a file, or pipe a table in")
        return [_piped("standard input", sys.stdin.buffer, stack, once)]
    with explained(uris.plain(data)):
        if uris.is_uri(data):
            return _stored(uris.plain(data).rstrip("/"), *uris.locate(data))
        if Path(data).exists() and not (Path(data).is_file() or Path(data).is_dir()):
            return [_piped(data, stack.enter_context(Path(data).open("rb")), stack, once)]
        return _stored(data, None, data)


@contextmanager
def explained(label: str) -> Iterator[None]:
    """Turn the system's and Arrow's failures to read into a message."""
    try:
        yield
    except (OSError, UnicodeError, pa.ArrowException) as error:
        number = getattr(error, "errno", None)
        reason = os.strerror(number) if number else str(error).strip().partition("\n")[0]
        raise DataError(f"cannot read {label}: {reason}") from error


def _stored(label: str, filesystem: uris.FileSystem, path: str) -> list[Source]:
    """The file at a path, the tables in a folder, or the files that match a pattern."""
    if filesystem.get_file_info(path).is_file if filesystem else Path(path).is_file():
        return [_source(label, filesystem, path)]
    if is_folder := _is_folder(filesystem, path):
        folder = Folder(label, path, filesystem)
        if not (found := folder.tables()):
            raise DataError(f"the folder {label} has no tables, such as .csv or .parquet files")
    elif wildcard := WILDCARD.search(path):
        start = path.rfind("/", 0, wildcard.start()) + 1
        pattern = [name for name in path[start:].split("/") if name]
        folder = Folder(label.removesuffix(path[start:]), path[:start], filesystem)
        exists = _is_folder(filesystem, folder.path or ".")
        if not (found := folder.matching(pattern) if exists else []):
            raise DataError(f"no file matches {label}")
    else:
        raise DataError(f"there is no file {label}")

    def source(parts: Sequence[str]) -> Source:
        file = _source(join(folder.label, *parts), filesystem, join(folder.path, *parts))
        return replace(file, keys=_keys(parts[:-1])) if is_folder else file

    return list(in_parallel(source, found))


def _is_folder(filesystem: uris.FileSystem, path: str) -> bool:
    return uris.is_folder(filesystem, path) if filesystem else bool(path) and Path(path).is_dir()


def _source(label: str, filesystem: uris.FileSystem, path: str) -> Source:
    path = path if filesystem else str(Path(path).absolute())
    with explained(label), _opened(filesystem, path) as file:
        return Source(label, path, _magic(label, file), size=file.size(), filesystem=filesystem)


def _keys(folders: Sequence[str]) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in folders)
    return {key: None if value == HIVE_NULL else unquote(value) for key, _, value in pairs if value}


def _opened(filesystem: uris.FileSystem, path: str) -> pa.NativeFile:
    return filesystem.open_input_file(path) if filesystem else pa.OSFile(os.fsencode(path))


def _piped(label: str, pipe: BinaryIO, stack: ExitStack, once: bool) -> Source:
    with explained(label):
        magic = _magic(label, pipe)
    streamed = Source(label, "", magic, pipe, piped=True)
    if once and not streamed.codec and streamed.format == "text":
        return streamed
    try:
        copy = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        with open(copy.fileno(), "wb", closefd=False) as writer:
            writer.write(magic)
            shutil.copyfileobj(pipe, writer, 1 << 20)
    except OSError as error:
        problem = f"cannot keep a temporary copy of {label}: {error.strerror}"
        raise DataError(f"{problem}. Set TMPDIR to a folder with room") from error
    return Source(label, f"/dev/fd/{copy.fileno()}", magic, piped=True)


def _magic(label: str, file: BinaryIO) -> bytes:
    magic = file.read(MAGIC_BYTES)
    if kind := _lookup(FOREIGN, magic):
        raise DataError(f"{label} is {kind}: give the table as CSV, TSV or Parquet")
    return magic


def _lookup(kinds: dict[bytes, str], magic: bytes) -> str | None:
    return next((kind for start, kind in kinds.items() if re.match(start, magic)), None)
