"""Files that released versions wrote must open whole. Add a folder for each format; edit none.

They come from generated pictures and scripted votes.
"""

import json
import shutil
from pathlib import Path

import pytest

import veilmeter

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
