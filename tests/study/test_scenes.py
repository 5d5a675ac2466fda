"""A line-up's background must not give its answer away, in new studies and in stored ones."""

import json
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pytest

import veilmeter
from tests.study.panel import Server, cast
from veilmeter.core.boxes import Boxes
from veilmeter.media import open_source
from veilmeter.pipeline.scored import ScoredBoxes
from veilmeter.web.study.design import Design
from veilmeter.web.study.line_ups import render_people, tracked_people
from veilmeter.web.study.plan import draw_plan

STORED = Path(__file__).parents[1] / "stored/format1/study"


def rewrite_people(study, change):
    design = json.loads((study / "study.json").read_bytes())
    design["people"] = list(map(change, design["people"]))
    (study / "study.json").write_text(json.dumps(design))


def without_scene(person):
    return {key: value for key, value in person.items() if key != "scene"}


@pytest.mark.parametrize("stored_as", [dict, without_scene])
def test_candidates_come_from_the_source_of_the_person_sought(study, stored_as):
    rewrite_people(study, stored_as)
    design = Design.read(study)
    names = {person.clear: person.name for person in design.people}
    plans = [draw_plan(design, Random(seed)) for seed in range(50)]
    line_ups = [trial for plan in plans for trial in plan if trial.kind == "recognition"]
    sources = {tuple(names[file][:4] for file in trial.files[1:]) for trial in line_ups}
    assert sources == {("hall", "hall"), ("yard", "yard")}


def test_a_cut_starts_a_scene_and_whoever_is_alone_in_one_is_left_out(tmp_path):
    """Five people pass one after another, for two frames each, before three backgrounds."""
    backgrounds = np.repeat([40, 43, 200, 200, 90], 2).astype(np.uint8)
    source = open_source(np.tile(backgrounds[:, None, None], (1, 32, 32)))
    boxes = Boxes.of(range(10), [(4, 4, 12, 12)] * 10, np.arange(10) // 2)
    people = tracked_people("film", ScoredBoxes.of(source, boxes, "given"))
    scenes = [person.scene for person in render_people(people, [], tmp_path, 0)]
    assert scenes == ["film"] * 2 + ["film, from frame 4"] * 2


def test_stored_line_ups_that_mix_sources_get_the_chance_that_they_allow(study):
    rewrite_people(study, lambda person: person | {"scene": ""})
    cast(study, (1, 2, 3), sure=False)
    plan = draw_plan(Design.read(study), Random(0))
    assert {row.chance for row in veilmeter.study.results(study).recognition} == {1 / 4}
    rewrite_people(study, without_scene)
    names = {person.clear: person.name for person in Design.read(study).people}
    chances = [
        1 / sum(names[file][:4] == trial.subject[:4] for file in trial.files[1:])
        for trial in plan
        if trial.kind == "recognition"
    ]
    rows = veilmeter.study.results(study).recognition
    assert sum(row.chance * row.trials for row in rows) == pytest.approx(sum(chances))
    assert sum(chances) > len(chances) / 4
    assert [row.rank1 for row in rows] == pytest.approx([row.chance for row in rows])


def test_a_stored_study_gives_the_same_result_and_is_served(tmp_path):
    study = shutil.copytree(STORED, tmp_path / "study")
    assert veilmeter.study.results(study).recognition == veilmeter.load_result(study).recognition
    (study / "questions.toml").write_text('consent = "Mine"')
    (study / "media").mkdir()
    for name in Design.read(study).media():
        (study / "media" / name).write_bytes(b"stand-in")
    with Server(study) as server:
        votes = server.sql("SELECT * FROM votes")
        token, done = server.sql("SELECT token, done FROM raters")[0]
        assert server.post("resume", token=token)["state"]["done"] == done
        assert server.finish(server.join())["kind"] == "finished"
        assert server.sql("SELECT * FROM votes")[: len(votes)] == votes
    assert (study / "study.json").read_bytes() == (STORED / "study.json").read_bytes()
