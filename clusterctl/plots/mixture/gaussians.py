"""A mixture as it appears in a plane: its contours, its ellipses or, for one column, its curves.

A linear map takes each Gaussian to a Gaussian, so what is drawn is the exact marginal density.
"""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.mixture.model import Mixture
from clusterctl.plots.canvas import INK, color, colors
from clusterctl.plots.plane import Plane

CONTOUR_MASSES = np.array([0.99, 0.9, 0.75, 0.5, 0.25])  # the probability inside each
CONTOUR_COLOR = "#555555"
ELLIPSE_MASS = 0.95
GRID = 300
REACH = 10  # standard deviations, beyond which a component adds nothing to the picture
DRAWS = 20_000  # from which the contours' heights are found


@dataclass(frozen=True)
class Gaussians:
    """k weighted Gaussians in a plane."""

    clusters: Ints  # k
    weights: Floats  # k
    centers: Floats  # k × 2
    factors: Floats  # k × 2 × 2: Cholesky factors of the covariances

    @classmethod
    def of(cls, model: Mixture, plane: Plane) -> "Gaussians":
        """The model's components, projected."""
        covariances = plane.covariances(model.covariances)
        sd_x = np.sqrt(covariances[:, 0, 0]) + np.finfo(float).tiny
        shear = covariances[:, 1, 0] / sd_x
        # A strip, or a projection of dependent columns, leaves a Gaussian no height.
        sd_y = np.sqrt(np.maximum(covariances[:, 1, 1] - shear**2, 1e-12 * covariances[:, 1, 1]))
        factors = np.array([[sd_x, 0 * sd_y], [shear, np.where(sd_y > 0, sd_y, 1e-6)]])
        return cls(
            model.clusters, model.weights, plane.points(model.means), factors.transpose(2, 0, 1)
        )

    def outlines(self, mass: float = ELLIPSE_MASS) -> Floats:
        """k × m × 2 points around the ellipses that hold this much of each component."""
        angles = np.linspace(0, 2 * np.pi, 121)
        circle = np.sqrt(-2 * np.log(1 - mass)) * np.column_stack([np.cos(angles), np.sin(angles)])
        return np.asarray(self.centers[:, None] + circle @ self.factors.mT)

    def log_density(self, x: Floats, y: Floats) -> Floats:
        """The mixture's log density at points whose coordinates broadcast together."""
        peaks = np.log(self.weights / (2 * np.pi)) - np.log(self.factors.diagonal(0, 1, 2)).sum(1)
        total = np.full(np.broadcast(x, y).shape, np.finfo(float).tiny)
        heights = peaks - peaks.max()
        for height, center, factor in zip(heights, self.centers, self.factors, strict=True):
            (sd_x, _), (shear, sd_y) = factor
            u = (x - center[0]) / sd_x
            squares = u**2 + ((y - center[1] - shear * u) / sd_y) ** 2
            near = squares < REACH**2
            total[near] += np.exp(height - squares[near] / 2)
        return np.asarray(peaks.max() + np.log(total))

    def levels(self) -> Floats:
        """The ascending log densities whose contours hold `CONTOUR_MASSES`."""
        random = np.random.default_rng(0)
        chosen = random.choice(len(self.weights), DRAWS, p=self.weights / self.weights.sum())
        steps = self.factors[chosen] @ random.standard_normal((DRAWS, 2, 1))
        x, y = (self.centers[chosen] + steps[..., 0]).T
        return np.asarray(np.quantile(self.log_density(x, y), 1 - CONTOUR_MASSES))

    def curves(self, x: Floats) -> Floats:
        """k × m: each component's weighted density along the first axis."""
        sd = self.factors[:, :1, 0]
        bells = np.exp(-(((x - self.centers[:, :1]) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        return np.asarray(self.weights[:, None] * bells)

    def abscissas(self, axes: Axes) -> Floats:
        """Places across the axes, close enough to follow even a narrow component."""
        left, right = axes.get_xlim()
        near = self.centers[:, :1] + self.factors[:, :1, 0] * np.linspace(-4, 4, 33)
        return np.unique(np.append(np.linspace(left, right, 2 * GRID), near.clip(left, right)))

    def draw_contours(self, axes: Axes, width: float) -> None:
        """Contours of the density, across axes whose limits are set."""
        x, y = np.linspace(*axes.get_xlim(), GRID), np.linspace(*axes.get_ylim(), GRID)
        heights, levels = self.log_density(x[None, :], y[:, None]), self.levels()
        axes.contour(x, y, heights, levels, colors=CONTOUR_COLOR, linewidths=width, linestyles="-")

    def draw_ellipses(self, axes: Axes, width: float, mass: float = ELLIPSE_MASS) -> None:
        """Each component's ellipse, edged with white so that it shows among its own dots."""
        outlines = list(self.outlines(mass))
        edges = LineCollection(outlines, colors="white", lw=1.75 * width, alpha=0.8, zorder=2.5)
        axes.add_collection(edges)
        axes.add_collection(LineCollection(outlines, ec=colors(self.clusters), lw=width, zorder=3))

    def draw_curves(self, axes: Axes, width: float = 1.6) -> None:
        """Each component's density and their sum, across axes whose limits are set."""
        x = self.abscissas(axes)
        curves = self.curves(x)
        for number, curve in zip(self.clusters, curves, strict=True):
            axes.fill_between(x, curve, color=color(number), alpha=0.15, linewidth=0)
            axes.plot(x, curve, color=color(number), linewidth=width)
        axes.plot(x, curves.sum(axis=0), color=INK, linewidth=0.6 * width, linestyle="dashed")
