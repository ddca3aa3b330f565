"""Tables with no groups. Each maker takes a generator and a shape, and returns rows."""

import numpy as np


def correlated(rng, n, d):
    """Standard Gaussians that share one or two factors."""
    loadings = rng.uniform(-1, 1, (rng.integers(1, 3), d)) * rng.uniform(0.7, 2)
    rows = rng.standard_normal((n, len(loadings))) @ loadings + rng.standard_normal((n, d))
    return rows / np.sqrt(1 + np.square(loadings).sum(axis=0))


def ball(rng, n, d):
    rows = rng.standard_normal((n, d))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) * rng.random((n, 1)) ** (1 / d)


def curve(rng, n, d):
    rows = rng.standard_normal((n, d))
    rows[:, 1:2] = 0.5 * rows[:, 1:2] + rows[:, :1] ** 2
    return rows


def ring(rng, n, d):
    angles, radii = rng.uniform(0, 2 * np.pi, n), np.sqrt(rng.uniform(0.4, 1, n))
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def zero_heaps(rng, n, d):
    return rng.lognormal(4, 1, (n, d)) * (rng.random((n, d)) > rng.uniform(0.05, 0.7, d))


def assorted(rng, n, d):
    """Independent columns of all the other kinds."""
    makers = rng.choice([each for each in CONTINUA.values() if each not in (assorted, ring)], d)
    return np.column_stack([make(rng, n, 2)[:, 0] for make in makers])


def independent_categories(rng, n, d):
    """Indicator columns, and the span of each category."""
    levels = rng.integers(2, 7, d)
    codes = [rng.choice(count, n, p=rng.dirichlet(np.full(count, 2))) for count in levels]
    rows = np.hstack([np.eye(count)[each] for count, each in zip(levels, codes, strict=True)])
    return rows, [
        slice(end - count, end) for count, end in zip(levels, levels.cumsum(), strict=True)
    ]


CONTINUA = {
    "gaussian": lambda rng, n, d: rng.standard_normal((n, d)),
    "correlated": correlated,
    "skewed": lambda rng, n, d: np.exp(correlated(rng, n, d)),
    "exponential": lambda rng, n, d: rng.exponential(size=(n, d)),
    "heavy tails": lambda rng, n, d: rng.standard_t(2, (n, d)),
    "heavy rows": lambda rng, n, d: correlated(rng, n, d) / np.sqrt(rng.chisquare(3, (n, 1))),
    "box": lambda rng, n, d: rng.random((n, d)),
    "ball": ball,
    "simplex": lambda rng, n, d: rng.dirichlet(np.ones(d + 1), n)[:, 1:],
    "curve": curve,
    "ring": ring,
    "line": lambda rng, n, d: rng.random((n, 1)) + 0.02 * rng.standard_normal((n, d)),
    "counts": lambda rng, n, d: rng.poisson(rng.uniform(0.3, 12, d), (n, d)),
    "log counts": lambda rng, n, d: np.log1p(rng.poisson(4 * np.exp(correlated(rng, n, d)))),
    "ratings": lambda rng, n, d: np.clip(np.round(3.3 + 1.2 * correlated(rng, n, d)), 1, 5),
    "even ratings": lambda rng, n, d: rng.integers(1, 8, (n, d)),
    "yes or no": lambda rng, n, d: rng.random((n, d)) < rng.uniform(0.1, 0.9, d),
    "rounded": lambda rng, n, d: np.round(3 * correlated(rng, n, d)),
    "zero heaps": zero_heaps,
    "log zero heaps": lambda rng, n, d: np.log1p(zero_heaps(rng, n, d)),
    "assorted": assorted,
}
