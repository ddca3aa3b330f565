"""`clusterctl sample`."""

from collections.abc import Iterator

from clusterctl.cli.command import command
from clusterctl.cli.screen import screen
from clusterctl.errors import DataError
from clusterctl.settings.jobs import Applying, Options, Running
from clusterctl.settings.methods.mixture import SampleSettings
from clusterctl.settings.writing import Labelling

BATCH_CELLS = 2**19


@command(Applying, Labelling, Running, without=("labels_only", "keep"))
def sample(settings: SampleSettings, options: Options) -> None:
    """Draw new rows from a saved mixture, each with the cluster that it came from.

    The rows are in the units of the training file, so --log and --transform are undone.

    $ clusterctl sample model.json --rows 10000 --seed 7 -o synthetic.csv
    """
    import numpy as np

    from clusterctl.cli.destinations import check_outputs, preview_hint, previewing
    from clusterctl.core.arrays import Columns
    from clusterctl.files.models import load_mixture
    from clusterctl.files.write.output import write_arrays

    check_outputs(options)
    model, features = load_mixture(options.applying.model, "sample")
    labelling, random = options.labelling, np.random.default_rng(settings.seed)
    if labelling.column in features.columns:
        raise DataError(f"the model has a column called {labelling.column}: add --name NAME")
    size = max(BATCH_CELLS // model.width, 1)

    def batches() -> Iterator[Columns]:
        for done in range(0, settings.rows or 1, size):
            rows, clusters = model.sample(min(size, settings.rows - done), random)
            columns = features.decode(rows, random)
            yield columns | {labelling.column: clusters}

    write_arrays(batches(), labelling, preview=previewing(labelling.output))
    screen.show([model.in_words(), *preview_hint(labelling.output)])
