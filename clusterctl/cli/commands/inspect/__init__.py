"""`clusterctl inspect`."""

from clusterctl.cli.command import command
from clusterctl.settings.jobs import Applying, Options, Reporting


@command(Applying, Reporting)
def inspect(options: Options) -> None:
    """Show a saved model.

    On a terminal it is laid out for reading. In a pipe it is CSV, with one row for each cluster,
    and --json gives the whole model.

    $ clusterctl inspect model.json
    """
    from clusterctl.cli.commands.inspect.report import model_report
    from clusterctl.cli.destinations import check_outputs
    from clusterctl.cli.reports import write_report
    from clusterctl.files.models import load_any, load_document

    check_outputs(options)
    document = load_document(options.applying.model)
    write_report(options.reporting, model_report(load_any(document), document.json))
