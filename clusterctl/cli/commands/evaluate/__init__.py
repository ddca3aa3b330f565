"""`clusterctl evaluate`."""

from clusterctl.cli.command import command
from clusterctl.settings.evaluation import EvaluationSettings
from clusterctl.settings.jobs import REPORTING, Options


@command(*REPORTING)
def evaluate(settings: EvaluationSettings, options: Options) -> None:
    """Score a clustering: by its rows alone, and against known classes.

    It gives the silhouette, Calinski-Harabasz, Davies-Bouldin and DBCV indices; with --truth, also
    ARI, NMI, AMI, Rand, Jaccard, Fowlkes-Mallows, accuracy and the confusion table. Noise and rows
    with no cluster are set aside and counted.

    $ clusterctl kmeans penguins.csv -k 3 | clusterctl evaluate --truth species
    $ clusterctl evaluate labelled.csv --features-from model.json --json --plot silhouette.png
    """
    from clusterctl.cli.commands.evaluate.report import picture, report
    from clusterctl.cli.destinations import report_format
    from clusterctl.cli.opening import opened
    from clusterctl.cli.reports import write_picture, write_report
    from clusterctl.cli.screen import screen
    from clusterctl.files.models import load_model
    from clusterctl.fitting.evaluation import evaluate_table

    report_format(options.reporting)
    saved = load_model(settings.features_from) if settings.features_from else None
    with opened(options, features=saved.features if saved else None) as table:
        evaluation = evaluate_table(table, settings, options, saved, screen.progress)
    screen.warn(*(evaluation.training.warnings if evaluation.training else ()))
    write_picture(options.plotting.plot, lambda: picture(evaluation))
    write_report(options.reporting, report(evaluation))
