"""A folder of parts that appears whole or not at all: filled under a hidden name, then renamed.

An object store cannot rename a folder, so there the finished parts are moved one by one, and
`_SUCCESS`, which is written last, is what marks the folder as complete.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from clusterctl.errors import DataError
from clusterctl.files import uris
from clusterctl.files.write.atomic import check_writable, draft_name, unfinished, writing

MARK = "_SUCCESS"
_OURS = re.compile(rf"part-\d{{5,}}\.[a-z0-9.]+|{MARK}|\.clusterctl-.*")


def part_names(count: int, extension: str) -> list[str]:
    """Names that sort in the order of their rows."""
    digits = max(len(str(count)), 5)
    return [f"part-{at:0{digits}}{extension}" for at in range(count)]


def check_folder(path: str) -> None:
    """Refuse now a folder that cannot be made, or that holds anything but an earlier output."""
    with writing(path):
        if uris.is_uri(path):
            names = list(uris.files_under(*uris.locate(path)))
        else:
            names = [each.name for each in Path(path).iterdir()] if Path(path).is_dir() else []
        if names and not (all(map(_OURS.fullmatch, names))):
            raise DataError(
                f"cannot write {uris.plain(path)}: the folder holds other files. Name a new one"
            )
    check_writable(f"{os.path.realpath(path)}.new" if not uris.is_uri(path) else _beside(path))


@contextmanager
def atomic_folder(path: str, names: Sequence[str]) -> Iterator[list[str]]:
    """Where any machine may write each of these files, which then replace the folder's."""
    check_folder(path)
    with writing(path), (_moved if uris.is_uri(path) else _renamed)(path, names) as draft:
        yield [uris.inside(draft, name) for name in names]


@contextmanager
def _renamed(path: str, names: Sequence[str]) -> Iterator[str]:
    target = Path(os.path.realpath(path))
    with unfinished(target.parent) as draft, unfinished(target.parent) as old:
        draft.mkdir()
        yield str(draft)
        for name in {each.name for each in draft.iterdir()}.difference(names):
            (draft / name).unlink()  # half a part, from a worker that died
        (draft / MARK).touch()
        with suppress(FileNotFoundError):
            target.rename(old)
        draft.rename(target)


@contextmanager
def _moved(uri: str, names: Sequence[str]) -> Iterator[str]:
    draft = _beside(uri)
    (filesystem, folder), (_, hidden) = uris.locate(uri), uris.locate(draft)
    filesystem.create_dir(hidden)
    try:
        yield draft
        for name in uris.files_under(filesystem, folder):  # the mark sorts first
            filesystem.delete_file(f"{folder}/{name}")
        filesystem.create_dir(folder)
        for name in names:
            filesystem.move(f"{hidden}/{name}", f"{folder}/{name}")
        filesystem.open_output_stream(f"{folder}/{MARK}").close()
    finally:
        with suppress(OSError):
            filesystem.delete_dir(hidden)


def _beside(uri: str) -> str:
    """A new hidden name next to a URI's last one."""
    start, mark, options = uri.partition("?")
    parent = start.rstrip("/").rpartition("/")[0]
    if parent.endswith(":/"):
        raise DataError(f"cannot write {uris.plain(uri)}: name a folder in the bucket")
    return uris.inside(f"{parent}{mark}{options}", draft_name())
