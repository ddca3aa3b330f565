"""What goes in comes out: in every format, each carried cell equals the input's."""

import datetime
import json
from decimal import Decimal
from itertools import product

import numpy as np
import pytest

from tests.laws.tables import FEATURES, FITS, INPUTS, OUTPUTS, load, saved

APPLYING = ["predict", "proba", "score", "impute"]


def same(stored, written):
    """Whether a cell is the stored one, allowing for how a format without its type spells it."""
    if stored in (None, "") or type(stored) is type(written):
        return written == stored or {stored, written} <= {None, ""}
    if isinstance(stored, datetime.date):
        return type(stored).fromisoformat(written) == stored
    if isinstance(stored, list | dict | bool):
        return json.loads(written) == stored
    if float in (type(stored), type(written)):
        return float(written) == float(stored)
    return Decimal(written) == Decimal(stored)


@pytest.mark.parametrize(("seed", "forms"), list(enumerate(product(INPUTS, OUTPUTS))), ids=str)
def test_every_carried_cell_equals_the_inputs(run, seed, forms):
    random, output = np.random.default_rng(seed), f"out.{forms[1]}"
    for files in (1, 3):
        path, stored = saved(random, forms[0], files)
        command = random.choice([*FITS, *APPLYING])
        if command in FITS:
            run(command, path, *FEATURES, *FITS[command], "-o", output)
        else:
            run("fit-gmm", path, *FEATURES, "-k", 2, "-m", "m.json", "-o", "/dev/null")
            run(command, "m.json", path, "-o", output)
        written = load(output)
        assert list(written)[: len(stored)] == list(stored)
        for name, cells in stored.items():
            for before, after in zip(cells, written[name], strict=True):
                filled = command == "impute" and name in "xy" and before in (None, "")
                assert after not in (None, "") if filled else same(before, after), (command, name)
