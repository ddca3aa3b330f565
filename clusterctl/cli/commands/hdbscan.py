"""`clusterctl hdbscan`."""

from clusterctl.cli.command import command
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Options, Saving
from clusterctl.settings.methods.hdbscan import HdbscanOutputs, HdbscanSettings


@command(*FITTING, Weighting, Saving, Aligning, kind="hdbscan")
def hdbscan(settings: HdbscanSettings, outputs: HdbscanOutputs, options: Options) -> None:
    """Find clusters of any shape and density, and call the rest noise.

    It builds the tree of dense regions at every distance, and selects those that last longest.
    With no options it also chooses the minimum cluster size. Appends cluster (-1 for noise),
    cluster_strength and cluster_outlier_score. A saved model contains the training rows.

    $ clusterctl hdbscan cross.csv --plot tree.png -o labelled.csv
    $ clusterctl hdbscan moons.csv -k 2 --assign-noise -m moons.json -o labelled.csv
    $ clusterctl hdbscan quakes.csv --metric haversine --min-cluster-size 30 --merge-distance 50km
    """
    from clusterctl.cli.running import run
    from clusterctl.fitting.methods.hdbscan import HdbscanMethod

    run(HdbscanMethod(settings, outputs), options)
