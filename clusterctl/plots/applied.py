"""New rows, as a saved model of any kind sees them."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.model import Model
from clusterctl.plots.mixture import new_rows
from clusterctl.plots.scatter import clusters


def applied_picture(
    model: Model, rows: Floats, names: Sequence[str], outliers: Bools | None, total: int
) -> Figure:
    """n × d rows, sampled from `total`: over a mixture's contours, or else by their labels."""
    if isinstance(model, Mixture):
        return new_rows(model, rows, names, outliers=outliers, total=total)
    centers = next((each for each in model.per_cluster().values() if each.ndim == 2), None)
    title = f"New rows, labelled by a {model.kind} model"
    return clusters(rows, model.predict(rows), names, centers=centers, total=total, title=title)
