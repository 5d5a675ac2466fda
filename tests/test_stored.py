"""Files that released versions wrote must open whole. Add a folder for each format; edit none.

They come from generated pictures and scripted votes.
"""

import json
import shutil
from pathlib import Path

import pytest

import veilmeter
from veilmeter.annotations.targets_file import parse_targets

STORED = Path(__file__).parent / "stored"
RESULTS = sorted(STORED.glob("*/*/result.json"))


def assert_holds(loaded, stored):
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(loaded[key], value)
    elif isinstance(stored, list):
        for pair in zip(loaded, stored, strict=True):
            assert_holds(*pair)
    else:
        assert loaded == stored


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: "-".join(path.parts[-3:-1]))
def test_every_stored_field_is_read_back(path):
    result = veilmeter.load_result(path)
    assert_holds(json.loads(result.to_json()), json.loads(path.read_bytes()))
    assert result.rows()


def test_stored_results_draw_one_report(tmp_path):
    page = veilmeter.report([path for path in RESULTS if path.parent.name != "apply"], tmp_path)
    assert page.read_text().count("<h1") >= 4


def test_stored_scores():
    result = veilmeter.load_result(STORED / "format1/evaluate")
    means = [row.utility for row in result.summary]
    assert result.scores("frames")["utility"].mean(axis=0) == pytest.approx(means, abs=1e-4)
    assert len(result.scores("boxes")["frame"]) == result.sequences[0].boxes
    assert result.scores("tracks")["weight"].sum(axis=0) == pytest.approx(3)


def test_stored_votes(tmp_path):
    study = shutil.copytree(STORED / "format1/study", tmp_path / "study")
    opinions = [row.mos for row in veilmeter.study.results(study).summary]
    assert opinions == [row.mos for row in veilmeter.load_result(study).summary]
    assert {1, 2, 4} <= set(opinions)


def test_a_stored_file_of_targets_opens_whole():
    path = Path(__file__).parent / "stored/targets1/targets.json"
    targets, sha256, keyframed = parse_targets(path.read_text(), path)
    assert (sha256, keyframed, targets.searched) == ("0" * 64, [1, 2], ("faces", "plates"))
    assert (targets.visible, targets.zones) == ({1: "form 7"}, ((0, 0, 20, 10),))
    assert targets.boxes.label.tolist() == ["faces", "plates", "plates"]
    assert targets.boxes.origin.tolist() == [1, 0, 0]
    assert targets.dismissed.xywh.tolist() == [[5, 6, 7, 8]]
