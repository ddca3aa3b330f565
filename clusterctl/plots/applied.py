"""New rows, as a saved model of any kind sees them."""

from matplotlib.figure import Figure

from clusterctl.core.arrays import Columns, Floats
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.model import Model
from clusterctl.plots.mixture import new_rows, probability
from clusterctl.plots.plane import Names
from clusterctl.plots.scatter import clusters


def applied_picture(
    model: Model, rows: Floats, names: Names, new: Columns, total: int, *, geographic: bool
) -> Figure:
    """n × d rows, sampled from `total`, showing the `new` columns that they were given."""
    outliers = new.get("_outlier")
    if isinstance(model, Mixture):
        if f"_p{model.clusters[0]}" in new:
            return probability(model, rows, names, total=total)
        return new_rows(model, rows, names, outliers=outliers, total=total)
    return clusters(
        rows,
        model.predict(rows),
        names,
        centers=getattr(model, "centers", None),
        outliers=outliers,
        geographic=geographic,
        total=total,
        title="New rows, labelled by the saved model",
    )
