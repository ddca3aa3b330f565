"""`clusterctl fit-gmm`."""

from clusterctl.cli.command import command
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Distributing, Options, Saving
from clusterctl.settings.methods.mixture import MixtureOutputs, MixtureSettings


@command(*FITTING, Weighting, Saving, Aligning, Distributing, kind="gmm")
def fit_gmm(settings: MixtureSettings, outputs: MixtureOutputs, options: Options) -> None:
    """Fit a Gaussian mixture, and label each row with its likeliest cluster.

    By default it searches for the best optimum, so restarts are not needed. Without -k, or with a
    range, it fits what select-k would choose. Rows with gaps are fitted on the cells they have.

    $ clusterctl fit-gmm -k 3 data.csv -m model.json --plot contours.png -o labelled.parquet
    $ clusterctl fit-gmm data.csv --bayesian -k 15 --proba
    $ clusterctl fit-gmm data.csv -k 3 --init random --n-init 1 --trace steps.jsonl
    """
    from clusterctl.cli.running import run
    from clusterctl.fitting.methods.gmm import MixtureMethod

    run(MixtureMethod(settings, outputs), options)
