"""A folder of parts that replaces an earlier one only when it is whole.

On disk it is filled under a hidden name, then renamed. An object store cannot rename, so there the
finished parts are copied in beside the old ones, which are then deleted. `_SUCCESS` is absent
meanwhile.
"""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from clusterctl.errors import DataError
from clusterctl.files import uris
from clusterctl.files.store.shards import Shards
from clusterctl.files.write.atomic import (
    check_writable,
    cleaning_up,
    committing,
    draft_name,
    sync,
    unfinished,
    writing,
)

MARK = "_SUCCESS"
OWN_FILES = re.compile(rf"part-\d{{5,}}\.[a-z0-9.]+|{MARK}|\.clusterctl-.*")


def check_folder(path: str) -> list[str]:
    """The files of an earlier output. Refuses a folder that has others, or cannot be made."""
    with writing(path):
        if uris.is_uri(path):
            names = list(uris.files_under(*uris.locate(path)))
        else:
            names = [each.name for each in Path(path).iterdir()] if Path(path).is_dir() else []
    if not all(map(OWN_FILES.fullmatch, names)):
        raise DataError(
            f"cannot write {uris.plain(path)}: the folder holds other files. Name a new one"
        )
    if not uris.is_uri(path):
        check_writable(f"{os.path.realpath(path)}.new")
    elif "/" not in uris.locate(path)[1]:
        raise DataError(f"cannot write {uris.plain(path)}: name a folder in the bucket")
    else:
        uris.make_folder(path)
        check_writable(uris.inside(path, MARK))
    return names


@contextmanager
def atomic_folder(path: str, shards: Shards[Any], extension: str) -> Iterator[list[str]]:
    """A path for each shard's part. If the block ends well, the parts replace the folder's."""
    earlier, remote = check_folder(path), uris.is_uri(path)
    names = _part_names(len(shards), extension, earlier if remote else ())
    drafting = _copied(path, names, earlier, shards) if remote else _renamed(path, names)
    with writing(path), drafting as draft:
        yield [uris.inside(draft, name) for name in names]


def _part_names(parts: int, extension: str, taken: Collection[str]) -> list[str]:
    """The first run of names that are all free. They sort in the order of their rows."""

    def run(start: int) -> list[str]:
        digits = max(len(str(start + parts)), 5)
        return [f"part-{at:0{digits}}{extension}" for at in range(start, start + parts)]

    return next(filter(set(taken).isdisjoint, map(run, count(0, parts))))


@contextmanager
def _renamed(path: str, names: list[str]) -> Iterator[str]:
    target = Path(os.path.realpath(path))
    with unfinished(target.parent) as draft, unfinished(target.parent) as old:
        draft.mkdir()
        yield str(draft)
        for name in {each.name for each in draft.iterdir()}.difference(names):
            (draft / name).unlink()  # half a part, from a worker that died
        (draft / MARK).touch()
        for each in (*draft.iterdir(), draft) if target.exists() else ():
            sync(each)
        with committing:
            with suppress(FileNotFoundError):
                target.rename(old)
            try:
                draft.rename(target)
            except OSError:
                old.rename(target)
                raise


@contextmanager
def _copied(uri: str, names: list[str], earlier: list[str], shards: Shards[Any]) -> Iterator[str]:
    draft, mark = uris.inside(uri, draft_name()), uris.inside(uri, MARK)
    sources, targets = ([uris.inside(each, name) for name in names] for each in (draft, uri))
    whole = False

    def clean_up() -> None:
        with suppress(OSError):
            if not whole:
                for target in targets:
                    uris.delete(target)
                if MARK in earlier:
                    _touch(mark)
        with suppress(OSError):
            uris.delete(draft)

    with cleaning_up(clean_up):
        uris.make_folder(draft)
        yield draft
        uris.delete(mark)
        for error in filter(None, shards.fetch(_copy, sources, targets)):
            raise error
        with committing:
            whole = True
            for name in set(earlier) - {MARK}:
                uris.delete(uris.inside(uri, name))
            if uris.exists(uri):  # a single file, which a store allows beside its namesake folder
                uris.delete(uri)
            _touch(mark)


def _copy(_: object, source: str, target: str) -> OSError | None:
    """The failure is returned, so that no part is still being copied when they are taken back."""
    try:
        uris.copy(source, target)
    except OSError as error:
        return error
    return None


def _touch(uri: str) -> None:
    with uris.uploading(uri):
        pass
