"""A user's filter gets the parameters, seeds and frames that it asks for."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

import veilmeter
from tests.evaluate.footage import clip, mot_folder
from tests.recognition.sets import made_up_people, measure
from veilmeter import CustomFilter, InputError
from veilmeter.filters import parse_setting, parse_settings
from veilmeter.jobs.evaluate import chunks
from veilmeter.media import open_source
from veilmeter.media.writer import write_h264

MODULE = """
def dp(region, epsilon, block: int = 8, *, mode="fast"):
    return region * 0 + int(100 * epsilon) + block + len(mode)
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (tmp_path / "tuned.py").write_text(MODULE)
    info = tmp_path / "tuned-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: tuned\nVersion: 1")
    (info / "entry_points.txt").write_text("[veilmeter.filters]\nnoisy = tuned:dp")
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tuned:dp=0.5", {"tuned:dp:epsilon=0.5": 62}),
        ("tuned:dp=0.1:0.2", {"tuned:dp:epsilon=0.1": 22, "tuned:dp:epsilon=0.2": 32}),
        ("tuned:dp:mode=x:epsilon=1", {"tuned:dp:epsilon=1:mode=x": 109}),
        ("tuned:dp@2:block=1", {"tuned:dp@2:block=1": 205}),
        ("noisy=1:block=1:3:2", {"noisy:epsilon=1:block=1": 105, "noisy:epsilon=1:block=3": 107}),
        ("noisy:epsilon=1e-5", {"noisy:epsilon=1e-05": 12}),
    ],
)
def test_parameters_reach_the_filter_and_parse_back(installed, text, expected):
    region = np.zeros((2, 2), np.uint8)
    assert [str(each) for each in parse_settings(text)] == list(expected)
    assert {each: parse_setting(each).apply(region)[0, 0] for each in expected} == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tuned:dp:epsilo=1", "Did you mean 'epsilon'"),
        ("noisy:epsilo=1", "Did you mean 'epsilon'"),
        ("tuned:dp=1:block=2.5", "block of tuned:dp cannot be '2.5'"),
        ("tuned:dp=1:epsilon=2", "twice"),
        ("tuned:dp=0:1:0", "stands still"),
        ("tuned:dp=1:100:block=1:100", "from 1 to 5000"),
        ("tuned:dp:epsilon=", "must be a number"),
    ],
)
def test_bad_parameters(installed, text, message):
    with pytest.raises(InputError, match=message):
        parse_settings(text)


def test_the_axis_is_the_parameter_that_varies():
    own = CustomFilter(lambda region, a, b: region, parameters={"a": 3, "b": np.arange(2) / 2})
    assert [(s.axis, s.axis_value) for s in parse_settings(own)] == [("b", 0), ("b", 0.5)]


def test_each_box_has_its_own_seed_which_follows_from_the_runs():
    images, boxes = clip(6)

    def seeds(run, **options):
        seen = []
        own = CustomFilter(lambda region, seed: seen.append(seed) or region)
        if run is veilmeter.apply:
            run(images, boxes=boxes, filter=own, **options)
        else:
            run(images, boxes, filters=own, **options)
        assert len(set(seen)) == len(seen) >= len(boxes)  # apply also fills gaps
        return set(seen)

    for run in (veilmeter.evaluate, veilmeter.apply):
        first = seeds(run, jobs=1)
        assert first == seeds(run, jobs=3)
        assert not first & seeds(run, seed=1)


@pytest.mark.parametrize("command", ["evaluate", "apply"])
@pytest.mark.parametrize("kind", ["stills", "video"])
def test_a_filter_gets_its_frames_in_order_on_any_jobs(tmp_path, monkeypatch, command, kind):
    monkeypatch.setattr(chunks, "CHUNK_PIXELS", 4000)
    images, boxes = clip(12)
    if kind == "video":
        write_h264(source := tmp_path / "clip.mp4", images, 10)
    else:
        source = mot_folder(tmp_path / "clip", images, boxes)
    frames = list(open_source(source).read(range(12)))

    def trail(region, frame, corners, whole_frame, previous_frame, state):
        left, top, right, bottom = corners
        assert np.abs(whole_frame - frames[frame].astype(int)).mean() < 1
        assert np.array_equal(whole_frame[top:bottom, left:right], region)
        assert np.array_equal(previous_frame, frames[frame - 1] if frame else None)
        assert frame >= state.get("frame", 0)
        state.update(frame=frame, calls=state.get("calls", 0) + 1)
        calls.append(state["calls"])
        made.append((output := region // state["calls"]).tobytes())
        return output

    outcomes = []
    for jobs in (1, 4):
        calls, made = [], []
        if command == "evaluate":
            outcomes.append(veilmeter.evaluate(source, boxes, filters=trail, jobs=jobs).summary)
        else:
            out = tmp_path / f"{jobs}{source.suffix}"
            veilmeter.apply(source, out=out, boxes=boxes, filter=trail, jobs=jobs)
            outcomes.append(made)  # before the encoder, which has its own threads
        assert calls == list(range(1, len(calls) + 1)) and len(calls) >= len(boxes)
    assert outcomes[0] == outcomes[1]


def test_a_filter_cannot_write_into_the_frame_that_others_share():
    def vandal(region, whole_frame):
        whole_frame[:] = 0

    with pytest.raises(InputError, match="read-only"):
        veilmeter.evaluate(*clip(2), filters=vandal)


def test_faces_gives_no_risk_for_a_filter_that_needs_footage():
    def lag(region, previous_frame):
        return region * 0

    result = measure(made_up_people(), filters=[lag, "blank"])
    assert [row.setting for row in result.summary] == ["none", "blank"]
    assert "lag was skipped" in result.notes[0]


def test_the_manuals_examples_run(tmp_path, monkeypatch, cli):
    text = (Path(__file__).parents[2] / "docs/evaluate.md").read_text()
    text = text[text.index("### Parameters") : text.index("## Library")]
    monkeypatch.chdir(tmp_path)
    images, boxes = clip(4)
    write_h264(Path("cctv.mp4"), images, 10)
    veilmeter.annotations.write_mot(boxes, Path("people.txt"))
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    monkeypatch.setattr(sys, "path", [*sys.path])  # Loading a filter adds this folder.
    Path("mine.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)))
    for line in re.findall(r"^veilmeter (.*)", text, re.MULTILINE):
        done = cli(*line.split())
        assert done.returncode == 0, (line, done.stderr)
    assert Path("trails.mp4").exists()
