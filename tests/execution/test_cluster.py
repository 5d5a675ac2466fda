import os
import signal
import socket

import numpy as np
import pytest

import veilmeter
from tests.evaluate.footage import clip, mot_folder
from veilmeter.execution import Runner
from veilmeter.jobs.evaluate import chunks


@pytest.fixture
def sequence(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "SMALLEST_CHUNK", 1)
    monkeypatch.chdir(tmp_path)  # a relative path must reach workers whose folder differs
    return mot_folder(tmp_path / "walk", *clip()).name


def test_evaluate_equals_the_local_run(cluster, sequence):
    local, remote = (
        veilmeter.evaluate(sequence, intensity="10:100:30", scheduler=scheduler)
        for scheduler in (None, cluster.address)
    )
    assert remote.to_json() == local.to_json()
    np.testing.assert_array_equal(remote.scores()["utility"], local.scores()["utility"])


def test_a_worker_that_cannot_see_a_file_says_so(cluster, tmp_path):
    file = tmp_path / "local.mp4"
    file.write_bytes(b"x")
    with Runner(scheduler=cluster.address) as runner:
        results = runner.map(abs, [1], label="", files=[file])
        file.unlink()
        with pytest.raises(veilmeter.InputError, match=r"local\.mp4: a worker .* cannot see"):
            next(results)


def test_a_worker_that_cannot_import_a_filter_says_so(cluster, sequence, tmp_path):
    (tmp_path / "only_here.py").write_text("def same(region): return region")
    with pytest.raises(veilmeter.VeilmeterError, match="cannot import only_here"):
        veilmeter.evaluate(sequence, filters="only_here:same", scheduler=cluster.address)


def test_no_scheduler(monkeypatch):
    monkeypatch.setattr("veilmeter.execution.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(veilmeter.InputError, match="no Dask scheduler answers"):
            Runner(scheduler=f"127.0.0.1:{unused.getsockname()[1]}").__enter__()


def test_a_worker_killed_midway_changes_no_number(cluster, sequence):
    """Last in this file, since it leaves the cluster one worker short."""
    victim = cluster.workers[0]
    doomed = victim.pid

    def invert(region, frame):
        if os.getpid() == doomed and frame > 8:
            os.kill(doomed, signal.SIGKILL)
        return 255 - region

    local, remote = (
        veilmeter.evaluate(sequence, filters=["blur@1:60", invert], scheduler=scheduler)
        for scheduler in (None, cluster.address)
    )
    assert victim.wait(10) == -signal.SIGKILL
    assert remote.to_json() == local.to_json()
