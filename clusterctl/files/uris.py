"""Paths such as s3://bucket/key, through pyarrow's filesystems."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from clusterctl.errors import DataError

FileSystem: TypeAlias = Any

OBJECT_STORES = ("s3", "gcs", "abfs")  # where a file appears only when its upload is complete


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

    try:
        filesystem, path = fs.FileSystem.from_uri(uri)
    except (ArrowException, OSError, ValueError, ImportError) as error:
        reason = str(error).replace(uri, plain(uri)).partition("\n")[0]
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


def download(uri: str) -> bytes:
    """A small file's bytes."""
    filesystem, path = locate(uri)
    with filesystem.open_input_stream(path, compression=None) as file:
        return bytes(file.read())


@contextmanager
def uploading(uri: str) -> Iterator[BinaryIO]:
    """A file that is sent if the block ends well: Arrow cannot call off an upload."""
    filesystem, path = locate(uri)
    draft = path if filesystem.type_name in OBJECT_STORES else f"{path}.part"
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        with filesystem.open_output_stream(draft, compression=None) as stream:
            shutil.copyfileobj(file, stream, 1 << 20)
    if draft != path:
        filesystem.move(draft, path)
