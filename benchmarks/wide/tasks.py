"""What is timed. A task's Python is an expression over `rows`, `k`, `eps` and `extra`."""

from dataclasses import dataclass

from benchmarks.data import Data

MANY = 3_000_000
TABLES = [
    Data(300, 1, 3),
    Data(300, 768, 3),
    Data(3_000, 768, 10, "overlapping"),
    Data(30_000, 1, 5, "overlapping"),
    Data(30_000, 8, 10, "heavy"),
    Data(30_000, 8, 10, "duplicates"),
    Data(30_000, 8, 200, "sorted"),
    Data(30_000, 4, 5, "text"),
    Data(30_000, 768, 10),
    Data(300_000, 3, 8, "heavy"),
    Data(MANY, 3, 8, "heavy"),
]


@dataclass(frozen=True)
class Task:
    """`{k}` and `{eps}` in the words are the table's."""

    words: str
    peer: str
    api: str | None = None
    most_rows: int = MANY  # where the stated cost rules out more
    most_cells: int = 10**9
    extra: str | None = None  # a column beside the features
    gaps: float = 0.0
    applies: bool = False  # a mixture, which is fitted beforehand
    metric: str = "euclidean"


def mixture(shape):
    return Task(
        f"fit-gmm -k {{k}} --covariance {shape}",
        f"mixture.GaussianMixture(k, covariance_type={shape!r}).fit_predict(rows)",
        f"fit_gmm(rows, MixtureSettings(k=k, covariance={shape!r})).model.predict(rows)",
    )


def density(metric, p=None):
    flags = f"--scale none --metric {metric}" + (f" --p {p}" if p else "")
    given = f"metric={metric!r}" + (f", p={p}" if p else "")
    theirs = f"metric={metric!r}" + (f", metric_params={{'p': {p}}}" if p else "")
    most_rows = MANY if metric == "euclidean" else MANY // 10
    yield Task(
        f"dbscan --eps {{eps}} {flags}",
        f"cluster.DBSCAN(eps, {given}).fit_predict(rows)",
        f"fit_dbscan(rows, DbscanSettings(eps=eps, {given}))",
        most_rows,
        10**9 if metric in ("euclidean", "cosine") else 10**7,
        metric=metric,
    )
    yield Task(
        f"hdbscan {flags}",
        f"cluster.HDBSCAN(copy=False, {theirs}).fit_predict(rows)",
        f"fit_hdbscan(rows, HdbscanSettings({given}))",
        most_rows,
        most_cells=10**7,
    )


def tree(linkage):
    peers = dict.fromkeys(
        ("ward", "single", "complete", "average"),
        f"cluster.AgglomerativeClustering(k, linkage={linkage!r}).fit_predict(rows)",
    )
    peers["genie"] = "cluster.AgglomerativeClustering(k, linkage='single').fit_predict(rows)"
    peers["divisive"] = "cluster.BisectingKMeans(k).fit_predict(rows)"
    scipy = f"hierarchy.fcluster(hierarchy.linkage(rows, {linkage!r}), k, 'maxclust')"
    return Task(
        f"dendrogram -k {{k}} --scale none --linkage {linkage}",
        peers.get(linkage, scipy),
        f"fit_dendrogram(rows, DendrogramSettings(k=k, linkage={linkage!r}))",
        MANY if linkage in ("ward", "single", "genie", "divisive") else 30_000,
        most_cells=10**7,
    )


def applied(command, method):
    return Task(f"{command} model.json", f"saved().{method}(rows)", applies=True)


KMEANS = "cluster.KMeans(k).fit_predict(rows)"
METRICS = ("euclidean", "manhattan", "chebyshev", "cosine")
LINKAGES = ("ward", "single", "complete", "average", "weighted", "centroid", "median")
TASKS = [
    *map(mixture, ("full", "tied", "diag", "spherical")),
    Task(
        "fit-gmm -k {k} --covariance full --bayesian",
        "mixture.BayesianGaussianMixture(n_components=k).fit_predict(rows)",
    ),
    Task(
        "fit-gmm -k {k} --covariance full -w weight",
        "mixture.GaussianMixture(k).fit(rows.repeat(extra, axis=0)).predict(rows)",
        extra="weight",
    ),
    Task(
        "fit-gmm -k {k} --covariance full",
        "mixture.GaussianMixture(k).fit_predict(impute.SimpleImputer().fit_transform(rows))",
        gaps=0.02,
    ),
    Task(
        "select-k -k 1..9 --covariance full,tied,diag,spherical",
        "[mixture.GaussianMixture(k, covariance_type=shape).fit(rows).bic(rows)"
        " for k in range(1, 10) for shape in ('full', 'tied', 'diag', 'spherical')]",
        most_cells=10**7,
    ),
    Task(
        "select-k --method kmeans -k 2..10 --scale none",
        "[metrics.silhouette_score(rows, cluster.KMeans(k).fit_predict(rows), sample_size=5000)"
        " for k in range(2, 11)]",
    ),
    applied("predict", "predict"),
    applied("proba", "predict_proba"),
    applied("score", "score_samples"),
    Task(
        "kmeans -k {k} --scale none",
        KMEANS,
        "fit_kmeans(rows, KMeansSettings(k=k)).model.predict(rows)",
    ),
    Task(
        "kmeans -k {k} --scale none -w weight",
        "cluster.KMeans(k).fit_predict(rows, sample_weight=extra)",
        extra="weight",
    ),
    Task("kmeans -k {k} --scale none --plot ours.png", f"drawn(rows, {KMEANS})"),
    Task(
        "lvq --class-column cluster --name lvq",
        "neighbors.KNeighborsClassifier().fit(rows, extra).predict(rows)",
        extra="cluster",
    ),
    *(task for metric in METRICS for task in density(metric)),
    *density("minkowski", 3),
    *map(tree, (*LINKAGES, "genie", "divisive")),
    Task(
        "evaluate --scale none",
        "[metrics.silhouette_score(rows, extra, sample_size=50_000),"
        " metrics.calinski_harabasz_score(rows, extra), metrics.davies_bouldin_score(rows, extra)]",
        extra="cluster",
    ),
    Task(
        "profile",
        "table.to_pandas().groupby('cluster').describe().to_csv('peer.csv')",
        extra="cluster",
    ),
]
