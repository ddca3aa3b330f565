"""Fits that take a pandas, Polars or Arrow table as the command takes a file, or else an array."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Generic, Protocol, TypeVar, overload

from numpy.typing import ArrayLike

from clusterctl.core.blocks import Blocks
from clusterctl.core.progress import Progress, silent
from clusterctl.files.read.tables import is_table, table_of
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.settings.features import Choosing, Weighting
from clusterctl.settings.jobs import Options
from clusterctl.settings.options import Settings
from clusterctl.settings.reading import Reading

S = TypeVar("S", bound=Settings)
F = TypeVar("F")


class Frame(Protocol):
    """A table with Arrow's stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def fit_frame(
    method: Method,
    frame: Frame,
    *,
    weights: str | ArrayLike | None = None,
    na: Any = (),
    progress: Progress = silent,
    beside: dict[str, ArrayLike] | None = None,
    **choosing: Any,
) -> Result:
    """Fit a method to a table and any columns `beside` it. The keywords are the command's."""
    beside = beside or {}
    if not (weights is None or isinstance(weights, str)):
        beside, weights = beside | {"(weights)": weights}, "(weights)"
    options = Options(
        reading=Reading(na=na),
        choosing=Choosing(**choosing),
        weighting=Weighting(weights=weights),
        given=frozenset(choosing),
    )
    table = table_of(frame, na=options.reading.na, extra=beside)
    training = Training(table, options, method.needs(options), progress)
    result = method.checked_fit(training)
    return replace(result, warnings=[*table.warnings, *training.warnings, *result.warnings])


class Fit(Generic[S, F]):
    """A method's function for arrays, which takes tables too."""

    def __init__(self, of_array: Callable[..., F], method: Callable[[S], Method], default: S):
        self._of_array, self._method, self._default = of_array, method, default
        self.__doc__ = f"{of_array.__doc__}\n\nA table gives a `Result`: see the manual."

    @overload
    def __call__(self, data: Frame, settings: S | None = None, **options: Any) -> Result: ...
    @overload
    def __call__(
        self, data: ArrayLike | Blocks, settings: S | None = None, **options: Any
    ) -> F: ...
    def __call__(self, data: Any, settings: S | None = None, **options: Any) -> F | Result:
        if is_table(data):
            return fit_frame(self._method(settings or self._default), data, **options)
        return self._of_array(data, settings or self._default, **options)
