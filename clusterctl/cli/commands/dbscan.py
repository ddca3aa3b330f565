"""`clusterctl dbscan`."""

from clusterctl.cli.command import command
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Options, Saving
from clusterctl.settings.methods.dbscan import DbscanPictures, DbscanSettings


@command(*FITTING, Weighting, Saving, Aligning, kind="dbscan")
def dbscan(settings: DbscanSettings, pictures: DbscanPictures, options: Options) -> None:
    """Find clusters of any shape that are denser than a threshold.

    A row with --min-samples rows within --eps is a core row, and core rows within --eps of each
    other share a cluster. Other rows join the nearest core row within --eps, or are noise, -1.
    Appends cluster and cluster_core. A saved model contains the core rows.

    $ clusterctl dbscan moons.csv --plot moons.png -o labelled.csv
    $ clusterctl dbscan moons.csv --plot curve.png --plot-kind k-distance -o labelled.csv
    $ clusterctl dbscan stops.csv --metric haversine --eps 150m --min-samples 10 -m stops.json
    $ clusterctl dbscan quakes.csv --metric haversine --eps 20km --time time --within 2d
    """
    from clusterctl.cli.running import run
    from clusterctl.fitting.methods.dbscan import DbscanMethod

    run(DbscanMethod(settings, pictures), options)
