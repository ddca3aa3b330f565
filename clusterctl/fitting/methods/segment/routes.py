"""The methods that `segment` can take. Each is named by its settings, and imported when used."""

from dataclasses import replace
from typing import Any

from clusterctl.core.arrays import Floats
from clusterctl.core.kmeans.fit import fit_kmeans
from clusterctl.core.model import Model
from clusterctl.errors import DataError
from clusterctl.fitting.methods.kmeans import KMeansMethod
from clusterctl.fitting.result import Method
from clusterctl.fitting.training import Training
from clusterctl.settings.methods.hdbscan import HdbscanSettings
from clusterctl.settings.methods.kmeans import KMeansSettings
from clusterctl.settings.methods.leiden import LeidenSettings
from clusterctl.settings.methods.mixture import MixtureSettings

Route = KMeansSettings | MixtureSettings | HdbscanSettings | LeidenSettings


# By the kind of model.
COMMANDS = {"kmeans": "kmeans", "gmm": "fit-gmm", "hdbscan": "hdbscan", "leiden": "leiden"}


def fit_rows(route: Route, rows: Floats, weights: Floats, levels: tuple[int, ...]) -> Model:
    """The model of n × d scaled rows, whose last columns may be codes with these `levels`."""
    match route:
        case KMeansSettings():
            return fit_kmeans(rows, route, weights=weights).model
        case MixtureSettings():
            from clusterctl.core.mixture.fit import fit_gmm

            return fit_gmm(rows, route, weights=weights, levels=levels).model
        case HdbscanSettings():
            from clusterctl.core.hdbscan.fit import fit_hdbscan

            return fit_hdbscan(rows, route, weights=weights).model
        case LeidenSettings():
            from clusterctl.core.graph.fit import fit_leiden

            return fit_leiden(rows, route, weights=weights).model


def method_of(route: Route) -> Method:
    """The same for a whole table."""
    match route:
        case KMeansSettings():
            return KMeansMethod(route)
        case MixtureSettings():
            from clusterctl.fitting.methods.gmm import MixtureMethod

            return MixtureMethod(route)
        case HdbscanSettings():
            from clusterctl.fitting.methods.hdbscan import HdbscanMethod

            return HdbscanMethod(route)
        case LeidenSettings():
            from clusterctl.fitting.methods.leiden import LeidenMethod

            return LeidenMethod(route)


def training_for(route: Route, training: Training) -> Training:
    """The table as the method's own command would read it. Only a mixture has another way."""
    if training.needs.gaps or not isinstance(route, MixtureSettings):
        return training
    options = training.options
    if options.choosing.missing == "nearest":  # it needs no value in a gap
        options = replace(options, choosing=replace(options.choosing, missing="auto"))
    return Training(training.table, options, method_of(route).needs(options), training.progress)


def is_possible(route: Route, training: Training) -> bool:
    """Whether the method can work from disk or a cluster, or else has room for every row."""
    needs = method_of(route).needs(training.options)
    each = needs.row_bytes + needs.cell_bytes * training.features.width
    return not each or (
        not training.table.remote and training.dataset.rows * each <= training.memory
    )


def continued_route(training: Training, asked: range | None, seed: int) -> Route | None:
    """The method of the model given with --align-to, unless k is to be chosen anew."""
    previous = training.previous
    if previous is None or (asked and len(asked) > 1):
        return None
    k = asked[0] if asked else None
    count = k or len(previous.parameters.clusters)
    match previous.kind:
        case "kmeans":
            return KMeansSettings(k=count, seed=seed)
        case "gmm":
            return MixtureSettings(k=count, covariance=str(previous.fit["covariance"]), seed=seed)
        case "hdbscan":
            return HdbscanSettings(k=k, assign_noise=True)
        case "leiden":
            metric: Any = previous.fit["metric"]
            return LeidenSettings(k=count, metric=metric, seed=seed)
    raise DataError(f"segment cannot continue a {previous.kind} model: use that method's command")
