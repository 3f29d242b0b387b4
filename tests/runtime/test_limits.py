import pickle
import resource

import pytest

import jetools as library
from jetools.runtime import cgroup
from tests.fixtures.make import RELEASED


def test_the_cpu_quota_is_found_where_the_mount_orders_its_controllers_otherwise(
    tmp_path, monkeypatch
):
    (job := tmp_path / "cpu,cpuacct" / "job").mkdir(parents=True)
    (tmp_path / "cpu").symlink_to("cpu,cpuacct")
    (job / "cpu.cfs_quota_us").write_text("300000")
    (job / "cpu.cfs_period_us").write_text("100000")
    (tmp_path / "membership").write_text("4:cpuacct,cpu:/job\n")
    monkeypatch.setattr(cgroup, "ROOT", tmp_path)
    monkeypatch.setattr(cgroup, "MEMBERSHIP", tmp_path / "membership")
    assert cgroup.cpu_limit() == 3


@pytest.mark.parametrize(
    "line", ["cooccur", "cooccur --memory 8G", "train-ste --dim 4 --topics 2 --epochs 2"]
)
def test_a_job_keeps_within_the_limit_on_address_space(jetools, line):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    data = [RELEASED / "text.txt", "--vocab", RELEASED / "vocab.bin"]
    result = jetools(*line.split(), *data, "--threads", 64, "-o", "out", preexec_fn=limit)
    assert "ulimit -v has room for 2 threads of 64" in result.stderr


@pytest.mark.parametrize(
    "error",
    [library.Stopped(15, "go on"), library.UnknownWordError("lacks x"), library.UsageError("no")],
)
def test_exceptions_cross_between_processes(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.exit_status) == (type(error), str(error), error.exit_status)
