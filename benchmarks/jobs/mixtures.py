"""Gaussian mixtures. The objective is BIC for select-k, and the log-likelihood for a fit."""

import json
from dataclasses import replace

from benchmarks.data import Data
from benchmarks.harness import Job, from_summary
from benchmarks.jobs.trees import first_run

SCIKIT = "python -m benchmarks.peers.gmm"
FOUR_SHAPES = "--covariance full,tied,diag,spherical"
SCIKIT_SEARCH = {"scikit-learn": f"{SCIKIT} select {{data}}"}
MCLUST = {"mclust": "Rscript $ROOT/benchmarks/peers/mclust.R {data}"}
SMALL = Data(300, 3, 3)


def select(name, data, shapes, peers, target, **more):
    ours = f"clusterctl select-k {{data}} -k 1..9 {shapes} -o report.json"
    return Job(name, data, ours, peers, target, best_bic, **more)


def best_bic(folder):
    return json.loads((folder / "report.json").read_text())["best"]["bic"]


def fit(name, data, target):
    ours = f"clusterctl fit-gmm {{data}} -k {data.groups} -o out.csv --summary summary.json"
    peers = {"scikit-learn": f"{SCIKIT} fit {{data}} {data.groups}"}
    return Job(name, data, ours, peers, target, from_summary("log_likelihood"))


def one_pass(data, target):
    ours = f"python -m benchmarks.peers.gmm_pass {{data}} {data.groups}"
    peers = {"scikit-learn": f"{SCIKIT} one_pass {{data}} {data.groups}"}
    return Job(f"EM pass, {data.columns} columns", data, ours, peers, target)


def applied(command, data, suffix=""):
    setup = f"clusterctl fit-gmm {{data}} -k {data.groups} -m model.json -o out.csv"
    setup += f" && head -n 20000 {{data}} > head.csv && {SCIKIT} fit head.csv {data.groups}"
    ours = f"clusterctl {command} model.json {{data}} -o out.csv"
    peers = {"scikit-learn": f"{SCIKIT} {command} {{data}}"}
    return Job(command + suffix, data, ours, peers, 2, setup=setup, styles=("overlapping",))


def with_gaps(data, style):
    """The peer is our own fit of the same rows, complete."""
    fitted = f"clusterctl fit-gmm -k {data.groups} -o out.csv"
    complete = replace(data, style=style, gaps=0.0)
    path = f'python -c "from benchmarks.data import Data; print({complete!r}.file())"'
    peers = {"without gaps": f"{fitted} complete.csv"}
    setup = f'ln -s "$({path})" complete.csv'
    name, ours = "fit-gmm, 10% gaps", f"{fitted} {{data}}"
    return Job(name, data, ours, peers, 1 / 3, setup=setup, styles=(style,))


JOBS = [
    select("select-k, 4 shapes", Data(100_000, 6, 5), FOUR_SHAPES, SCIKIT_SEARCH, 8),
    select("select-k, 14 shapes", Data(20_000, 6, 5), "", MCLUST, 8),
    select("select-k, 14 shapes, short", Data(2_000, 4, 4), "", MCLUST, 3),
    select("select-k, small", SMALL, FOUR_SHAPES, SCIKIT_SEARCH, 2),
    fit("fit-gmm, narrow", Data(1_000_000, 2, 20), 8),
    fit("fit-gmm, 10 columns", Data(500_000, 10, 10), 7),
    fit("fit-gmm, small", SMALL, 2),
    first_run(fit("fit-gmm", SMALL, 1)),
    first_run(select("select-k", SMALL, "", {}, 1)),
    *(with_gaps(Data(100_000, 10, 10, gaps=0.1), each) for each in ("separated", "overlapping")),
    one_pass(Data(1_000_000, 2, 3), 25),
    one_pass(Data(500_000, 10, 10), 25),
    one_pass(Data(100_000, 32, 16), 8),
    one_pass(Data(30_000, 100, 8), 3),
    *(applied(command, Data(1_000_000, 8, 8)) for command in ("predict", "proba", "score")),
    *(applied(command, SMALL, ", small") for command in ("predict", "proba", "score")),
]
