"""Files that appear whole or not at all: written under a hidden name, then renamed."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from clusterctl.errors import DataError

STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")

_unfinished: set[Path] = set()


def check_writable(path: str) -> None:
    """Refuse now a path that `atomic_file` would fail on after the work is done."""
    with _explained(path):
        if path.endswith(os.sep) or Path(path).is_dir():
            raise DataError(f"cannot write {path}: it is a folder. Name a file in it")
        if path in STANDARD_OUTPUT:
            return
        if Path(path).exists() and not os.access(path, os.W_OK):
            raise DataError(f"cannot write {path}: it is read-only")
        if _is_stream(path):
            return
        folder = Path(os.path.realpath(path)).parent
        if not folder.is_dir():
            raise DataError(f"cannot write {path}: there is no folder {folder}")
        with _draft_in(folder):
            pass


@contextmanager
def atomic_file(path: str) -> Iterator[BinaryIO]:
    """A file that takes this name if the block ends well. Devices and pipes are written as is."""
    with _explained(path), _opened(path) as file:
        yield file


def discard_unfinished() -> None:
    """Remove every draft, when the process is about to die without unwinding."""
    for draft in list(_unfinished):
        with suppress(OSError):
            draft.unlink()


def _opened(path: str) -> AbstractContextManager[BinaryIO]:
    if path in STANDARD_OUTPUT:
        return _standard_output()
    # Appending, because /dev/stderr or /dev/fd/3 may be a log that the shell opened with >>.
    return Path(path).open("ab") if _is_stream(path) else _replacing(Path(os.path.realpath(path)))


def _is_stream(path: str) -> bool:
    special = Path(path).exists() and not Path(path).is_file()
    return special or path == "/dev/stderr" or path.startswith("/dev/fd/")


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    if sys.stdout is None:
        raise DataError("standard output is closed: name a file with -o")
    sys.stdout.flush()
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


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
    draft = folder / f".clusterctl-{os.urandom(6).hex()}.part"
    _unfinished.add(draft)
    try:
        with draft.open("xb") as file:
            yield draft, file
    finally:
        with suppress(OSError):
            draft.unlink()
        _unfinished.discard(draft)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard output" if path == "-" else path
        raise DataError(f"cannot write {name}: {error.strerror or error}") from error
