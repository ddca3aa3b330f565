"""Tables with known groups."""

import numpy as np
import pandas as pd


def frame_of(rows):
    return pd.DataFrame(rows, columns=[f"x{at}" for at in range(rows.shape[1])])


def blobs(k, rows=600, columns=4, distance=10):
    rng = np.random.default_rng(k)
    truth = np.arange(rows) % k
    return rng.standard_normal((rows, columns)) + np.eye(columns)[truth] * distance / 2**0.5, truth


def customers(rows=900):
    """Three kinds of customer, with an id, a category, gaps, and an outcome."""
    rng = np.random.default_rng(0)
    truth = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    usual = np.where(rng.random(rows) < 0.95, truth, rng.integers(3, size=rows))
    table = pd.DataFrame(
        {
            "customer_id": np.arange(rows) + 1,
            "age": rng.normal(np.array([25, 45, 65])[truth], 3).round(1),
            "visits": rng.normal(np.array([40, 10, 25])[truth], 2).round(1),
            "basket": rng.normal(np.array([20, 90, 50])[truth], 6).round(2),
            "plan": np.array(["free", "family", "senior"])[usual],
            "revenue": rng.gamma(2, 100, rows).round(2),
            "left": np.where(rng.random(rows) < np.array([0.5, 0.1, 0.1])[truth], "yes", "no"),
        }
    )
    table.loc[::50, "age"] = np.nan
    return table, truth
