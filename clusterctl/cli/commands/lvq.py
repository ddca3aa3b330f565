"""`clusterctl lvq`."""

from clusterctl.cli.command import command
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Options, Saving
from clusterctl.settings.methods.lvq import LvqSettings


@command(*FITTING, Weighting, Saving, Aligning, kind="lvq")
def lvq(settings: LvqSettings, options: Options) -> None:
    """Learn a few prototypes for each known class, and give each row the nearest.

    It appends the prototype's number and its class. Rows whose class is empty are not learnt from,
    but are labelled like the others.

    $ clusterctl lvq penguins.csv --class-column species -m lvq.json --plot prototypes.png
    $ clusterctl predict lvq.json new_penguins.csv
    """
    from clusterctl.cli.running import run
    from clusterctl.fitting.methods.lvq import LvqMethod

    run(LvqMethod(settings), options)
