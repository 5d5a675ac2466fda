"""Plates, text and people: each is searched for, and judged by its own rules."""

import cv2
import numpy as np
import PIL.Image
import pytest

import veilmeter
from tests.audit.footage import clip, street, treated, write
from tests.audit.test_steps import follow  # noqa: F401
from tests.faces import needs_yunet
from tests.vision.test_plates import pytestmark as needs_reader
from veilmeter.core.boxes import Boxes
from veilmeter.vision.detect import Detections
from veilmeter.vision.detect.detr import Detr

pytestmark = [needs_reader, needs_yunet]
ELSEWHERE = [250, 20, 40, 40]


@pytest.fixture(autouse=True)
def seen(monkeypatch, tmp_path):
    """What DETR answers, in place of the network: it is slow, and no picture here has a car."""
    finds = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("veilmeter.vision.detect.detr._session", lambda: None)
    monkeypatch.setattr(Detr, "__call__", lambda *_: Detections.joined(finds))
    return finds


def test_our_own_default_output_passes_and_says_for_what(seen):
    (frame,), _ = clip(1, width=40)
    frame[190:220] = street()[0][0][190:220]
    seen.append(Detections.of([[10, 8, 110, 130]], 0.99, "people"))
    result = veilmeter.audit(frame, veilmeter.apply(frame).frames)
    assert result.statement == (
        "Pass for faces and plates. 1 person can still be seen by body and clothes."
    )
    assert {track.kind for track in result.files[0].tracks} == {"faces", "plates"}
    faces_only = veilmeter.apply(frame, find="faces").frames
    (file,) = veilmeter.audit(frame, faces_only).files
    assert (file.verdict, file.causes) == ("fail", ["missed target"])
    assert {each.kind for each in file.exposures} == {"plates"}


@pytest.mark.parametrize("kind", ["plates", "text"])
def test_readable_text_fails_and_is_repeated_nowhere(kind, cli, tmp_path):
    PIL.Image.fromarray(street(text="KXW 48 ZBQ")[0][0]).save("in.png")
    run = cli("audit", "in.png", "in.png", "--find", kind, "-o", "audit")
    assert (run.returncode, f"Fail for {kind}." in run.stdout) == (1, True)
    written = [file.read_bytes() for file in (tmp_path / "audit").rglob("*") if file.is_file()]
    for text in (*written, run.stdout.encode(), run.stderr.encode()):
        assert b"KXW" not in text
        assert b"ZBQ" not in text


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_cover_that_leaves_text_to_read_is_exposed_even_if_obscured_is_accepted(mirrored):
    frames, boxes = street()
    plates = boxes.with_all(label="plate")
    other = street(text="MW 7730 T")[0]
    blurred = treated(frames, boxes, lambda region: cv2.blur(region, (61, 61)))
    for protected, verdict in ((other, "fail"), (blurred, "pass")):
        shown = protected[0][:, ::-1] if mirrored else protected[0]
        result = veilmeter.audit(frames, [shown], plates, search=False, accept="obscured")
        assert result.verdict == verdict


def test_a_plate_in_no_box_is_exposed_in_every_frame_and_the_steps_cover_it(follow):  # noqa: F811
    frames, _ = street(5)
    given = Boxes.of(range(5), [ELSEWHERE] * 5, 1)
    veilmeter.annotations.write_mot(given, "boxes.txt")
    write("in.mp4", frames, crf=16)
    write("out.mp4", treated(frames, given))
    text, mended = follow("in.mp4", "out.mp4", "--boxes", "boxes.txt", "-o", "audit")
    assert "exposed in 5 frames: 0-4. Exposed: plates." in text
    assert veilmeter.audit("in.mp4", mended, street(5)[1], search=False).verdict == "pass"


@pytest.mark.parametrize(
    ("text", "same_car", "verdict"),
    [("ROVER", True, "pass"), ("ROVER", False, "fail"), ("MW 7730", True, "fail")],
)
def test_only_a_word_beside_a_known_plate_is_taken_for_a_badge(seen, text, same_car, verdict):
    (frame,), plate = street()
    frame[60:90] = street(text=text)[0][0][190:220]
    seen.append(Detections.of([[5, 10, 200, 225 if same_car else 120]], 0.99, "vehicles"))
    plate = plate.with_all(label="plates")
    assert veilmeter.audit(frame, treated([frame], plate), plate).verdict == verdict


@pytest.mark.parametrize(("score", "verdict"), [(0.97, "fail"), (0.6, "inconclusive")])
def test_an_uncovered_person_counts_as_surely_as_they_were_found(seen, score, verdict):
    (frame,), _ = clip(1)
    seen.append(Detections.of([[10, 8, 110, 130]], score, "people"))
    assert veilmeter.audit(frame, frame, find="people").verdict == verdict
    covered = np.array(veilmeter.apply(frame, find="people").frames)
    assert veilmeter.audit([frame], covered, find="people").statement == "Pass for people."
