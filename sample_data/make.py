"""Write the synthetic samples again: `python sample_data/make.py [FOLDER]`."""

import sys
from pathlib import Path

import numpy as np

TWO = [((1, 2), [[3, 0.2], [0.2, 2]]), ((-1, -2), [[2, 0], [0, 1]])]
THREE = [
    ((64, 14), np.diag([3.5, 1]) ** 2),
    ((52, 9.5), np.diag([2, 0.7]) ** 2),
    ((40, 7.5), np.diag([1.5, 0.6]) ** 2),
]


def gaussians(random, components, sizes):
    return [
        random.multivariate_normal(mean, covariance, size, method="cholesky")
        for (mean, covariance), size in zip(components, sizes, strict=True)
    ]


def moons(random):
    angles = random.uniform(0, np.pi, (2, 250))
    upper = np.column_stack([np.cos(angles[0]), np.sin(angles[0])])
    lower = np.column_stack([1 - np.cos(angles[1]), 0.5 - np.sin(angles[1])])
    return [moon + random.normal(0, 0.06, moon.shape) for moon in (upper, lower)]


def cross(random):
    """A cross, two round groups, and noise."""
    across = random.uniform((-5, -0.35), (5, 0.35), (400, 2))
    upright = random.uniform((-0.35, -5), (0.35, 5), (400, 2))
    groups = [random.normal(centre, 0.45, (200, 2)) for centre in ((-3.2, 3.2), (3.2, -3.2))]
    return [np.vstack([across, upright]), *groups, random.uniform(-6, 6, (100, 2))]


def write(path, random, groups, labels=None):
    """Write the groups' rows, shuffled, with a `truth` column if the groups have labels."""
    table, header = np.char.mod("%.4f", np.vstack(groups)), "x,y"
    if labels is not None:
        truth = np.repeat(labels, [len(group) for group in groups])
        table, header = np.column_stack([table, truth]), "x,y,truth"
    np.savetxt(path, random.permutation(table), "%s", ",", header=header, comments="")


def main(folder):
    random = np.random.default_rng(0)
    write(folder / "two_gaussians.csv", random, gaussians(random, TWO, [200, 100]))
    write(folder / "two_gaussians_new.csv", random, gaussians(random, TWO, [56, 19]))
    write(folder / "three_gaussians.csv", random, gaussians(random, THREE, [4000] * 3), list("abc"))
    write(folder / "moons.csv", random, moons(random), ["upper", "lower"])
    write(folder / "cross.csv", random, cross(random), ["cross", "left", "right", "noise"])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
