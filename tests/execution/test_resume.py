import os
import signal
import subprocess
import time

import numpy as np
import pytest

import veilmeter
from tests.evaluate.footage import clip, mot_folder
from veilmeter import CustomFilter, InputError
from veilmeter.execution import Runner, fingerprint
from veilmeter.jobs.evaluate import chunks


class Flaky:
    """Inverts, notes the frames that it is given, and can fail at frame 20."""

    def __init__(self, fails):
        self.fails, self.frames = fails, set()

    def __call__(self, region, frame):
        if self.fails and frame >= 20:
            raise RuntimeError("out of memory")
        self.frames.add(frame)
        return 255 - region


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "SMALLEST_CHUNK", 1)
    monkeypatch.setattr("veilmeter.reporting.write_report", lambda *_, **__: None)
    sequence = mot_folder(tmp_path / "walk", *clip())

    def call(function, version="1", out=tmp_path / "out", filters=("blur=5",), **options):
        filters = [*filters, CustomFilter(function, version=version)]
        return veilmeter.evaluate(sequence, filters=filters, out=out, **options)

    return call


def test_a_failed_run_resumes_and_cleans_up(run, tmp_path):
    with pytest.raises(InputError, match="out of memory"):
        run(Flaky(fails=True))
    (chunk, *_) = (tmp_path / ".veilmeter-resume-out").iterdir()
    assert list(np.load(chunk)) == ["scores"]
    second = Flaky(fails=False)
    assert run(second).to_json() == run(Flaky(fails=False), out=None).to_json()
    assert min(second.frames) > 15
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "walk"]


@pytest.mark.parametrize("change", ["version", "no version", "seed", "setting", "pixels", "damage"])
def test_a_change_reuses_nothing(run, tmp_path, change):
    version = None if change == "no version" else "1"
    with pytest.raises(InputError):
        run(Flaky(fails=True), version)
    if change == "pixels":
        frame = tmp_path / "walk/img1/000002.png"
        status = frame.stat()
        frame.write_bytes(frame.read_bytes())
        os.utime(frame, ns=(status.st_atime_ns, status.st_mtime_ns))
    if change == "damage":
        for chunk in (tmp_path / ".veilmeter-resume-out").iterdir():
            chunk.write_bytes(chunk.read_bytes()[:-9])
    options = {"version": {"version": "2"}, "seed": {"seed": 1}, "setting": {"filters": ["blur=7"]}}
    second = Flaky(fails=False)
    run(second, **{"version": version, **options.get(change, {})})
    assert second.frames == set(clip()[1].frame)


def test_fingerprints_tell_similar_things_apart():
    parts = [(1,), ("1",), (1.0,), ([1],), (1, None), ([1], 2), ([1, 2],), (np.array([1]),)]
    assert len({fingerprint(*part) for part in parts}) == len(parts)


def test_chunks_come_back_in_order_with_few_started_ahead():
    started = []

    def work(number):
        started.append(number)
        time.sleep(0.002 * (number % 3))
        return number

    with Runner(3) as runner:
        for expected, number in enumerate(runner.map(work, range(60), label="")):
            assert number == expected
            assert max(started) < number + 12


BLOCKING = """
import os, pathlib, time
import veilmeter
from veilmeter.jobs.evaluate import chunks

chunks.SMALLEST_CHUNK = 1

def wait(region, frame):
    with open("frames.log", "a") as log:
        print(frame, file=log)
    if frame >= 20 and "BLOCK" in os.environ:
        time.sleep(1)
        pathlib.Path("blocked").touch()
        time.sleep(600)
    return region

own = veilmeter.CustomFilter(wait, version="1")
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_leaves_no_output_and_goes_on(command, tmp_path, stop):
    mot_folder(tmp_path / "walk", *clip())
    (tmp_path / "blocking.py").write_text(BLOCKING)
    line = [*command, "evaluate", "walk", "--filters", "blocking:own", "-o", "out", "--jobs", "1"]
    with subprocess.Popen(line, cwd=tmp_path, env=os.environ | {"BLOCK": "1"}) as first:
        while not (tmp_path / "blocked").exists():
            assert first.poll() is None
            time.sleep(0.05)
        first.send_signal(stop)
        # The filter would block for ten minutes.
        assert first.wait(60) == (130 if stop == signal.SIGINT else -signal.SIGKILL)
    assert not (tmp_path / "out").exists()
    assert any(tmp_path.glob(".veilmeter-partial*")) == (stop == signal.SIGKILL)
    (tmp_path / "frames.log").unlink()
    subprocess.run(line, cwd=tmp_path, check=True, capture_output=True)
    *scored, _preview = map(int, (tmp_path / "frames.log").read_text().split())
    assert min(scored) > 15
    assert veilmeter.load_result(tmp_path / "out").summary[0].utility == pytest.approx(1)
    assert not any(tmp_path.glob(".veilmeter-*"))
