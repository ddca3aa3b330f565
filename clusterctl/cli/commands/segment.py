"""`clusterctl segment`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from clusterctl.cli.command import command
from clusterctl.errors import UsageError
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Distributing, Options, Saving
from clusterctl.settings.methods.segment import SegmentOutputs, SegmentSettings

if TYPE_CHECKING:
    from clusterctl.fitting.result import Result


@command(*FITTING, Weighting, Saving, Aligning, Distributing, kind="any")
def segment(settings: SegmentSettings, outputs: SegmentOutputs, options: Options) -> None:
    """Find and name a table's segments, and say whether they can be trusted.

    It uses every informative column, labels every row, and picks the method and k. It says whether
    the table has separate groups, overlapping ones or none, how repeatable the segments are, what
    came next best, and which plain command repeats the fit. Columns given to --outcome and --value
    are kept out of the fit.

    $ clusterctl segment customers.csv -o segments.csv -m model.json
    $ clusterctl segment customers.csv -k 3..5 --value spend --report report.html -o segments.csv
    """
    from clusterctl.cli.destinations import extension
    from clusterctl.cli.running import run
    from clusterctl.fitting.methods.segment import SegmentMethod

    if outputs.report and extension(outputs.report) not in ("html", "htm"):
        raise UsageError("--report writes a web page: end its name with .html")
    method = SegmentMethod(settings)
    run(method, replace(options, choosing=method.choosing(options.choosing)), _deliver)


def _deliver(result: "Result") -> None:
    from clusterctl.cli.commands.profile.page import as_page
    from clusterctl.cli.commands.profile.terminal import overview
    from clusterctl.cli.deliver import deliver
    from clusterctl.files.write.atomic import atomic_file

    found = result.fit
    notes = [f"Why {found.k} segments? {found.reason}", f"To repeat the fit: {found.command}"]
    if path := result.training.options.outputs.get("--report"):
        page = as_page(
            found.study, verdict=found.verdict, alternatives=found.comparison, notes=notes
        )
        with atomic_file(path) as stream:
            stream.write(page.encode())
    segments = overview(found.study) if found.study else found.shares
    parts = [f"Structure: {found.structure}. {found.verdict}", segments, found.comparison, *notes]
    deliver(replace(result, overview=parts))
