"""`@kernel`: a hot loop, compiled by Numba on first use, cached, and run without the GIL."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import codegen, compiler

from clusterctl.core.jit.cache import KernelCache
from clusterctl.errors import UsageError

F = TypeVar("F", bound=Callable[..., Any])

# Enough to vectorise sums. Blanket fastmath would also assume that NaN and infinity never occur.
REORDERING = {"reassoc", "contract", "nsz", "arcp"}


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, fast: bool = False, inline: bool = False) -> Callable[[F], F]: ...
def kernel(function: F | None = None, /, *, fast: bool = False, inline: bool = False) -> Any:
    """Compile a function. `fast` lets arithmetic be reordered; `inline` pastes it into callers.

    Each new combination of argument types, array layouts and read-only flags compiles again.
    A `fast` loop that adds up must not also write to an array: it would be vectorised only when the
    arrays happen to lie apart, and so round differently from run to run.
    """
    if function is None:
        return partial(kernel, fast=fast, inline=inline)
    if numba.config.DISABLE_JIT:
        raise UsageError("clusterctl's kernels run only when compiled: unset NUMBA_DISABLE_JIT")
    compiled = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        fastmath=REORDERING if fast else False,
        inline="always" if inline else "never",
        no_cfunc_wrapper=True,
        pipeline_class=_Compiler,
    )
    # Numba's own cache misses edits to a callee in another file, and fails on a truncated entry.
    compiled._cache = KernelCache(function.__module__, function.__qualname__)
    return cast(F, compiled)


class _SelfContained(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel's machine code, which calls only its own copies of other kernels.

    Numba's loader would bind it to whichever copy came first. Copies can round differently, so
    results would depend on what had been compiled or loaded before.
    """

    def _finalize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr" and function.name.startswith("_ZN"):
                function.linkage = "internal"
        super()._finalize_final_module()


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = _SelfContained(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)
