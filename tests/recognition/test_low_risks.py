"""Filters, tools and sets that could make a risk read too low."""

import io
import json
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import veilmeter
from tests.recognition.sets import made_up_people, measure, rank1, save, thumbnail, write_people
from veilmeter import VeilmeterError
from veilmeter.vision.models import Model
from veilmeter.vision.recognize.classical import Colour


def of_mixed_sizes(people):
    """As a detector's boxes are: a key that depends on the size then differs for each."""
    sides = iter(range(1000))
    return {
        name: [cv2.resize(face, (40 + (n := next(sides)) % 8, 48 + n // 8)) for face in own]
        for name, own in people.items()
    }


def scramble(region):
    return np.random.default_rng(1).permutation(region.ravel()).reshape(region.shape)


def xor(region):
    return region ^ np.random.default_rng(1).integers(256, size=region.shape, dtype=np.uint8)


def both_and_coarser(region):
    return xor(scramble(region) & 0xF8)


def by_seed(region, run_seed):
    return region ^ np.random.default_rng(run_seed).integers(256, size=region.shape, dtype=np.uint8)


def by_frame(region, frame):
    return by_seed(region, frame)


@pytest.mark.parametrize("keyed", [scramble, xor, both_and_coarser, by_seed, by_frame])
def test_a_scramble_with_no_secret_key_for_each_picture_is_undone(keyed):
    people = of_mixed_sizes(made_up_people(6, 2, colour=True))
    row = measure(people, filters=keyed).summary[1]
    assert rank1(row, "pca", "parrot") < 0.7 and rank1(row, "pca", "restore") == 1


def test_a_key_from_both_seed_and_frame_is_a_secret_that_must_be_kept():
    def one_time_pad(region, frame, seed):
        return by_seed(region, [frame, seed])

    result = measure(made_up_people(20), filters=one_time_pad, recognizers=thumbnail)
    assert result.summary[1].risk < 0.25
    assert "--seed that you keep secret" in str(veilmeter.recommend(result, max_risk=0.5))


def test_a_missed_face_is_left_to_the_best_recogniser_for_clear_ones():
    class FlatOnly(Colour):
        name = "flat only"

        def describe(self, faces):
            return np.array([[face.pixels.mean() * (face.pixels.std() == 0)] for face in faces])

    def detector(image):
        return [] if image[0, 0, 0] else at_the_left(image)

    people = scenes(made_up_people())
    for number, own in enumerate(people.values()):
        for picture, missed in zip(own, (0, 0, 0, 1), strict=True):
            picture[30:78, 20:60] = picture[30:78, 20:60] // 4 + 20 * number
            picture[0, 0] = missed
    options = {"cropped": False, "detectors": [detector, at_the_left], "filters": "pixelate=48"}
    row = measure(people, recognizers=["lbp", FlatOnly()], **options).summary[1]
    assert (row.risk, row.risk_end_to_end) == (1, 1)


def test_a_filter_that_refuses_made_up_pictures_is_still_measured():
    def fussy(region):
        assert region.std() > 0
        return scramble(region)

    assert measure(made_up_people(), filters=fussy).summary[1].risk == 1


def turn(region, frame, seed):
    quarters = np.random.default_rng([frame, seed]).integers(4)
    return cv2.resize(np.rot90(region, quarters).copy(), region.shape[1::-1])


def roll(region, frame, seed):
    return np.roll(region, np.random.default_rng([frame, seed]).integers(90, size=2), (0, 1))


@pytest.mark.parametrize("move", [turn, roll])
def test_a_face_that_is_only_moved_at_random_is_set_upright(orl, move):
    people = {str(person): list(own) for person, own in enumerate(orl[:15])}
    clear, row = measure(people, filters=move, gallery=1).summary
    assert max(row.best_of("naive"), row.best_of("parrot")) < 0.6 * clear.risk
    assert row.best_of("restore") > 0.8 * clear.risk


def test_levels_outlive_a_shuffle_with_no_key():
    def shuffle(region, frame, seed):
        return (
            np.random.default_rng([frame, seed]).permutation(region.ravel()).reshape(region.shape)
        )

    clear, row = measure(made_up_people(), filters=shuffle, recognizers="histogram").summary
    assert row.risk == clear.risk > 0.6


def test_brightness_alone_gives_grey_faces_away():
    people = {
        name: [face // 4 + 20 * number for face in own]
        for number, (name, own) in enumerate(made_up_people(size=(48, 48)).items())
    }
    row = measure(people, filters="pixelate=100%", recognizers="pca,colour").summary[1]
    assert rank1(row, "pca", "parrot") < 0.4 and row.risk == 1


def scenes(people):
    """Each face lies at the left of its own scene."""
    random = np.random.default_rng(1)

    def scene(face):
        picture = cv2.resize(random.integers(256, size=(40, 60), dtype=np.uint8), (240, 160))
        picture[30:78, 20:60] = face
        return picture

    return {name: [scene(face) for face in own] for name, own in people.items()}


def at_the_left(image):
    return [[20, 30, 40, 48]]


MOVES = {
    "mirrored": np.fliplr,
    "upside down": lambda picture: picture[::-1, ::-1],
    "shifted": lambda picture: np.pad(picture, [(25, 0), (45, 0)])[:160, :240],
    "letterboxed": lambda picture: np.pad(picture, [(40, 40), (0, 0)]),
    "enlarged": lambda picture: cv2.resize(picture, None, fx=2, fy=2),
}


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("covers", [False, True])
def test_a_tools_output_is_lined_up_before_it_is_judged(tmp_path, move, covers):
    def tool(picture):
        picture = picture.copy()
        if covers:
            picture[26:82, 16:64] = 0
        return np.ascontiguousarray(MOVES[move](picture))

    people = scenes(made_up_people(4, 2))
    folder = write_people(tmp_path / "set", people)
    protected = {"tool": write_people(tmp_path / "tool", people, tool)}
    row = measure(folder, cropped=False, detectors=at_the_left, protected=protected).summary[-1]
    assert row.risk == (0.25 if covers else 1)
    assert row.utility < 0.1 if covers else row.utility > 0.9


def test_a_tool_may_add_a_word_to_the_names_and_write_beside_the_originals(tmp_path):
    people = made_up_people()
    folder = write_people(tmp_path / "set", people)
    tool = write_people(tmp_path / "tool", people)
    write_people(tool, people, np.zeros_like, "_Anonymized.jpg")
    (tool / "p0/4_Anonymized.jpg").unlink()
    row = measure(folder, protected={"tool": tool}).summary[-1]
    assert (row.unprotected, row.risk) == (1, pytest.approx((1 + 15 / 8) / 16))


@pytest.mark.parametrize("treats", [0, 1, 7])
def test_a_mask_beside_an_untouched_picture_is_not_the_tools_output(tmp_path, treats):
    people = made_up_people()
    folder = write_people(tmp_path / "set", people)
    tool = write_people(tmp_path / "tool", people)
    write_people(tool, dict(list(people.items())[:treats]), np.zeros_like)
    masked = people if treats else {"p7": people["p7"]}
    write_people(tool, masked, np.zeros_like, "_mask.png")
    assert measure(folder, protected={"tool": tool}).summary[-1].unprotected == 16 - 2 * treats


def test_two_added_words_throughout_are_a_message(tmp_path):
    people = made_up_people()
    folder = write_people(tmp_path / "set", people)
    for ending in ("_mask.png", "_out.png"):
        write_people(tmp_path / "tool", people, np.zeros_like, ending)
    with pytest.raises(veilmeter.InputError, match="end in _mask and in _out"):
        measure(folder, protected={"tool": tmp_path / "tool"})


def test_one_file_cannot_stand_for_several_people(tmp_path):
    people = made_up_people()
    folder = write_people(tmp_path / "set", people)
    for name in ("3.png", "3.jpg", "p0/4.png"):
        save(tmp_path / "tool" / name, people["p0"][2] * 0)
    assert measure(folder, protected={"tool": tmp_path / "tool"}).summary[-1].unprotected == 15


def test_a_tool_that_was_not_run_on_the_gallery_is_never_advised(tmp_path):
    people = made_up_people(60, 2)
    folder = write_people(tmp_path / "set", people)
    for person, own in people.items():
        save(tmp_path / "tool" / person / "2.png", 255 - own[1] // 4)
    result = measure(folder, protected={"tool": tmp_path / "tool"}, recognizers=thumbnail)
    assert result.summary[-1].risk == 0 and result.summary[-1].risk_interval[1] == 1
    assert "tool" not in str(veilmeter.recommend(result))


@pytest.mark.parametrize(("quality", "scale"), [(90, 1), (30, 1), (75, 0.5), (75, 1.7)])
def test_a_copy_that_was_saved_again_is_no_probe(orl, quality, scale):
    def saved_again(face):
        file, size = io.BytesIO(), (round(92 * scale), round(112 * scale))
        Image.fromarray(face).resize(size).save(file, "JPEG", quality=quality)
        return np.array(Image.open(file))

    people = {str(person): list(own) for person, own in enumerate(orl)}
    people["0"].append(saved_again(orl[0, 2]))
    people["1"].append(saved_again(orl[9, 0]))  # and filed under someone else
    info = measure(people, gallery=5).face_set
    assert (info.left_out, info.probes) == ({"a probe that is in the gallery too": 2}, 200)


def test_a_fixed_cameras_pictures_are_no_copies():
    people = made_up_people()
    scene = cv2.resize(scenes(people)["p0"][0], (960, 640))

    def seen(face):
        picture = scene.copy()
        picture[30:78, 20:60] = face
        return picture

    people = {name: [seen(face) for face in own] for name, own in people.items()}
    assert measure(people, cropped=False, detectors=at_the_left).face_set.left_out == {}


def test_a_picture_with_no_main_face_is_left_out():
    def detector(image):
        rival = {0: [], 1: [[180, 30, 20, 24]], 2: [[180, 30, 40, 48]]}[image[0, 0, 0]]
        return [*rival, *at_the_left(image)]

    people = scenes(made_up_people())
    for name, own in people.items():
        for number, picture in enumerate(own):
            picture[0, 0] = {("p0", 3): 1, ("p1", 3): 2, ("p2", 0): 2}.get((name, number), 0)
    result = measure(people, cropped=False, detectors=detector)
    assert result.face_set.left_out == {"showing several faces, none of them the main one": 2}
    assert result.clear.risk == 1


def test_a_missing_model_leaves_no_path_in_the_result(tmp_path, monkeypatch, caplog):
    def refuse(model, folder):
        raise VeilmeterError(f"Put {model.url} into {folder}.")

    monkeypatch.setattr(Model, "_from_hub", refuse)
    monkeypatch.setenv("VEILMETER_MODELS", str(tmp_path))
    monkeypatch.setitem(sys.modules, "dlib", None)  # nothing at run time may import it
    folder = write_people(tmp_path / "set", made_up_people(3, 2))
    stored = measure(folder, recognizers=None, detectors=None, protected={"x": folder}).to_json()
    assert str(tmp_path) not in stored and "http" not in stored
    assert {"sface", "yunet"} <= {note.split()[0] for note in json.loads(stored)["notes"]}
    assert f"into {tmp_path}" in caplog.text
