import re
from collections import Counter
from itertools import pairwise
from random import Random

import av
import numpy as np
import pytest
from PIL import Image

import veilmeter
from tests.evaluate.footage import clip, mot_folder
from tests.study.panel import FRAMES, crowd
from veilmeter.core.boxes import Boxes
from veilmeter.filters import parse_setting
from veilmeter.media import open_source
from veilmeter.portrait import portrait
from veilmeter.web.study.database import open_database
from veilmeter.web.study.design import Design
from veilmeter.web.study.plan import draw_plan
from veilmeter.web.study.questions import default_text, read_questions


def decoded(file):
    with av.open(str(file)) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)], int)


def quarters(frames, height=96, width=160):
    rows, columns = (slice(height), slice(-height, None)), (slice(width), slice(-width, None))
    return [frames[:, row, column] for row in rows for column in columns]


def test_each_quarter_shows_its_setting_on_the_same_frame(rendered):
    source, boxes = crowd("hall", 0)
    original = np.array(list(source.read(range(FRAMES))))
    (orders,) = Design.read(rendered).clips[0].trials
    expected = {"original": original}
    for name in orders[0].shows:
        expected[name] = original.copy()
        for frame, (x, y, w, h) in zip(boxes.frame, boxes.xywh.astype(int), strict=True):
            region = expected[name][frame, y : y + h, x : x + w]
            region[:] = parse_setting(name).apply(region)
    assert len({tuple(order.shows) for order in orders}) == 6
    for order in orders:
        frames = decoded(rendered / "media" / order.file)
        assert abs(frames[:, 100:104] - 130).mean() < 2
        for name, quarter in zip(["original", *order.shows], quarters(frames), strict=True):
            assert min(expected, key=lambda key: abs(quarter - expected[key]).mean()) == name
            # The background brightens by 30 a frame.
            assert abs(quarter[:, 8, 80] - original[:, 8, 80]).max() < 5


def test_the_stored_scores_are_those_of_evaluate(rendered):
    clip = Design.read(rendered).clips[1]
    scored = veilmeter.evaluate(*crowd("yard", 1), filters=[s.setting for s in clip.stimuli])
    for stimulus, row in zip(clip.stimuli, scored.summary, strict=True):
        assert stimulus.model_dump().items() <= row.model_dump().items()


def test_plans_are_shuffled_and_give_no_answer_away(rendered):
    design = Design.read(rendered)
    plans = [draw_plan(design, Random(seed)) for seed in range(600)]
    positions, first_clips, places = Counter(), Counter(), Counter()
    for plan in plans:
        kinds = [trial.kind for trial in plan]
        assert kinds[0] == "practice"
        assert Counter(kinds[1:5]) == {"rating": 2, "check": 2}
        first = plan[kinds.index("rating")]
        positions[tuple(first.settings)] += 1
        first_clips[first.subject] += 1
        sought = set()
        for trial in plan[5:]:
            person = next(each for each in design.people if each.name == trial.subject)
            assert trial.files[0] == person.probes[trial.settings[0]]
            assert trial.files[trial.expected[0]] == person.clear
            assert not sought & set(trial.files)
            sought.add(person.clear)
            places[trial.expected[0]] += 1
    for counts, choices in (positions, 6), (first_clips, 2), (places, 2):
        assert len(counts) == choices
        assert min(counts.values()) > 0.7 * counts.total() / choices


def test_four_settings_take_two_trials_and_no_clip_comes_twice_running(tmp_path):
    sources, boxes = zip(crowd("hall", 0), crowd("hall", 1), strict=True)
    design = veilmeter.study.create(
        sources, tmp_path, boxes, filters="blur=3:9:2", seconds=0.08, recognition=False
    )
    assert [(clip.name, clip.frames) for clip in design.clips] == [("hall", 2), ("hall (2)", 2)]
    for seed in range(30):
        trials = [trial for trial in draw_plan(design, Random(seed))[1:] if trial.kind != "check"]
        assert [len(trial.settings) for trial in trials] == [2] * 4
        assert all(a.subject != b.subject for a, b in pairwise(trials))


def test_the_busiest_stretch_is_shown_with_flagged_people_covered(tmp_path):
    source = open_source(np.full((8, 33, 41), 200, np.uint8))
    left, right = (0, 0, 16, 16), (24, 16, 16, 16)
    boxes = Boxes.of([0, 5, 6, 6], [left, left, left, right], ignore=[False, False, False, True])
    design = veilmeter.study.create(source, tmp_path, boxes, filters="blank", seconds=0.08)
    (clip,) = design.clips
    assert (clip.first_frame, clip.frames) == (5, 2)
    blanked = quarters(decoded(tmp_path / "media" / clip.trials[0][0].file), 34, 42)[1]
    assert (blanked[:, 24, 32, 0] < 20).tolist() == [False, True]
    assert not design.people
    assert "no recognition trials" in design.notes[-1]


