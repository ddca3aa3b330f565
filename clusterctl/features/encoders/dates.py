"""The encoder of dates and times."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats
from clusterctl.features.encoders.column import Column
from clusterctl.features.tally import Tally
from clusterctl.files.read.parts import Cells
from clusterctl.files.read.times import require_times
from clusterctl.settings.reading import DateOrder

DAY = 86_400  # seconds


class Date(Column, frozen=True, kw_only=True):
    """A date or a time, as days since 1970."""

    order: DateOrder | None = None  # of the day and the month

    def read(self, cells: Cells) -> Floats:
        return require_times(cells, self.column, self.na, self.order)

    def accepts(self, tally: Tally) -> bool:
        return not tally.strays

    def encode(self, values: Floats) -> Floats:
        return values[:, None] / DAY

    def decode(self, features: Floats, rng: np.random.Generator | None = None) -> NDArray[Any]:
        days = np.rint(np.nan_to_num(features)).astype("datetime64[D]").astype(str)
        return np.where(np.isnan(features), np.array(None), days)

    def shown(self, centres: Floats) -> dict[str, list[Any]]:
        return {self.column: self.decode(centres)[:, 0].tolist()}
