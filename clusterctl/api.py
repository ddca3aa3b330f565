"""The Python API: an array and frozen settings in, a frozen result out."""

from clusterctl.core.dbscan import Dbscan, DbscanFit, fit_dbscan
from clusterctl.core.hdbscan.fit import HdbscanFit, fit_hdbscan
from clusterctl.core.hdbscan.model import Hdbscan
from clusterctl.core.hierarchy.fit import DendrogramFit, fit_dendrogram
from clusterctl.core.kmeans.fit import KMeansFit, fit_kmeans
from clusterctl.core.kmeans.model import KMeans
from clusterctl.core.lvq import Lvq, LvqFit, fit_lvq
from clusterctl.core.metrics.dbcv import dbcv
from clusterctl.core.metrics.external import Agreement, compare
from clusterctl.core.metrics.internal import calinski_harabasz, davies_bouldin
from clusterctl.core.metrics.silhouette import Silhouette, silhouette
from clusterctl.core.mixture.fit import fit_gmm
from clusterctl.core.mixture.model import Mixture
from clusterctl.core.mixture.result import MixtureFit
from clusterctl.core.model import Model
from clusterctl.core.profile.segments import Profile, profile_clusters
from clusterctl.core.selection.mixtures import Selection, select_k
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.threads import set_threads
from clusterctl.errors import ClusterctlError, DataError, FitError, UsageError
from clusterctl.files.models import SavedModel, load_model
from clusterctl.settings.dbscan import DbscanSettings
from clusterctl.settings.dendrogram import DendrogramSettings
from clusterctl.settings.hdbscan import HdbscanSettings
from clusterctl.settings.kmeans import KMeansSettings
from clusterctl.settings.lvq import LvqSettings
from clusterctl.settings.mixture import MixtureSettings
from clusterctl.settings.profile import ProfileSettings
from clusterctl.settings.selection import SelectionSettings

__all__ = [
    "Agreement", "ClusterctlError", "DataError", "Dbscan", "DbscanFit", "DbscanSettings",
    "DendrogramFit", "DendrogramSettings", "FitError", "Hdbscan", "HdbscanFit", "HdbscanSettings",
    "KMeans", "KMeansFit", "KMeansSettings", "Lvq", "LvqFit", "LvqSettings", "Metric", "Mixture",
    "MixtureFit", "MixtureSettings", "Model", "Profile", "ProfileSettings", "SavedModel",
    "Selection", "SelectionSettings", "Silhouette", "UsageError", "calinski_harabasz", "compare",
    "davies_bouldin", "dbcv", "fit_dbscan", "fit_dendrogram", "fit_gmm", "fit_hdbscan",
    "fit_kmeans", "fit_lvq", "load_model", "profile_clusters", "select_k", "set_threads",
    "silhouette",
]  # fmt: skip
