"""Files that appear whole or not at all: written under a hidden name, then renamed."""

import os
import shutil
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from clusterctl.errors import DataError
from clusterctl.files import uris

STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")

_cleanups: list[Callable[[], None]] = []
committing = threading.Lock()  # held over steps that a signal must not come between


def check_writable(path: str) -> None:
    """Refuse now a path that `atomic_file` would fail on after the work is done."""
    with writing(path):
        if uris.is_uri(path):
            uris.check_upload(path)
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
        with unfinished(folder) as draft:
            draft.touch()


@contextmanager
def atomic_file(path: str) -> Iterator[BinaryIO]:
    """A file that takes this name if the block ends well. Devices and pipes are written as is."""
    with writing(path), _opened(path) as file:
        yield file


def discard_unfinished() -> None:
    """Remove every draft, when the process is about to die without unwinding."""
    with committing:
        for cleanup in _cleanups[::-1]:
            cleanup()


def draft_name() -> str:
    """A new hidden name."""
    return f".clusterctl-{os.urandom(6).hex()}.part"


@contextmanager
def cleaning_up(cleanup: Callable[[], None]) -> Iterator[None]:
    """Call a function when the block ends, or when a signal ends the process."""
    _cleanups.append(cleanup)
    try:
        yield
    finally:
        cleanup()
        _cleanups.remove(cleanup)


@contextmanager
def unfinished(folder: Path) -> Iterator[Path]:
    """A hidden name in a folder. Whatever is left under it is removed."""
    draft = folder / draft_name()
    with cleaning_up(partial(_remove, draft)):
        yield draft


def sync(path: Path) -> None:
    """Wait until a file or folder is on disk. Otherwise a power cut can leave its name empty."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        if draft.is_dir():  # renamed first, so that no worker can add to it meanwhile
            shutil.rmtree(draft.rename(draft.with_suffix(".gone")))
        draft.unlink()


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
    if sys.__stdout__ is None:
        raise DataError("standard output is closed: name a file with -o")
    sys.stdout.flush()
    # Under PYTHONUNBUFFERED, sys.stdout.buffer is a raw file, which may write only part of a chunk.
    with open(sys.stdout.fileno(), "wb", closefd=False) as file:
        yield file


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    with unfinished(target.parent) as draft:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
        if target.exists():
            sync(draft)
        draft.replace(target)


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
