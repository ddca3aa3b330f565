"""A list that stays in memory up to an allowance, and goes on in temporary files.

The files have no names, so only this process can read them, and they go however it ends. They are
read with `pread`, since mapped pages would count as the process's own memory. A file is freed
with its last value, so turning one list into another takes the disk space of about one.
"""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from clusterctl.core.arrays import Ints
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError

T = TypeVar("T")
R = TypeVar("R")

ALIGNMENT = 64
FILE_BYTES = 32 << 20
FILE_SHARE = 16  # or a sixteenth of all that is spilled, if that is more, to keep files few


class _File:
    """A temporary file that lasts as long as anything refers to it."""

    def __init__(self) -> None:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        self.descriptor, self.size = file.fileno(), 0


@dataclass(frozen=True)
class _Spilled:
    """Where a value lies in a file: its pickle, then each of its arrays."""

    file: _File
    offset: int
    starts: Ints
    stops: Ints


class SpillList(Generic[T]):
    """Values in order, of which the first `allowance` bytes are in memory."""

    def __init__(self, allowance: float) -> None:
        self.allowance, self.held, self.spilled = allowance, 0, 0
        self._entries: list[T | _Spilled] = []
        self._file: _File | None = None

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[T]:
        return map(self._value, self._entries)

    def append(self, value: T, size: int) -> None:
        """Keep a value that takes `size` bytes."""
        if self.held + size <= self.allowance:
            self.held += size
            self._entries.append(value)
        else:
            self._entries.append(self._spill(value))

    def each(self, function: Callable[[T], R], *, consume: bool = False) -> Iterator[R]:
        """The function of every value, on the pool. `consume` frees each after its turn."""
        entries = self._drained() if consume else self._entries
        return in_parallel(lambda entry: function(self._value(entry)), entries)

    def _drained(self) -> Iterator[T | _Spilled]:
        self._entries.reverse()
        while self._entries:
            yield self._entries.pop()

    def _spill(self, value: T) -> _Spilled:
        arrays: list[pickle.PickleBuffer] = []
        frame = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
        views = [memoryview(frame), *(array.raw() for array in arrays)]
        sizes = np.array([len(view) for view in views])
        padded = sizes + -sizes % ALIGNMENT
        starts = np.cumsum(padded) - padded
        with _explained():
            if not self._file or self._file.size > max(FILE_BYTES, self.spilled // FILE_SHARE):
                self._file = _File()
            file, offset = self._file, self._file.size
            for view, start in zip(views, starts.tolist(), strict=True):
                done = 0
                while done < len(view):
                    done += os.pwrite(file.descriptor, view[done:], offset + start + done)
        file.size += int(padded.sum())
        self.spilled += int(padded.sum())
        return _Spilled(file, offset, starts, starts + sizes)

    def _value(self, entry: T | _Spilled) -> T:
        if not isinstance(entry, _Spilled):
            return entry
        data = np.empty(entry.stops[-1], np.uint8).data
        with _explained():
            os.preadv(entry.file.descriptor, [data], entry.offset)
        frame, *arrays = (data[a:b] for a, b in zip(entry.starts, entry.stops, strict=True))
        value: T = pickle.loads(frame, buffers=arrays)
        return value


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f"cannot keep the rows that do not fit in memory in {tempfile.tempdir or 'TMPDIR'}: "
            f"{error.strerror}. Set TMPDIR to a folder with room, or raise --memory-limit"
        ) from error
