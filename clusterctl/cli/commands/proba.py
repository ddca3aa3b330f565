"""`clusterctl proba`."""

from clusterctl.cli.command import command
from clusterctl.settings.jobs import APPLYING, Options


@command(*APPLYING)
def proba(options: Options) -> None:
    """Give each row its probability of each cluster.

    The model is a mixture or an HDBSCAN model. The probabilities of a row add up to 1, and the
    largest is that of its label.

    $ clusterctl proba model.json new.csv -o probabilities.csv
    """
    from clusterctl.cli.applying.labellers import probabilities
    from clusterctl.cli.applying.saved import applied_model, apply_saved

    apply_saved(options, applied_model(options), probabilities)
