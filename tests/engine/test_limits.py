"""The limits that a container, a job or a shell sets."""

import subprocess
from pathlib import Path

import pytest

from llmlab.engine import cgroups
from llmlab.engine.memory_limits import available_memory
from tests.support.paths import CHECKPOINTS, copy_of, edit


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
    edit(copy_of(CHECKPOINTS / "gpt2") / "config.json", n_embd=4096)
    result = subprocess.run(["sh", "-c", "ulimit -v 1500000; llmlab info model"], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and "too large" in result.stderr
