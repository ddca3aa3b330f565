"""The Python API: a table or an array and frozen settings in, a frozen result out."""

from dataclasses import replace
from typing import Any

from clusterctl.core import dbscan, lvq
from clusterctl.core.dbscan import Dbscan, DbscanFit
from clusterctl.core.graph import fit as graph
from clusterctl.core.graph.fit import LeidenFit
from clusterctl.core.graph.model import Leiden
from clusterctl.core.hdbscan import fit as hdbscan
from clusterctl.core.hdbscan.fit import HdbscanFit
from clusterctl.core.hdbscan.model import Hdbscan
from clusterctl.core.hierarchy import fit as hierarchy
from clusterctl.core.hierarchy.fit import DendrogramFit
from clusterctl.core.kmeans import fit as kmeans
from clusterctl.core.kmeans.fit import KMeansFit
from clusterctl.core.kmeans.model import KMeans
from clusterctl.core.lvq import Lvq, LvqFit
from clusterctl.core.metrics.dbcv import dbcv
from clusterctl.core.metrics.external import Agreement, compare
from clusterctl.core.metrics.internal import calinski_harabasz, davies_bouldin
from clusterctl.core.metrics.silhouette import Silhouette, silhouette
from clusterctl.core.mixture import fit as mixture
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.result import MixtureFit
from clusterctl.core.model import Model
from clusterctl.core.profile.segments import Profile
from clusterctl.core.selection import mixtures as selection
from clusterctl.core.selection.mixtures import Selection
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.threads import set_threads
from clusterctl.errors import ClusterctlError, DataError, FitError, UsageError
from clusterctl.files.models import GroupedModel, SavedModel
from clusterctl.files.models import load_any as load_model
from clusterctl.files.read.tables import is_table
from clusterctl.fitting.frames import Fit, fit_frame
from clusterctl.fitting.methods.dbscan import DbscanMethod
from clusterctl.fitting.methods.dendrogram import DendrogramMethod
from clusterctl.fitting.methods.gmm import MixtureMethod
from clusterctl.fitting.methods.hdbscan import HdbscanMethod
from clusterctl.fitting.methods.kmeans import KMeansMethod
from clusterctl.fitting.methods.leiden import LeidenMethod
from clusterctl.fitting.methods.lvq import LvqMethod
from clusterctl.fitting.methods.segment import segment
from clusterctl.fitting.methods.select_k import SelectionMethod
from clusterctl.fitting.profile import profile_clusters
from clusterctl.fitting.result import Result
from clusterctl.settings.methods.dbscan import DbscanSettings
from clusterctl.settings.methods.dendrogram import DendrogramSettings
from clusterctl.settings.methods.hdbscan import HdbscanSettings
from clusterctl.settings.methods.kmeans import KMeansSettings
from clusterctl.settings.methods.leiden import LeidenSettings
from clusterctl.settings.methods.lvq import LvqSettings
from clusterctl.settings.methods.mixture import MixtureSettings
from clusterctl.settings.methods.segment import SegmentSettings
from clusterctl.settings.methods.selection import SelectionSettings
from clusterctl.settings.profile import ProfileSettings

__all__ = [
    "Agreement", "ClusterctlError", "DataError", "Dbscan", "DbscanFit", "DbscanSettings",
    "DendrogramFit", "DendrogramSettings", "FitError", "GroupedModel", "Hdbscan", "HdbscanFit",
    "HdbscanSettings", "KMeans", "KMeansFit", "KMeansSettings", "Leiden", "LeidenFit",
    "LeidenSettings", "Lvq", "LvqFit", "LvqSettings", "Metric", "Mixture", "MixtureFit",
    "MixtureSettings", "Model", "Profile", "ProfileSettings", "Result", "SavedModel",
    "SegmentSettings", "Selection", "SelectionSettings", "Silhouette", "UsageError",
    "calinski_harabasz", "compare", "davies_bouldin", "dbcv", "fit_dbscan", "fit_dendrogram",
    "fit_gmm", "fit_hdbscan", "fit_kmeans", "fit_leiden", "fit_lvq", "load_model",
    "profile_clusters", "segment", "select_k", "set_threads", "silhouette",
]  # fmt: skip

select_k = Fit(selection.select_k, SelectionMethod, SelectionSettings())
fit_gmm = Fit(mixture.fit_gmm, MixtureMethod, MixtureSettings())
fit_kmeans = Fit(kmeans.fit_kmeans, KMeansMethod, KMeansSettings())
fit_dbscan = Fit(dbscan.fit_dbscan, DbscanMethod, DbscanSettings())
fit_hdbscan = Fit(hdbscan.fit_hdbscan, HdbscanMethod, HdbscanSettings())
fit_leiden = Fit(graph.fit_leiden, LeidenMethod, LeidenSettings())
fit_dendrogram = Fit(hierarchy.fit_dendrogram, DendrogramMethod, DendrogramSettings())


def fit_lvq(data: Any, classes: Any, settings: LvqSettings = LvqSettings(), **options: Any) -> Any:
    """Learn prototypes of each row's class. For a table, `classes` may be a column's name."""
    if not is_table(data):
        return lvq.fit_lvq(data, classes, settings, **options)
    column, beside = (
        (classes, {}) if isinstance(classes, str) else ("(class)", {"(class)": classes})
    )
    method = LvqMethod(replace(settings, class_column=column))
    return fit_frame(method, data, beside=beside, **options)
