"""Where a table's bytes come from: files, folders, globs and pipes, compressed or not."""

import codecs
import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath
from typing import BinaryIO
from urllib.parse import unquote

import pyarrow as pa

from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError, UsageError
from clusterctl.files import uris

PARQUET = b"PAR1"
CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"} | {
    b"BZh%d1AY" % level: "bz2" for level in range(1, 10)
}
FOREIGN = {
    b"PK\x03\x04": "a zip archive or a workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\xfd7zXZ": "compressed with xz",
    b"ARROW1": "an Arrow file",
    b"SQLite f": "an SQLite database",
}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".parquet", ".pq"}
MAGIC_BYTES = 8


@dataclass(frozen=True)
class Source:
    """One file. `pipe` holds what follows `magic` in an input that can be read only once."""

    label: str
    path: str
    magic: bytes
    pipe: BinaryIO | None = None
    keys: dict[str, str] = field(default_factory=dict)  # from folders named like year=2024
    size: int = 0
    filesystem: uris.FileSystem = None  # unless the path is this machine's
    piped: bool = False

    @property
    def codec(self) -> str | None:
        """The compression, if there is any."""
        return _lookup(CODECS, self.magic)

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
        """The file as Arrow's own: its threads can hang at exit if they hold a Python one."""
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
        if self.pipe:
            with explained(self.label):
                yield self.magic + self.pipe.read(size - len(self.magic))
                yield from iter(partial(self.pipe.read, size), b"")
            return
        with self.seekable() as file:
            stream = pa.CompressedInputStream(file, self.codec) if self.codec else file
            yield from iter(partial(stream.read, size), b"")


def find_sources(data: str | None, stack: ExitStack, *, once: bool) -> list[Source]:
    """The files that DATA names, in order. Pipes are copied aside unless `once` will do."""
    if data is None or data == "-":
        if sys.stdin is None or (data is None and sys.stdin.isatty()):
            raise UsageError("no data: name a file, or pipe a table in")
        return [_piped("standard input", sys.stdin.buffer, stack, once)]
    with explained(uris.plain(data)):
        if uris.is_uri(data):
            return _remote(data)
        if Path(data).exists() and not (Path(data).is_file() or Path(data).is_dir()):
            return [_piped(data, stack.enter_context(Path(data).open("rb")), stack, once)]
        return [_stored(path, data) for path in _paths(data)]


@contextmanager
def explained(label: str) -> Iterator[None]:
    """Turn the system's and Arrow's failures to read into a message."""
    try:
        yield
    except (OSError, UnicodeError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise DataError(f"cannot read {label}: {reason}") from error


def _paths(data: str) -> list[str]:
    if Path(data).is_file():
        return [data]
    if data and Path(data).is_dir():
        paths = _tables_in(Path(data))
        if not paths:
            raise DataError(f"the folder {data} has no CSV, TSV or Parquet files")
        return paths
    paths = sorted(glob.glob(data, recursive=True))  # noqa: PTH207
    if not (paths := [path for path in paths if Path(path).is_file()]):
        raise DataError(f"no file matches {data}" if "*" in data else f"there is no file {data}")
    return paths


def _tables_in(folder: Path) -> list[str]:
    paths = sorted(folder.rglob("*"))
    return [str(path) for path in paths if _is_table(path.relative_to(folder)) and path.is_file()]


def _is_table(path: PurePath) -> bool:
    """Whether a file in a folder is data, unlike the hidden and `_SUCCESS` files of Spark."""
    return bool(
        TABLE_SUFFIXES.intersection(suffix.lower() for suffix in path.suffixes[-2:])
        and path.suffix.lower() in {*TABLE_SUFFIXES, ".gz", ".bz2", ".zst"}
        and not any(part.startswith((".", "_")) for part in path.parts)
    )


def _stored(path: str, data: str) -> Source:
    folders = Path(path).relative_to(data).parts[:-1] if Path(data).is_dir() else ()
    with explained(path), Path(path).open("rb") as file:
        magic, size = _magic(path, file), Path(path).stat().st_size
        return Source(path, str(Path(path).absolute()), magic, keys=_keys(folders), size=size)


def _remote(uri: str) -> list[Source]:
    """The files that a URI names: one, a folder, or those that match a pattern with *."""
    filesystem, path = uris.locate(uri)
    label = uris.plain(uri).rstrip("/")

    def source(label: str, path: str, folders: Sequence[str] = ()) -> Source:
        with explained(label), filesystem.open_input_file(path) as file:
            magic = _magic(label, file)
            return Source(label, path, magic, None, _keys(folders), file.size(), filesystem)

    if filesystem.get_file_info(path).is_file:
        return [source(label, path)]
    folder, base = (
        each.partition("*")[0].rpartition("/")[0] if "*" in path else each for each in (path, label)
    )
    names = [PurePath(name) for name in uris.files_under(filesystem, folder)]
    pattern = f"/{path.removeprefix(f'{folder}/')}"
    names = [n for n in names if (("/" / n).match(pattern) if "*" in path else _is_table(n))]
    if not names:
        raise DataError(f"there is no CSV, TSV or Parquet file at {label}")
    return list(in_parallel(lambda n: source(f"{base}/{n}", f"{folder}/{n}", n.parts[:-1]), names))


def _keys(folders: Sequence[str]) -> dict[str, str]:
    return {key: unquote(value) for key, _, value in (f.partition("=") for f in folders) if value}


def _opened(filesystem: uris.FileSystem, path: str) -> pa.NativeFile:
    return filesystem.open_input_file(path) if filesystem else pa.OSFile(os.fsencode(path))


def _piped(label: str, pipe: BinaryIO, stack: ExitStack, once: bool) -> Source:
    with explained(label):
        magic = _magic(label, pipe)
    if once and not magic.startswith((PARQUET, *CODECS)):
        return Source(label, "", magic, pipe, piped=True)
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
    return next((kind for start, kind in kinds.items() if magic.startswith(start)), None)
