"""A refit with --align-to keeps the segments of the table before."""

import numpy as np
import pytest


@pytest.mark.parametrize("method", ["kmeans", "fit-gmm"])
def test_98_percent_resamples_move_under_1_percent_of_rows(data, cli, method):
    table = data.path("real/CC GENERAL.csv")
    header, *lines = table.read_text().splitlines(keepends=True)

    def labels(model):
        return np.array(cli("predict", model, table, "--labels-only").out.splitlines()[1:])

    cli(method, table, "-k", 5, "-m", "old.json", "--labels-only")
    before = labels("old.json")
    for seed in (1, 2, 3):
        kept = np.random.default_rng(seed).random(len(lines)) < 0.98
        resample = header + "".join(np.array(lines)[kept])
        cli(method, "--align-to", "old.json", "-m", "new.json", "--labels-only", stdin=resample)
        moved = np.mean(labels("new.json") != before)
        print(f"rows that changed segment: {moved:.2%}")
        assert moved < 0.01
