"""`clusterctl kmeans`."""

from clusterctl.cli.command import command
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Distributing, Options, Saving
from clusterctl.settings.methods.kmeans import KMeansOutputs, KMeansSettings


@command(*FITTING, Weighting, Saving, Aligning, Distributing, kind="kmeans")
def kmeans(settings: KMeansSettings, outputs: KMeansOutputs, options: Options) -> None:
    """Split the rows into k compact clusters, each around its mean.

    By default it searches for the best optimum, so restarts are not needed. Without -k, or with a
    range, it takes the k with the best silhouette.

    $ clusterctl kmeans customers.csv -k 5 -o segments.csv -m model.json --plot segments.png
    $ clusterctl kmeans customers.csv --log spend --labels-only
    $ clusterctl kmeans customers.csv --init centres.csv --trace steps.jsonl
    """
    from clusterctl.cli.running import run
    from clusterctl.fitting.methods.kmeans import KMeansMethod

    run(KMeansMethod(settings, outputs), options)
