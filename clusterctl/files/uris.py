"""Paths such as s3://bucket/key, through pyarrow's filesystems."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias
from urllib.parse import quote

from clusterctl.errors import DataError

FileSystem: TypeAlias = Any

OBJECT_STORES = ("s3", "gcs", "abfs")  # where a file appears only when its upload is complete

_begun: dict[str, Any] = {}  # uploads that were begun as a check, by URI


def is_uri(path: str) -> bool:
    """Whether a path starts with a scheme."""
    return re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", path) is not None


def plain(path: str) -> str:
    """A path without a URI's password and options: fit to show, and ending with its extension."""
    return re.sub(r"://[^/@]*:[^@]*@", "://", path).partition("?")[0] if is_uri(path) else path


def inside(folder: str, name: str) -> str:
    """The path of a file in a folder. A URI keeps its options."""
    start, mark, options = folder.partition("?") if is_uri(folder) else (folder, "", "")
    return f"{start.rstrip('/')}/{name}{mark}{options}"


@cache
def locate(uri: str) -> tuple[FileSystem, str]:
    """A URI's filesystem, and its path there."""
    from pyarrow import ArrowException, fs  # slow to import

    start, mark, options = uri.partition("?")
    *host, key = start.split("/", 3)
    key = quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", key), safe="%/:@") if len(host) > 2 else key
    escaped = "/".join([*host, key]) + mark + options
    try:
        filesystem, path = fs.FileSystem.from_uri(escaped)
    except (ArrowException, OSError, ValueError, ImportError) as error:
        reason = str(error).replace(escaped, plain(uri)).partition("\n")[0]
        raise DataError(f"cannot use {plain(uri)}: {reason}") from None
    return filesystem, path.rstrip("/")


def files_under(filesystem: FileSystem, folder: str) -> dict[str, int]:
    """The size of each file at any depth, by its path within the folder, in order."""
    from pyarrow.fs import FileSelector

    found = filesystem.get_file_info(FileSelector(folder, allow_not_found=True, recursive=True))
    return dict(sorted((f.path.removeprefix(f"{folder}/"), f.size) for f in found if f.is_file))


def is_folder(filesystem: FileSystem, path: str) -> bool:
    """Whether there is a folder, a bucket or a prefix of this name."""
    return bool(filesystem.get_file_info(path).type.name == "Directory")


def exists(path: str) -> bool:
    """Whether there is a file at a URI, or anything at a path."""
    if not is_uri(path):
        return Path(path).exists()
    filesystem, own = locate(path)
    return bool(filesystem.get_file_info(own).is_file)


def make_folder(uri: str) -> None:
    """Make a folder, where files need one."""
    filesystem, path = locate(uri)
    if filesystem.type_name not in OBJECT_STORES:
        filesystem.create_dir(path)


def delete(uri: str) -> None:
    """Delete a file or a folder, if there is one."""
    filesystem, path = locate(uri)
    _begun.pop(uri, None)  # S3 may let a deletion outrank an upload that began before it
    if exists(uri):
        filesystem.delete_file(path)
    elif is_folder(filesystem, path):
        filesystem.delete_dir(path)


def download(uri: str) -> bytes:
    """A small file's bytes."""
    filesystem, path = locate(uri)
    with filesystem.open_input_stream(path, compression=None) as file:
        return bytes(file.read())


def check_upload(uri: str) -> None:
    """Refuse now what `uploading` would fail on. In S3, that is done by beginning the upload."""
    filesystem, path = locate(uri)
    with suppress(OSError):  # the right to write does not bring the right to list
        if is_folder(filesystem, path):
            raise DataError(f"cannot write {plain(uri)}: it is a folder. Name a file in it")
    if filesystem.type_name == "s3":
        _begun[uri] = _begun.get(uri) or _output_stream(filesystem, path)
        return
    in_store = filesystem.type_name in OBJECT_STORES  # where only a bucket has to exist
    folder = path.partition("/")[0] if in_store else path.rpartition("/")[0]
    if not is_folder(filesystem, folder):
        raise DataError(f"cannot write {plain(uri)}: there is no bucket or folder {folder}")


@contextmanager
def uploading(uri: str) -> Iterator[BinaryIO]:
    """A file that is sent if the block ends well."""
    filesystem, path = locate(uri)
    draft = path if filesystem.type_name in OBJECT_STORES else f"{path}.part"
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        stream = _begun.pop(uri, None) or _output_stream(filesystem, draft)
        shutil.copyfileobj(file, stream, 1 << 20)
        stream.close()
    if draft != path:
        filesystem.move(draft, path)


def copy(source: str, target: str) -> None:
    """Copy a file through this machine. S3's own copying is a further right, and ends at 5 GB."""
    filesystem, path = locate(source)
    with uploading(target) as file, filesystem.open_input_stream(path, compression=None) as stream:
        shutil.copyfileobj(stream, file, 8 << 20)


def _output_stream(filesystem: FileSystem, path: str) -> Any:
    """A stream that is never freed: Arrow would close it, and so publish an unfinished file."""
    import ctypes  # few runs need it

    stream = filesystem.open_output_stream(path, compression=None)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(stream))
    return stream
