"""`clusterctl leiden`."""

from clusterctl.cli.command import command
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Options, Saving
from clusterctl.settings.methods.leiden import LeidenSettings


@command(*FITTING, Weighting, Saving, Aligning, kind="leiden")
def leiden(settings: LeidenSettings, options: Options) -> None:
    """Cluster embeddings and other wide tables, as communities of near neighbours.

    It joins each row to its nearest rows, and finds the groups that are joined most tightly. With
    no options it also chooses how many, and names the next best coarser and finer choices. Every
    row gets a cluster. Appends cluster and cluster_strength.

    $ clusterctl leiden tickets.parquet -c embedding --plot map.png -o labelled.parquet
    $ clusterctl leiden penguins.csv -k 3 -m penguins.json -o labelled.csv
    """
    from clusterctl.cli.running import run
    from clusterctl.fitting.methods.leiden import LeidenMethod

    run(LeidenMethod(settings), options)
