"""--scheduler, against a real scheduler and two worker processes."""

import asyncio
import os
import signal
import subprocess
from contextlib import suppress
from functools import partial

import numpy as np
import psutil
import pytest
from distributed import Security, rpc
from pyarrow import csv, parquet

from clusterctl.files.store.budget import Budget
from clusterctl.workers import local
from clusterctl.workers.shards import WorkerShards

FITS = {
    "mixture with gaps": ("fit-gmm", "data.parquet", "-k", 3, "-w", "w"),
    "k-means skipping rows": ("kmeans", "data.csv", "-k", 3, "-w", "w"),
    "k-means with means": ("kmeans", "data.parquet", "-k", 3, "-x", "w", "--missing", "mean"),
}


@pytest.fixture(scope="module")
def model(cli_in, data):
    cli_in(data)("kmeans", "data.parquet", "-k", 3, "-x", "w", "-m", "km.json", "-o", os.devnull)
    return data / "km.json"


@pytest.mark.parametrize("fit", FITS)
def test_a_cluster_gives_the_model_and_rows_of_one_machine(
    cli, cluster, data, tmp_path, same_model, fit
):
    name, file, *options = FITS[fit]
    cli(name, data / file, *options, "-m", "here.json", "-o", "here.parquet")
    remote = "--scheduler", cluster.address
    cli(name, data / file, *options, *remote, "-m", "there.json", "-o", "there.parquet")
    same_model(tmp_path / "there.json", tmp_path / "here.json")
    parts = sorted(path.name for path in (tmp_path / "there.parquet").iterdir())
    assert parts[:3] == ["_SUCCESS", "part-00000.parquet", "part-00001.parquet"]
    here, there = (parquet.read_table(tmp_path / f"{at}.parquet") for at in ("here", "there"))
    assert there.equals(here)


def test_a_cluster_chooses_as_one_machine_does(cli, cluster, data):
    words = "select-k", data / "data.parquet", "-w", "w", "-k", "2..4", "--covariance", "diag"
    here, there = cli(*words), cli(*words, "--scheduler", cluster.address)
    assert there.column("k").tolist() == here.column("k").tolist()
    assert there.column("bic", float) == pytest.approx(here.column("bic", float), rel=1e-9)


def test_large_parameters_are_those_of_their_own_pass(cluster):
    shards = WorkerShards.spread(cluster.client, [0, 1])
    kept = shards.map(partial(np.add, np.full(20_000, 100)))
    for step in range(5):
        sums = kept.fetch(partial(np.add, np.full(20_000, step)))
        assert [each[0] for each in sums] == [100 + step, 101 + step]


def test_shards_that_dask_spills_give_the_same_model(cli, data, model, tmp_path, same_model):
    env = os.environ | {"DASK_DISTRIBUTED__WORKER__MEMORY__TARGET": "1e-9"}
    words = "kmeans", data / "data.parquet", "-k", 3, "-x", "w", "--scheduler", "local"
    cli(*words, "-m", "spilled.json", "--labels-only", env=env)
    same_model(tmp_path / "spilled.json", model)


def test_scores_come_back_through_a_pipe_in_order(cli, cluster, data, model):
    words = "score", model, data / "data.csv"
    here, there = cli(*words), cli(*words, "--scheduler", cluster.address)
    assert (there.raw, there.err) == (here.raw, here.err)


def test_a_folder_is_replaced_only_by_a_complete_one(cli, cluster, data, model, tmp_path):
    remote = "--scheduler", cluster.address, "-o", "out.csv"
    cli("predict", model, data / "data.csv", *remote)
    before = {path.name: path.read_bytes() for path in (tmp_path / "out.csv").iterdir()}
    (tmp_path / "bad.csv").write_text((data / "data.csv").read_text() + "1,12kg,2,3,1\n")
    run = cli("predict", model, "bad.csv", *remote, status=1)
    assert "bad.csv, line 120002, column 'x'" in run.err
    assert {path.name: path.read_bytes() for path in (tmp_path / "out.csv").iterdir()} == before
    assert sorted(os.listdir(tmp_path)) == ["bad.csv", "out.csv"]  # noqa: PTH208


