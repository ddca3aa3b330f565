"""`clusterctl name`."""

from dataclasses import replace

from clusterctl.cli.command import command
from clusterctl.cli.screen import screen
from clusterctl.errors import DataError, UsageError
from clusterctl.settings.applying import Naming
from clusterctl.settings.jobs import Applying, Options, Running
from clusterctl.text import Grid, listed


@command(Running, without=("threads",))
def name(applying: Applying, naming: Naming, options: Options) -> None:
    """Give a saved model's clusters names of your own.

    It rewrites the model. predict then appends cluster_name, and --align-to keeps the names. An
    empty name takes one away.

    $ clusterctl name model.json 0=Savers 1='Big spenders'
    """
    from clusterctl.files.models import load_model, save_model

    saved = load_model(applying.model)
    names, clusters = dict(saved.names), saved.parameters.clusters.tolist()
    for text in naming.names:
        number, equals, given = text.partition("=")
        if not (equals and number.isdecimal() and given.isprintable()):
            raise UsageError(f"expected a cluster's number and its name, as in 0=Savers: {text!r}")
        if int(number) not in clusters:
            raise DataError(f"the model has no cluster {number}: it has {listed(clusters)}")
        names[int(number)] = given.strip()
    names = {number: given for number, given in sorted(names.items()) if given}
    if len(set(names.values())) < len(names):
        raise UsageError("two clusters would have the same name: give each its own")
    if naming.names:
        save_model(applying.model, replace(saved, names=names))
    screen.show([Grid(["cluster", "name"], [[str(each), names.get(each)] for each in clusters])])
