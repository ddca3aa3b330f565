"""What `evaluate` scores."""

from dataclasses import dataclass

from clusterctl.settings.metric import Measured
from clusterctl.settings.options import Seeded, option


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings(Measured, Seeded):
    """Evaluation"""

    cluster_column: str = option(
        "cluster", "The column of clusters: numbers or text, with -1 for noise.", metavar="COLUMN"
    )
    truth: str | None = option(None, "A column of known classes to compare with.", metavar="COLUMN")
    features_from: str | None = option(
        None, "Use this saved model's columns, scaling and metric.", metavar="MODEL"
    )
