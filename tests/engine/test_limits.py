"""The limits that a container, a job or a shell sets."""

import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from llmlab.engine import LabError, cgroups, cores, load, set_threads
from llmlab.engine.memory_limits import available_memory
from tests.support.commands import llmlab
from tests.support.paths import CHECKPOINTS, GPT2, copy_of


@pytest.fixture
def in_cgroup(monkeypatch):
    def enter(membership, files):
        for name, content in {"cgroup": membership, **files}.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(f"{content}\n")
        monkeypatch.setattr(cgroups, "MEMBERSHIP", Path("cgroup"))
        monkeypatch.setattr(cgroups, "ROOT", Path())

    return enter


def test_the_memory_limit_of_a_unit_above_this_process(in_cgroup):
    unit = {"unit/memory.max": 9000, "unit/memory.current": 5000, "unit/memory.stat": "anon 2000\nfile 3000"}
    in_cgroup("0::/unit/task", unit | {"unit/task/memory.max": "max"})
    assert available_memory() == 7000


def test_the_memory_limit_of_a_job_in_version_1(in_cgroup):
    job = {"memory.limit_in_bytes": 9000, "memory.usage_in_bytes": 5000, "memory.stat": "total_cache 1000"}
    in_cgroup("5:cpu,cpuacct:/other\n4:memory:/slurm/job_7", {f"memory/slurm/job_7/{n}": v for n, v in job.items()})
    assert available_memory() == 5000


def test_a_model_that_a_ulimit_forbids_is_refused_in_one_line():
    copy_of(CHECKPOINTS / "gpt2")
    result = subprocess.run(["sh", "-c", "ulimit -v 500000; llmlab info model"], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and "too large" in result.stderr


@pytest.mark.hub
def test_mapped_weights_count_once_against_a_ulimit():
    """GPT-2 is 0.55 GB, and a run on it reserves 1.0 GB."""
    load(GPT2)
    command = f"ulimit -v 1400000; llmlab generate {GPT2} hi --max-tokens 3 --threads 2"
    assert subprocess.run(["sh", "-c", command], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, 1.5),
        ("3:cpu,cpuacct:/a", {"cpu,cpuacct/a/cpu.cfs_quota_us": 50000, "cpu,cpuacct/a/cpu.cfs_period_us": 100000}, 0.5),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, float("inf")),
    ],
)
def test_a_cpu_quota(in_cgroup, membership, files, quota):
    in_cgroup(membership, files)
    assert cores.cpu_quota() == quota


@pytest.mark.parametrize(
    ("others", "quota", "threads"), [(0, 16, 8), (0.3, 16, 8), (5, 16, 3), (9, 16, 1), (0, 2.5, 2)]
)
def test_only_the_free_cores_are_used(monkeypatch, others, quota, threads):
    second = 0
    monkeypatch.setattr(cores, "time", SimpleNamespace(monotonic=lambda: second, process_time=lambda: 0))
    monkeypatch.setattr(psutil, "cpu_times", lambda percpu: [SimpleNamespace(user=second * others / 8, system=0)] * 8)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(cores, "cpu_quota", lambda: quota)
    free = cores.FreeCores()
    second = 1
    assert free.count() == threads


def test_the_count_of_threads_can_be_set():
    with pytest.raises(LabError, match="threads must be"):
        set_threads(0)
    assert llmlab("info", "tiny", "--threads", 5)[0] == 0 and cores.FreeCores().count() == 5
    set_threads(None)
