"""`@kernel`: a hot loop, compiled by Numba on first use, cached, and run without the GIL."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast, overload

import numba

from clusterctl.core.jit.cache import KernelCache
from clusterctl.core.jit.linking import Compiler
from clusterctl.core.jit.processor import choose_level
from clusterctl.errors import UsageError

F = TypeVar("F", bound=Callable[..., Any])

# Enough to vectorise sums. Blanket fastmath would also assume that NaN and infinity never occur.
REORDERING = {"reassoc", "contract", "nsz", "arcp"}

choose_level()  # Numba reads its target once, when the first kernel is declared


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(
    *, fast: bool = False, inline: bool = False, inner: bool = False
) -> Callable[[F], F]: ...
def kernel(
    function: F | None = None, /, *, fast: bool = False, inline: bool = False, inner: bool = False
) -> Any:
    """Compile a function. `fast` lets arithmetic be reordered; `inline` pastes it into callers.

    An `inner` kernel compiles sooner, but only other kernels may call it, never Python.
    Each new combination of argument types, array layouts and read-only flags compiles again.
    A `fast` loop that adds up must not also write to an array: it would be vectorised only when the
    arrays happen to lie apart, and so round differently from run to run.
    """
    if function is None:
        return partial(kernel, fast=fast, inline=inline, inner=inner)
    if numba.config.DISABLE_JIT:
        raise UsageError("clusterctl's kernels run only when compiled: unset NUMBA_DISABLE_JIT")
    compiled = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        fastmath=REORDERING if fast else False,
        inline="always" if inline else "never",
        no_cfunc_wrapper=True,
        no_cpython_wrapper=inner,
        pipeline_class=Compiler,
    )
    # Numba's own cache misses edits to a callee in another file, and fails on a truncated entry.
    compiled._cache = KernelCache(function.__module__, function.__qualname__)
    return cast(F, compiled)
