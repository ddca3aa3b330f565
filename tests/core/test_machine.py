import pytest

from clusterctl import machine


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Lay out control-group files on a machine with 64 processors."""

    def lay_out(files):
        for name, text in {"self": "0::/jobs/nightly\n", **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    return lay_out


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu.max": "100000 100000\n"}, 1),
        ({"cpu.max": "20000 100000\n"}, 1),
        ({"jobs/cpu.max": "250000 100000\n", "jobs/nightly/cpu.max": "max 100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
    ],
)
def test_the_tightest_quota_sets_the_threads(container, files, cpus):
    container(files)
    assert machine.cpus() == cpus


@pytest.mark.parametrize("file", ["jobs/memory.max", "memory.high", "memory/memory.limit_in_bytes"])
def test_a_container_has_only_its_own_memory(container, file):
    container({file: "536870912\n"})
    assert machine.memory() == 512 << 20


def test_each_controller_of_version_1_has_its_own_group(container):
    container(
        {
            "self": "5:memory:/slurm/job7/step0\n3:cpu,cpuacct:/batch\n0::/system.slice\n",
            "memory/slurm/job7/memory.limit_in_bytes": "536870912\n",
            "cpu/batch/cpu.cfs_quota_us": "200000\n",
            "cpu/batch/cpu.cfs_period_us": "100000\n",
        }
    )
    assert (machine.cpus(), machine.memory()) == (2, 512 << 20)
