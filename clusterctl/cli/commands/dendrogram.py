"""`clusterctl dendrogram`."""

from clusterctl.cli.command import command
from clusterctl.settings.jobs import FITTING, Options
from clusterctl.settings.methods.dendrogram import DendrogramOutputs, DendrogramSettings


@command(*FITTING)
def dendrogram(settings: DendrogramSettings, outputs: DendrogramOutputs, options: Options) -> None:
    """Build the tree of nested clusters, and cut it.

    With -k or --height it appends cluster. With neither it writes the merges: left, right, height
    and size, numbered as SciPy numbers them. Ward, single, genie and divisive take memory in
    proportion to the rows. The other linkages hold the distance between every two.

    $ clusterctl dendrogram penguins.csv -k 3 --plot tree.png -o labelled.csv
    $ clusterctl dendrogram moons.csv --linkage genie -k 2
    $ clusterctl dendrogram countries.csv --linkage average --leaf-names country --plot tree.pdf
    """
    from clusterctl.cli.running import run
    from clusterctl.fitting.methods.dendrogram import DendrogramMethod

    run(
        DendrogramMethod(settings, outputs, whole=bool(outputs.tree or options.plotting.plot)),
        options,
    )
