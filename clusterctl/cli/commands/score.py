"""`clusterctl score`."""

from functools import partial

from clusterctl.cli.command import command
from clusterctl.settings.applying import DriftSettings, OutlierSettings
from clusterctl.settings.jobs import APPLYING, Options


@command(*APPLYING)
def score(outliers: OutlierSettings, drift: DriftSettings, options: Options) -> None:
    """Say how well each row fits a saved model, and flag outliers.

    The score is a mixture's log density in the units of the file, the distance to the nearest
    centre or prototype, or HDBSCAN's outlier score. An outlier scores badly, or has a value far
    beyond the rest of its column in training.

    $ clusterctl score model.json new.csv --outlier-rate 0.001 -o scored.csv
    $ clusterctl score model.json new.csv --explain
    """
    from clusterctl.cli.applying.saved import applied_model, apply_saved
    from clusterctl.fitting.scoring import scores

    saved, rate = applied_model(options), outliers.outlier_rate
    labeller = partial(scores, rate=rate, explain=outliers.explain)
    apply_saved(options, saved, labeller, max_drift=drift.max_drift, outlier_rate=rate)