def test_line_ups_from_a_face_set(tmp_path):
    for person, count in ("ann", 2), ("bo", 3), ("cy", 1):
        (tmp_path / "faces" / person).mkdir(parents=True)
        for number in range(count):
            Image.fromarray(portrait()[number::9, ::8]).save(
                tmp_path / f"faces/{person}/{number}.png"
            )
    source, boxes = crowd("hall", 0)
    options = {"filters": "blank", "faces": tmp_path / "faces", "cropped": True}
    design = veilmeter.study.create(source, tmp_path / "study", boxes, **options)
    assert {person.name for person in design.people} == {"ann", "bo"}
    person = design.people[0]
    clear, probe, blank = (
        np.array(Image.open(tmp_path / "study/media" / name))
        for name in (person.clear, person.probes["clear"], person.probes["blank"])
    )
    assert (clear != probe).any()
    assert not blank.any()


def test_a_data_set_gives_a_clip_of_each_sequence(tmp_path):
    for name in "hall", "yard":
        boxes = mot_folder(tmp_path / "set" / name, *clip(3)) / "gt/gt.txt"
    boxes.write_text("Ground truth\n" + boxes.read_text())
    design = veilmeter.study.create(tmp_path / "set", tmp_path / "study", filters="blank")
    assert [each.name for each in design.clips] == ["hall", "yard"]
    assert design.notes.count("yard: gt.txt, line 1: skipped as a title: 'Ground truth'.") == 1


def test_overwrite_keeps_the_wording_and_never_replaces_votes(study):
    source, boxes = crowd("hall", 0)
    (study / "questions.toml").write_text('consent = "Mine"')
    with pytest.raises(veilmeter.InputError, match="--overwrite"):
        veilmeter.study.create(source, study, boxes, filters="blank")
    design = veilmeter.study.create(source, study, boxes, filters="blank", overwrite=True)
    assert {file.name for file in (study / "media").iterdir()} == design.media()
    assert read_questions(study)["consent"] == "Mine"
    with open_database(study, design.id) as database:
        database.join(None, "skilled", True, "code", [])
    with pytest.raises(veilmeter.InputError, match="never replaced"):
        veilmeter.study.create(source, study, boxes, filters="blank", overwrite=True)
    assert Design.read(study) == design


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"intensity": "1:100"}, "up to 12 settings"),
        ({"seconds": float("nan")}, "--seconds"),
        ({"frames": "0:5:2", "whole_frame": True}, "needs every frame"),
        ({"cropped": True}, "--faces"),
        ({"filters": "perturb,blank", "whole_frame": True}, "perturb"),
    ],
)
def test_bad_options_leave_nothing(tmp_path, options, message):
    with pytest.raises(veilmeter.InputError, match=message):
        veilmeter.study.create(crowd("hall", 0)[0], tmp_path / "study", **options)
    assert not list(tmp_path.iterdir())


def test_questions_as_windows_saves_them(tmp_path):
    (tmp_path / "questions.toml").write_text(default_text(), "utf-8")
    clean = read_questions(tmp_path)
    (tmp_path / "questions.toml").write_text(default_text(), "utf-8-sig", newline="\r\n")
    assert read_questions(tmp_path) == clean


def test_wording_that_a_file_lacks_keeps_its_default_and_a_translator_is_told(tmp_path, caplog):
    older = re.sub(r"(?m)^(waiting|stay) = .*", "", default_text()).replace('"Next"', '"Weiter"')
    (tmp_path / "questions.toml").write_text(older, "utf-8")
    words = read_questions(tmp_path)["words"]
    assert (words["next"], words["stay"], caplog.text) == ("Weiter", "Go back", "")
    (tmp_path / "questions.toml").write_text(older.replace('"en"', '"de"'), "utf-8")
    read_questions(tmp_path)
    assert "in English, until you add them: words.stay, words.waiting." in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no consent text"),
        (b'consent = " "', "no consent text"),
        (b'consent = "caf\xe9"', "UTF-8"),
        (b'consent = "a"\ntitle = oops', "line 2"),
        (b'consent = "a"\ntitel = "b"', "Did you mean 'title'"),
        (b'consent = "a"\n[intelligibility]\nask = "yes"', "true or false"),
    ],
)
def test_faulty_questions_name_the_cause(tmp_path, content, message):
    (tmp_path / "questions.toml").write_bytes(content)
    with pytest.raises(veilmeter.InputError, match=message):
        read_questions(tmp_path)
