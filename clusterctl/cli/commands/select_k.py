"""`clusterctl select-k`."""

from clusterctl.cli.command import command
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import REPORTING, Distributing, Options, Saving
from clusterctl.settings.methods.selection import SelectionOutputs, SelectionSettings


@command(*REPORTING, Weighting, Saving, Distributing)
def select_k(settings: SelectionSettings, outputs: SelectionOutputs, options: Options) -> None:
    """Find how many clusters there are, and of what shape.

    It compares Gaussian mixtures of each k and covariance shape, or k-means partitions, and writes
    one row for each, best first. A candidate that could no longer win is stopped early and marked.
    -m saves the winner.

    $ clusterctl select-k --criterion bic data.csv
    $ clusterctl select-k data.csv -k 2..12 --covariance full,diag -m best.json --plot bic.png
    $ clusterctl select-k data.csv --method kmeans --print-k
    """
    from clusterctl.cli.running import run
    from clusterctl.fitting.methods.select_k import SelectionMethod

    run(SelectionMethod(settings, outputs, refit=bool(options.saving.save_model)), options)
