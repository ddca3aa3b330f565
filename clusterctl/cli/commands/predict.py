"""`clusterctl predict`."""

from clusterctl.cli.command import command
from clusterctl.settings.applying import DriftSettings
from clusterctl.settings.jobs import APPLYING, Options


@command(*APPLYING)
def predict(drift: DriftSettings, options: Options) -> None:
    """Label new rows with a saved model.

    Columns are matched by name, and rows stream through in constant memory. The summary compares
    them with the training data.

    $ clusterctl predict model.json new.csv -o labelled.csv
    $ clusterctl predict model.json new.csv --max-drift 0.2 -q -o labelled.parquet
    """
    from clusterctl.cli.applying.labellers import predictions
    from clusterctl.cli.applying.saved import applied_model, apply_saved

    saved = applied_model(options)
    apply_saved(options, saved, predictions, max_drift=drift.max_drift)
