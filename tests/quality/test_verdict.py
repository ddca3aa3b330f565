"""How often the verdict is right, on tables with no groups and on labelled sets."""

from itertools import product

import numpy as np
import pytest

from clusterctl.core.blocks import as_blocks
from clusterctl.core.structure.verdict import judge
from tests.structure.continua import CONTINUA, independent_categories

# No method of ours reaches an adjusted Rand index of 0.8 on these.
UNRECOVERED = {
    "graves-fuzzyx",
    "uci-glass",
    "uci-sonar",
    "uci-wdbc",
    "uci-yeast",
    "wut-cross",
    "wut-olympic",
    "wut-z1",
}


@pytest.mark.parametrize("rounds", [1, pytest.param(5, marks=pytest.mark.slow)])
def test_tables_with_no_groups_get_none_19_times_in_20(rounds):
    rng, alarms = np.random.default_rng(rounds), {}
    for *shape, _ in product((25, 60, 200, 700, 5000), (1, 2, 3, 6, 20), range(rounds)):
        tables = {kind: (make(rng, *shape), ()) for kind, make in CONTINUA.items()}
        tables["categories"] = independent_categories(rng, *shape)
        for kind, (rows, spans) in tables.items():
            verdict = judge(as_blocks(rows.astype(float)), spans)
            alarms.setdefault(kind, []).append(verdict != "none")
    print(*(f"{kind}: {np.mean(each):.1%}" for kind, each in alarms.items()), sep="\n")
    every = np.concatenate([*alarms.values()])
    print(f"false alarms: {every.sum()} of {len(every)}")
    assert every.mean() <= 0.05


def test_old_faithful_has_separate_groups(data):
    rows = np.loadtxt(data.path("real/old_faithful.csv"), delimiter=",", skiprows=1)
    assert judge(as_blocks(rows)) == "separate"


@pytest.mark.slow
def test_embeddings_have_groups(embeddings):
    verdicts = {each.name: judge(as_blocks(each.rows)) for each in embeddings}
    print(verdicts)
    assert "none" not in verdicts.values()


def test_recoverable_battery_sets_have_groups_19_times_in_20(battery):
    sets = [each for each in battery if each.name not in UNRECOVERED]
    verdicts = {
        (each.name, seed): judge(as_blocks(each.rows), seed=seed)
        for each in sets
        for seed in range(3)
    }
    missed = [case for case, verdict in verdicts.items() if verdict == "none"]
    print(f"missed {len(missed)} of {len(verdicts)}: {missed}")
    assert len(missed) <= len(verdicts) / 20
