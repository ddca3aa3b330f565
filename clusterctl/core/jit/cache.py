"""Compiled kernels on disk, one self-checking file for each signature.

An entry is used only if it is whole and was built from exactly these sources. Entries are code, so
they are kept only in folders that no other user can write. Versions can share a folder, since an
entry is named by its sources.
"""

import hashlib
import logging
import os
import pickle
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import compiler, serialize, sigutils
from numba.core.runtime import rtsys

from clusterctl.core.jit.linking import for_callers
from clusterctl.errors import ClusterctlError

CORE = Path(__file__).parents[1]
IMPORT = re.compile(r"\nfrom (clusterctl[\w.]*) import (\([^)]*|.*)")
# Numba's settings that change the code. One debugging run must not slow down all later ones.
SWITCHES = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")
KEPT_SECONDS = 30 * 24 * 3600
WARMED = "clusterctl.core.warmed."  # starts the name of an empty file for each warmed level

log = logging.getLogger("clusterctl.compiling")


class KernelCache:
    """Stands in for the cache of one Numba dispatcher."""

    cache_path = None

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, f"{module}.{name}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None to have it compiled."""
        for folder in _folders():
            path = folder / self._file_name(signature, context)
            with suppress(Exception):  # whatever is wrong with an entry, compiling mends it
                entry = path.read_bytes()
                if entry[:32] == self._seal(entry[32:]):
                    with suppress(OSError):
                        os.utime(path)  # marks it as in use
                    return _unpacked(entry[32:], context)
        _writable_folder()  # warns, before the wait, if the work cannot be kept
        log.info("compiling %s", self.name)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Keep a compiled kernel, if there is somewhere to keep it."""
        if (folder := _writable_folder()) is None:
            return
        payload, name = _packed(result), self._file_name(signature, result.target_context)
        with suppress(OSError):
            handle, staged = tempfile.mkstemp(prefix=name, dir=folder)
            with open(handle, "wb") as stream:  # noqa: PTH123
                stream.write(self._seal(payload) + payload)
                os.fchmod(handle, 0o644)
            Path(staged).replace(folder / name)

    def flush(self) -> None:
        """Nothing is held in memory."""

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(_digest(self.module) + payload).digest()

    def _file_name(self, signature: Any, context: Any) -> str:
        arguments, _ = sigutils.normalize_signature(signature)
        processor, switches = context.codegen().magic_tuple(), attrgetter(*SWITCHES)(numba.config)
        target = (_digest(self.module), sys.version, processor, switches, str(arguments))
        return f"{self.name}-{hashlib.sha256(repr(target).encode()).hexdigest()[:16]}"


def _packed(result: Any) -> bytes:
    (name, kind, (code, _)), *parts, environments = result._reduce()
    own = result.library
    named = (*own._final_module.functions, *own._final_module.global_variables)
    symbols = [each.name for each in named if not each.is_declaration]
    library = name, kind, (code, llvm.parse_assembly("").as_bitcode())
    # Restoring an environment imports its module, and some import SciPy. Empty ones go unused.
    environments = [each for each in environments if each.consts]
    linking = symbols, own.bitcode, own.is_long, own.linked
    return bytes(serialize.dumps((*linking, library, *parts, environments)))


def _unpacked(payload: bytes, context: Any) -> Any:
    """The kernel, ready to run. What only a compiler needs, registries and bitcode, can wait."""
    symbols, bitcode, is_long, linked, *parts = pickle.loads(payload)
    rtsys.initialize(context)
    engine = context.codegen()._engine
    for symbol in linked.keys() - engine._defined_symbols - {*symbols}:
        engine._ee.add_object_file(llvm.ObjectFileRef.from_data(linked[symbol]))
    engine._defined_symbols.update(symbols, linked)
    result = compiler.CompileResult._rebuild(context, *parts)
    result.library.linked = linked
    result.library._get_module_for_linking = partial(for_callers, bitcode, is_long)
    return result


def cache_folder() -> Path:
    """Where newly compiled kernels go. The error says why there is no such place."""
    for folder in _folders(create=True):
        if os.access(folder, os.W_OK):
            return folder
    if not (chosen := os.environ.get("CLUSTERCTL_CACHE_DIR")):
        problem = "no usual folder is private and writable: set CLUSTERCTL_CACHE_DIR to one that is"
    elif Path(chosen).is_dir() and Path(chosen).stat().st_mode & 0o022:
        problem = f"other users can write CLUSTERCTL_CACHE_DIR: run chmod go-w {chosen}"
    else:
        problem = f"CLUSTERCTL_CACHE_DIR, {chosen}, is not a folder that you own and can write"
    raise ClusterctlError(f"compiled kernels cannot be kept, since {problem}")


def is_warmed(level: str) -> bool:
    """Whether `warmup` has compiled every kernel for a level of the instruction set."""
    return any((folder / (WARMED + level)).exists() for folder in _folders())


@cache
def _writable_folder() -> Path | None:
    """The cache folder, cleared of entries that no installed version has used for a month."""
    try:
        folder = cache_folder()
    except ClusterctlError as error:
        log.warning("%s", error)
        return None
    for entry in folder.glob("clusterctl.core.*"):
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - KEPT_SECONDS:
                entry.unlink()
    return folder


def _folders(create: bool = False) -> Iterator[Path]:
    """The folders that only this user, or whoever installed the package, can write."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    scratch = os.environ.get("TMPDIR") or "/tmp"
    usual = [
        CORE / "__pycache__" / "kernels",
        Path(user_cache, "clusterctl"),
        Path(scratch, f"clusterctl-{os.getuid()}"),
    ]
    chosen = os.environ.get("CLUSTERCTL_CACHE_DIR")
    for folder in [Path(chosen)] if chosen else filter(Path.is_absolute, usual):
        try:
            if create:
                folder.mkdir(mode=0o755, parents=True, exist_ok=True)
            owners, status = {folder.lstat().st_uid, folder.stat().st_uid}, folder.stat()
        except OSError:
            continue
        if owners <= {os.getuid(), CORE.stat().st_uid} and not status.st_mode & 0o022:
            yield folder


@cache
def _digest(module: str) -> bytes:
    """A digest of a module and all that it imports from the package, however indirectly."""
    reached = [module]
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__}".encode())
    for name in reached:
        source, imported = _source(name)
        digest.update(source)
        reached += [each for each in imported if each not in reached]
    return digest.digest()


@cache
def _source(module: str) -> tuple[bytes, list[str]]:
    """A module's text, and the modules of the package that it imports."""
    text = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    candidates = [
        each
        for package, names in IMPORT.findall(text)
        for each in (package, *(f"{package}.{name}" for name in re.findall(r"\w+", names)))
    ]
    return text.encode(), [each for each in dict.fromkeys(candidates) if each in sys.modules]
