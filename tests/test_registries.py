"""A toy filter, score and attacker, each listed in its registry, come out at the other end."""

import csv
from typing import Annotated

import numpy as np
import pytest
from pydantic import Field

import veilmeter
from tests.evaluate.footage import clip
from tests.recognition.sets import made_up_people, measure
from veilmeter.attacks import ATTACKERS, Attacker
from veilmeter.filters import BUILT_IN, Filter
from veilmeter.metrics.registry import SCORES, Score


class Flat(Filter):
    name = "flat"
    has_intensity = False
    parameters = {"level": Annotated[int, Field(ge=0, le=255)]}  # noqa: RUF012

    def render(self, context, strength, out):
        out.fill(context.parameters.get("level", 128))


def test_a_filter_is_swept_drawn_and_applied(monkeypatch, tmp_path):
    monkeypatch.setitem(BUILT_IN, "flat", Flat())
    images, boxes = clip(2)
    result = veilmeter.evaluate(
        images, boxes, filters="flat:level=0:200:100,blank", out=tmp_path / "out"
    )
    black, *_, blank = result.summary
    assert [(row.parameter, row.value) for row in result.summary[:3]] == [
        ("level", level) for level in (0, 100, 200)
    ]
    assert black.utility == blank.utility != result.summary[1].utility
    page = (tmp_path / "out/report.html").read_text()
    assert "Protection P against level" in page and "No preview" not in page
    whole = veilmeter.Boxes.of([0, 1], [[0, 0, 96, 72]] * 2)
    assert (np.array(veilmeter.apply(images, boxes=whole, filter="flat=7").frames) == 7).all()
    with pytest.raises(veilmeter.InputError, match="level of flat cannot be '256'"):
        veilmeter.evaluate(images, boxes, filters="flat=256")


@pytest.mark.parametrize("worst_of", ["frame", "box"])
def test_a_score_is_in_the_result_table_files_and_report(monkeypatch, tmp_path, worst_of):
    score = Score("brightness", "B", "The mean grey.", (0, 255), "high", worst_of)
    monkeypatch.setitem(SCORES, score, lambda outputs: outputs.greys.mean(axis=(1, 2)))
    images = np.zeros((2, 20, 40), np.uint8)
    images[0, :, :20], images[0, :, 20:], images[1] = 40, 200, 60
    boxes = veilmeter.Boxes.of([0, 0, 1], [[0, 0, 20, 20], [20, 0, 20, 20], [0, 0, 20, 20]])
    veilmeter.evaluate(images, boxes, filters="mask=0.5", out=tmp_path / "out", frames_csv=True)
    monkeypatch.undo()  # A result describes its own scores.
    result = veilmeter.load_result(tmp_path / "out")
    assert result.summary[0].brightness == (60 + 30) / 2
    assert result.means[0].brightness_max == {"frame": 60, "box": 100}[worst_of]
    table = result.table()
    assert table.rows[0][table.header.index("B")] == "45.000"
    for name, expected in (("summary", [45]), ("frames", [60, 30])):
        rows = csv.DictReader((tmp_path / f"out/{name}.csv").read_text().splitlines())
        assert [float(row["brightness"]) for row in rows] == pytest.approx(expected, abs=0.01)
    page = (tmp_path / "out/report.html").read_text()
    assert all(text in page for text in ("The mean grey.", "Worst B", "Brightness over time"))


def test_an_attacker_sets_the_risk_and_is_reported(monkeypatch, tmp_path):
    def learn(lesson):
        return lambda probes: lesson.match_with_clear(
            [type(face)(255 - face.pixels, face.eyes, face.annotated) for face in probes.faces]
        )

    for name in ("parrot", "restore"):
        monkeypatch.delitem(ATTACKERS, name)
    monkeypatch.setitem(ATTACKERS, "invert", Attacker("invert", "Tries the negative.", learn))
    measure(
        made_up_people(),
        filters=lambda region: 255 - region,
        recognizers="pca",
        out=tmp_path / "out",
    )
    result = veilmeter.load_result(tmp_path / "out")
    row = result.summary[1]
    assert row.best_of("naive") < 0.3 and row.risk == row.best_of("invert") == result.clear.risk
    assert "rank1_pca_invert" in result.rows()[1]
    assert "Tries the negative." in (tmp_path / "out/report.html").read_text()
