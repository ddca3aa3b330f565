"""`clusterctl fit-gmm`."""

from dataclasses import replace

from clusterctl.cli.command import command
from clusterctl.cli.screen import screen
from clusterctl.settings.features import Weighting
from clusterctl.settings.jobs import FITTING, Aligning, Distributing, Options, Saving
from clusterctl.settings.mixture import MixtureOutputs, MixtureSettings


@command(*FITTING, Weighting, Saving, Aligning, Distributing, kind="gmm")
def fit_gmm(settings: MixtureSettings, outputs: MixtureOutputs, options: Options) -> None:
    """Fit a Gaussian mixture, and label each row with its likeliest cluster.

    By default it searches for the best optimum, so restarts are not needed. Without -k, or with a
    range, it fits what select-k would choose. Rows with gaps are fitted on the cells they have.

    $ clusterctl fit-gmm -k 3 data.csv -m model.json --plot contours.png -o labelled.parquet
    $ clusterctl fit-gmm data.csv --bayesian -k 15 --proba
    $ clusterctl fit-gmm data.csv -k 3 --init random --n-init 1 --trace steps.jsonl
    """
    from clusterctl.cli.job import open_job
    from clusterctl.cli.mixture import fitting, words
    from clusterctl.core.mixture import fit as core
    from clusterctl.features.dataset import Needs

    needs = Needs(gaps=True, carried=(outputs.truth,) if outputs.truth else ())
    appends = ["", "_p0"] if outputs.proba else [""]
    trace = outputs.trace is not None or outputs.plot_kind in ("steps", "convergence")
    with open_job(
        options, appends=appends, needs=needs, auto_scale=False, trace=outputs.trace
    ) as job:
        start = fitting.start(job, settings)
        fit = core.fit_gmm(job.blocks, settings, start=start, trace=trace, progress=job.progress)
        outcome = fitting.Outcome(job, fit, outputs)
        screen.warn(*words.warnings(job, fit, settings.max_iter))
        screen.warn(*words.unclear_k(fit.flattens_at, "BIC"))
        outcome.write_trace()
        model, k, shape = outcome.model, fit.scores.k, fit.scores.covariance
        notes = []
        if start is None and settings.chooses:
            notes.append(f"Chose k = {k} and {shape} by BIC, as select-k would.")
        job.deliver(
            model,
            replace(
                settings,
                k=settings.k if settings.bayesian else k,
                covariance=shape,
                init=None,
                n_init=None,
            ),
            fit=words.facts(job, fit)
            | ({"accuracy": outcome.accuracy(model)} if outputs.truth else {}),
            label=model.label_with_proba if outputs.proba else None,
            notes=notes,
            picture=outcome.picture,
        )