def test_a_folder_of_other_files_is_never_replaced(cli, cluster, data, model, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").touch()
    words = "predict", model, data / "data.csv", "--scheduler", cluster.address
    assert "holds other files" in cli(*words, "-o", "mine", status=1).err
    assert "would overwrite the input" in cli(*words, "-o", data, status=2).err


def test_losing_a_worker_in_mid_fit_changes_nothing(
    cli, command, cluster, data, tmp_path, wait_until
):
    words = ["kmeans", data / "data.csv", "-k", 12, "-w", "w", "--init", "random", "--tol", 0]
    words += ["--max-iter", 40, "--scheduler", cluster.address, "--labels-only", "-q"]
    calm = cli(*words, "-m", "calm.json")
    pid = cluster.workers[-1].pid
    (victim,) = (worker for worker, own in cluster.client.run(os.getpid).items() if own == pid)

    def done():
        """Tasks that the victim has run, and whether it holds a shard."""

        def look(dask_worker):
            return dask_worker.state.executed_count, any("keep" in k[0] for k in dask_worker.data)

        return cluster.client.run(look, workers=[victim])[victim]

    before, _ = done()
    with (tmp_path / "out.csv").open("wb") as out:
        words = [*command, *map(str, words), "-m", "rough.json"]
        process = subprocess.Popen(words, stdout=out, cwd=tmp_path)
        wait_until(lambda: (now := done())[0] > before + 20 and now[1])
        cluster.kill_worker()
        assert not (tmp_path / "rough.json").exists()
        assert process.wait(120) == 0
    cluster.add_workers(1)
    assert (tmp_path / "rough.json").read_bytes() == (tmp_path / "calm.json").read_bytes()
    assert (tmp_path / "out.csv").read_bytes() == calm.raw


STRANGERS = {
    "has clusterctl 0.0.1": ("clusterctl-0.0.1.dist-info/METADATA", "Version: 0.0.1"),
    "on Python 3.1:": (
        "sitecustomize.py",
        "import sysconfig as s; s.get_python_version = '3.1'.strip",
    ),
    "cannot import clusterctl": ("clusterctl/__init__.py", "raise ModuleNotFoundError(__name__)"),
}


@pytest.mark.parametrize("complaint", STRANGERS)
def test_a_worker_with_another_version_is_refused(cli, cluster, data, model, tmp_path, complaint):
    name, text = STRANGERS[complaint]
    (file := tmp_path / "site" / name).parent.mkdir(parents=True)
    file.write_text(text)
    cluster.add_workers(1, PYTHONPATH=str(tmp_path / "site"))
    try:
        words = "predict", model, data / "data.csv", "--scheduler", cluster.address
        run = cli(*words, status=1)
    finally:
        cluster.kill_worker()
    assert complaint in run.err


def test_an_unreachable_scheduler_is_named(cli, data, model, closed_port):
    address = f"tcp://127.0.0.1:{closed_port}"
    run = cli("predict", model, data / "data.csv", "--scheduler", address, status=1)
    assert f"no Dask scheduler answers at {address}" in run.err


def test_a_missing_extra_and_a_pipe_are_refused(cli, data, model, tmp_path):
    assert "not a pipe" in cli("kmeans", "--scheduler", "local", stdin="x\n1\n", status=2).err
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['distributed'] = None")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    run = cli("kmeans", data / "data.csv", "--scheduler", "local", env=env, status=2)
    assert "clusterctl[dask]" in run.err


def answers(port, security):
    """Whether a Dask server tells a holder of these keys who it is."""

    async def ask():
        address = f"{'tls' if security.require_encryption else 'tcp'}://{port.ip}:{port.port}"
        async with rpc(address, connection_args=security.get_connection_args("client")) as server:
            return await server.identity()

    with suppress(OSError):
        return bool(asyncio.run(asyncio.wait_for(ask(), 1)))
    return False


def test_a_cluster_with_tls_is_reached_with_the_keys_in_dasks_settings(cli, data, model, tmp_path):
    with local.cluster(Budget(limit=1 << 30)) as (address, keys):
        (tmp_path / "cert.pem").write_text(keys.tls_ca_file)
        (tmp_path / "key.pem").write_text(keys.tls_client_key)
        files = {"CA_FILE": "cert.pem", "CLIENT__CERT": "cert.pem", "CLIENT__KEY": "key.pem"}
        env = os.environ | {f"DASK_DISTRIBUTED__COMM__TLS__{k}": v for k, v in files.items()}
        words = "predict", model, data / "data.csv", "--labels-only", "--scheduler", address
        assert cli(*words, env=env).out.count("\n") == 120_001
        assert "TLS" in cli(*words, status=1).err


@pytest.mark.parametrize("ending", [None, signal.SIGKILL])
def test_a_local_cluster_is_private_and_leaves_nothing(
    command, data, model, tmp_path, wait_until, ending
):
    words = [*command, "predict", model, data / "data.csv", "--scheduler", "local", "-q"]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=env) as process:
        assert process.stdout.peek(1)  # it now waits for its rows to be read
        (child,) = psutil.Process(process.pid).children(recursive=True)
        assert {each.laddr.ip for each in child.net_connections()} == {"127.0.0.1"}
        ports = [each.laddr for each in child.net_connections() if each.status == "LISTEN"]
        assert len(ports) == 2
        for port in ports:
            assert not answers(port, Security())
            assert not answers(port, Security.temporary())
        if ending:
            process.send_signal(ending)
        else:
            labels = csv.read_csv(process.stdout)["cluster"].drop_null()
            assert np.unique(labels).tolist() == [0, 1, 2]
    assert process.returncode == -(ending or 0)
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 10)
    assert not list(tmp_path.iterdir())


def test_losing_the_scheduler_is_one_line(command, data, model, tmp_path):
    words = [*command, "predict", model, data / "data.csv", "--scheduler", "local", "-q"]
    env, pipe = os.environ | {"TMPDIR": str(tmp_path)}, subprocess.PIPE
    with subprocess.Popen(words, stdout=pipe, stderr=pipe, env=env) as process:
        assert process.stdout.peek(1)
        psutil.Process(process.pid).children()[0].kill()
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (
        1,
        b"error: lost the connection to the scheduler at local\n",
    )
