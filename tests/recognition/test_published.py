"""The risk of the whole picture, and what `recommend` makes of it."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

import veilmeter
from tests.recognition.sets import made_up_people, measure, row_of, thumbnail, write_people
from veilmeter.filters import parse_setting
from veilmeter.jobs.faces import scenes
from veilmeter.jobs.faces.published import as_applied
from veilmeter.results.faces import FacesResult

BOX = [60, 30, 40, 48]


def the_box(image):
    return [BOX]


def dressed(count, where=np.s_[100:150, 50:110], size=(160, 160), lit=0):
    """People whose faces are in `BOX`, with two colours of their own at `where`."""
    random, people = np.random.default_rng(1), {}
    for name, faces in made_up_people(count, 2, colour=True).items():
        colours, people[name] = random.integers(0, 256, (2, 3)), []
        for face in faces:
            picture = np.full((*size, 3), 128, np.uint8)
            picture[:, 200:] = random.integers(0, 256, 3) * lit
            picture[where][:25], picture[where][25:] = colours
            picture[30:78, 60:100] = face
            people[name].append(picture)
    return people


def measure_whole(people, **options):
    return measure(people, cropped=False, detectors=the_box, **options)


@pytest.fixture(scope="module")
def clothed():
    return measure_whole(dressed(60), filters="pixelate=100%,blank", recognizers=thumbnail)


@pytest.mark.parametrize("setting", ["blank", "pixelate=25%", "blur=50%", "mask=0.9"])
def test_the_attacked_picture_is_the_one_that_apply_writes(tmp_path, setting):
    people = dressed(1)
    folder = write_people(tmp_path / "set", people)
    boxes = veilmeter.Boxes.of(0, BOX)
    veilmeter.apply(folder / "p0/1.png", tmp_path / "out.png", boxes=boxes, filter=setting)
    corners = np.array([60, 30, 100, 78])
    ours = as_applied(people["p0"][0], corners, parse_setting(setting), track=0, seed=0)
    assert np.array_equal(ours, np.array(Image.open(tmp_path / "out.png")))


def test_clothes_name_a_blanked_face(clothed):
    blank = row_of(clothed, "blank")
    assert blank.risk == pytest.approx(1 / 60)
    assert blank.risk_published == clothed.risk_surroundings == 1
    for row in clothed.summary:
        assert row.risk_published >= row.risk
        assert np.all(np.greater_equal(row.risk_published_interval, row.risk_interval))
    assert clothed.table().header[1] == "published risk [95%]"


def test_what_the_margin_covers_names_nobody():
    result = measure_whole(dressed(8, where=np.s_[18:90, 48:112]), filters="mask=0.5,blank")
    _, mask, blank = result.summary
    assert [blank.risk_published, *blank.risk_published_interval] == pytest.approx([1 / 8] * 3)
    assert mask.risk_published == 1
    assert not veilmeter.recommend(result).whole_people


def test_a_distant_person_is_not_lost_in_a_changing_background(monkeypatch):
    people, filters = dressed(8, size=(300, 900), lit=1), "pixelate=50%,blank"
    result = measure_whole(people, filters=filters)
    assert result.risk_surroundings == 1
    monkeypatch.setattr(scenes, "WHOLE_PIXELS", 0)
    from_parts = measure_whole(people, filters=filters).summary
    assert [row.risk_published for row in from_parts] == [r.risk_published for r in result.summary]


def test_another_tool_is_judged_by_all_that_it_leaves(tmp_path):
    def blacking(where):
        def tool(picture):
            picture = picture.copy()
            picture[where] = 0
            return picture

        return tool

    people = dressed(8)
    tools = {"face": np.s_[30:78, 60:100], "person": np.s_[20:155, 40:120]}
    protected = {n: write_people(tmp_path / n, people, blacking(at)) for n, at in tools.items()}
    result = measure_whole(write_people(tmp_path / "set", people), protected=protected)
    assert [row.risk for row in result.summary[2:]] == pytest.approx([1 / 8, 1 / 8])
    assert [row.risk_published for row in result.summary[2:]] == pytest.approx([1, 1 / 8])


def test_a_cropped_face_is_all_that_is_published():
    result = measure(made_up_people(), filters="blur=9,blank")
    for row in result.summary:
        assert (row.risk_published, row.risk_published_interval) == (row.risk, row.risk_interval)
    assert "The pictures were cropped" in str(veilmeter.recommend(result))


def test_recommend_says_to_cover_whole_people(clothed):
    unblanked = clothed.model_copy(update={"summary": clothed.summary[:2]})
    for result in (clothed, unblanked):
        advice = veilmeter.recommend(result)
        assert advice.whole_people and advice.headline.startswith("Cover whole people")
        assert advice.command == "veilmeter apply SOURCE --find people,faces -o OUT --filter blank"
    assert veilmeter.recommend(clothed, min_utility=0.1).setting is None
    assert veilmeter.recommend(clothed, max_risk=0.99).whole_people
    assert not veilmeter.recommend(clothed, max_risk=1).whole_people


def test_box_only_and_older_results_are_judged_by_the_box(clothed):
    stored = json.loads(clothed.to_json())
    for part in (stored, *stored["summary"]):
        for name in [n for n in part if n.startswith(("risk_published", "risk_surroundings"))]:
            del part[name]
    older = veilmeter.recommend(FacesResult.model_validate(stored))
    boxed = veilmeter.recommend(clothed, box_only=True)
    assert older.command == boxed.command == "veilmeter apply SOURCE -o OUT --filter blank"
    assert "run veilmeter faces again" in str(older) and "Leave out --box-only" in str(boxed)


def test_the_files_give_the_published_risk_first(tmp_path):
    measure_whole(dressed(8), out=tmp_path / "out")
    with (tmp_path / "out/summary.csv").open() as file:
        risks = [name for name in next(csv.reader(file)) if name.startswith("risk")]
    assert risks[:4] == ["risk_published", "risk_published_low", "risk_published_high", "risk"]
    page = (tmp_path / "out/report.html").read_text()
    assert "Cover whole people" in page and "Published risk" in page


def test_each_probes_outcomes_add_up_to_the_summary(tmp_path):
    options = {"filters": "pixelate=100%,blank", "per_probe": True, "out": tmp_path / "out"}
    result = measure_whole(dressed(8), **options)
    with (tmp_path / "out/probes.csv").open() as file:
        probes = list(csv.DictReader(file))
    assert len(probes) == len(result.probe_rows()) == 3 * 8
    for row in result.rows():
        own = [each for each in probes if each["setting"] == row["setting"]]
        assert sorted(each["person"] for each in own) == [f"p{n}" for n in range(8)]
        for name in ("risk_published", "risk", "rank1_pca_parrot"):
            assert np.mean([float(each[name]) for each in own]) == pytest.approx(row[name])
