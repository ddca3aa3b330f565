"""Compiled kernels on disk, one self-checking file for each signature.

An entry is used only if it is whole and was built from exactly these sources. Entries are code, so
they are kept only in folders that no other user can write.
"""

import hashlib
import logging
import os
import pickle
import re
import sys
import tempfile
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

CORE = Path(__file__).parents[1]
IMPORT = re.compile(r"\nfrom (clusterctl[\w.]*) import (\([^)]*|.*)")
# Numba's settings that change the code. One debugging run must not slow down all later ones.
SWITCHES = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")

log = logging.getLogger("clusterctl.compiling")


class KernelCache:
    """Stands in for the cache of one Numba dispatcher."""

    cache_path = None

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, f"{module}.{name}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None to have it compiled."""
        for folder in _folders():
            with suppress(OSError):
                entry = (folder / self._file_name(signature, context)).read_bytes()
                seal, payload = entry[:32], entry[32:]
                if seal == self._seal(payload):
                    return _unpacked(payload, context)
        log.info("compiling %s", self.name)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Keep a compiled kernel, if there is somewhere to keep it."""
        payload = _packed(result)
        if (folder := cache_folder()) is None:
            return
        with suppress(OSError), tempfile.TemporaryDirectory(dir=folder) as staging:
            staged = Path(staging, "entry")
            staged.write_bytes(self._seal(payload) + payload)
            staged.chmod(0o644)
            staged.replace(folder / self._file_name(signature, result.target_context))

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
    (name, kind, (code, bitcode)), *parts, environments = result._reduce()
    module = result.library._get_module_for_linking()
    named = (*module.functions, *module.global_variables)
    symbols = [each.name for each in named if not each.is_declaration]
    library = name, kind, (code, llvm.parse_assembly("").as_bitcode())
    # Restoring an environment imports its module, and some import SciPy. Empty ones go unused.
    environments = [each for each in environments if each.consts]
    return bytes(serialize.dumps((symbols, bitcode, library, *parts, environments)))


def _unpacked(payload: bytes, context: Any) -> Any:
    """The kernel, ready to run. What only a compiler needs, registries and bitcode, can wait."""
    symbols, bitcode, *parts = pickle.loads(payload)
    rtsys.initialize(context)
    context.codegen()._engine._defined_symbols.update(symbols)
    result = compiler.CompileResult._rebuild(context, *parts)
    result.library._get_module_for_linking = cache(partial(llvm.parse_bitcode, bitcode))
    return result


def cache_folder() -> Path | None:
    """Where newly compiled kernels go, if anywhere."""
    return next((each for each in _folders(create=True) if os.access(each, os.W_OK)), None)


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
