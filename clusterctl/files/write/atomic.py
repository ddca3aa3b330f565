"""Files that appear whole or not at all: written under a hidden name, then renamed."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from clusterctl.errors import DataError
from clusterctl.files import uris

STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")

_unfinished: set[Path] = set()


def check_writable(path: str) -> None:
    """Refuse now a path that `atomic_file` would fail on after the work is done."""
    with writing(path):
        if uris.is_uri(path):
            _check_remote(path)
            return
        if path.endswith(os.sep) or Path(path).is_dir():
            raise DataError(f"cannot write {path}: it is a folder. Name a file in it")
        if path in STANDARD_OUTPUT:
            return
        with suppress(FileNotFoundError):
            Path(path).stat()  # unlike `exists`, it always reports a name that is too long
            if not os.access(path, os.W_OK):
                raise DataError(f"cannot write {path}: it is read-only")
        if is_stream(path):
            return
        folder = Path(os.path.realpath(path)).parent
        if not folder.is_dir():
            raise DataError(f"cannot write {path}: there is no folder {folder}")
        with _draft_in(folder):
            pass


@contextmanager
def atomic_file(path: str) -> Iterator[BinaryIO]:
    """A file that takes this name if the block ends well. Devices and pipes are written as is."""
    with writing(path), _opened(path) as file:
        yield file


def discard_unfinished() -> None:
    """Remove every draft, when the process is about to die without unwinding."""
    for draft in list(_unfinished):
        _remove(draft)


def draft_name() -> str:
    """A new hidden name."""
    return f".clusterctl-{os.urandom(6).hex()}.part"


@contextmanager
def unfinished(folder: Path) -> Iterator[Path]:
    """A hidden name in a folder. Whatever is left under it is removed, on a signal too."""
    draft = folder / draft_name()
    _unfinished.add(draft)
    try:
        yield draft
    finally:
        _remove(draft)
        _unfinished.discard(draft)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        if draft.is_dir():  # renamed first, so that no worker can add to it meanwhile
            shutil.rmtree(draft.rename(draft.with_suffix(".gone")))
        draft.unlink()


def _check_remote(uri: str) -> None:
    filesystem, path = uris.locate(uri)
    if uris.is_folder(filesystem, path):
        raise DataError(f"cannot write {uris.plain(uri)}: it is a folder. Name a file in it")
    in_store = filesystem.type_name in uris.OBJECT_STORES  # where only a bucket has to exist
    folder = path.partition("/")[0] if in_store else path.rpartition("/")[0]
    if not uris.is_folder(filesystem, folder):
        raise DataError(f"cannot write {uris.plain(uri)}: there is no bucket or folder {folder}")


def _opened(path: str) -> AbstractContextManager[BinaryIO]:
    if uris.is_uri(path):
        return uris.uploading(path)
    if path in STANDARD_OUTPUT:
        return _standard_output()
    # Appending, because /dev/stderr or /dev/fd/3 may be a log that the shell opened with >>.
    return Path(path).open("ab") if is_stream(path) else _replacing(Path(os.path.realpath(path)))


def is_stream(path: str) -> bool:
    """Whether a path is a device or a pipe, which cannot be replaced."""
    special = Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir())
    return special or path in (*STANDARD_OUTPUT, "/dev/stderr") or path.startswith("/dev/fd/")


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    if sys.stdout is None:
        raise DataError("standard output is closed: name a file with -o")
    sys.stdout.flush()
    # Under PYTHONUNBUFFERED, sys.stdout.buffer is a raw file, which may write only part of a chunk.
    with open(sys.stdout.fileno(), "wb", closefd=False) as file:
        yield file


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    with _draft_in(target.parent) as (draft, file):
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        yield file
        file.close()
        draft.replace(target)


@contextmanager
def _draft_in(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    with unfinished(folder) as draft, draft.open("xb") as file:
        yield draft, file


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Turn the system's failures to write into a message."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard output" if path == "-" else uris.plain(path)
        raise DataError(f"cannot write {name}: {error.strerror or error}") from error
