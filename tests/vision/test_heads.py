"""Faces checked against people. The people's boxes are given, so no test needs DETR."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.faces import needs_yunet, paste_face, plain
from tests.media.clips import scene
from veilmeter.core.geometry import intersections, iou
from veilmeter.core.images import to_grey
from veilmeter.vision.detect import Detections, YuNet
from veilmeter.vision.heads import checked_by_people, doubts, without_unsteady
from veilmeter.vision.heads.poses import Pose, centres_of, posed_look

pytestmark = needs_yunet
NOTHING = Detections.of([])
STANDING = [100, 20, 80, 240]


def checked(frame, faces, people):
    return checked_by_people(YuNet(0.2), frame, faces, Detections.of(people, 0.99), 0.5)


def share_covered(box, found):
    box = np.array(box, float)
    shared = intersections(found.xywh[found.score >= 0.5], box).max(initial=0)
    return round(shared / box[2:].prod(), 9)


def turned_face(degrees):
    """A frame whose face is turned about a point beside it, and the face's centre."""
    frame = plain(320, 320)
    box = paste_face(frame, 140, 80, 40)
    turn = cv2.getRotationMatrix2D((160, 160), degrees, 1)
    frame = cv2.warpAffine(frame, turn, (320, 320), borderMode=cv2.BORDER_REPLICATE)
    return frame, turn @ [*centres_of(box), 1]


@pytest.mark.parametrize("pose", [Pose(0), Pose(0, True), Pose(135), Pose(-60, True)])
def test_a_posed_look_leads_back_to_the_face(pose):
    frame, centre = turned_face(pose.degrees)
    hints, _ = posed_look(YuNet().graph, frame, np.array([150.0, 170.0]), 240, 0.8, [pose])
    assert hints.score.max() > 0.8
    np.testing.assert_allclose(centres_of(hints.xywh[hints.score.argmax()]), centre, atol=6)


@pytest.mark.parametrize("degrees", range(0, 360, 45))
def test_the_face_of_someone_who_lies_at_any_angle_is_found(degrees):
    frame, centre = turned_face(degrees)
    found = checked(frame, NOTHING, [[50, 60, 220, 200]])
    assert len(found) == 1
    assert share_covered([*centre - 12, 24, 24], found) == 1


def test_a_head_with_no_hint_of_a_face_is_covered_where_it_usually_is():
    assert share_covered([128, 24, 24, 28], checked(plain(320, 320), NOTHING, [STANDING])) == 1


def test_nothing_is_added_for_someone_who_has_a_face_or_is_tiny():
    face = Detections.of([128, 26, 24, 30], 0.9)
    found = checked(plain(320, 320), face, [STANDING, [250, 20, 20, 60]])
    assert found.xywh.tolist() == face.xywh.tolist()


def test_one_face_does_not_stand_for_two_people():
    face = Detections.of([128, 26, 24, 30], 0.9)
    found = checked(plain(320, 320), face, [[130, 20, 80, 240], STANDING])
    assert share_covered([158, 24, 24, 28], found) == 1


def test_a_faint_face_counts_where_a_head_is_missing():
    face = Detections.of([104, 30, 24, 30], doubts.LOWERED)
    assert share_covered(face.xywh[0], checked(plain(320, 320), face, [STANDING])) == 1


@pytest.mark.parametrize("width", [16, 40, 150])
def test_a_real_face_stays_although_nobody_was_found(width):
    frame = scene(1, 320, 320)[0]
    face = Detections.of(paste_face(frame, 80, 60, width), 0.4)
    assert checked(frame, without_unsteady(YuNet(0.2), frame, face), []).score.tolist() == [0.4]


def test_a_face_that_only_a_view_shows_is_left_alone():
    assert checked(plain(320, 320, 0), Detections.of([80, 60, 60, 70], 0.6), []).score == 0.6


def test_an_unsteady_face_is_lowered_on_a_hand_but_not_on_a_head(monkeypatch):
    monkeypatch.setattr(doubts, "steadiness", lambda graph, image, xywh: np.full(len(xywh), 0.4))
    faces = Detections.of([[122, 22, 36, 40], [100, 150, 36, 40]], [0.65, 0.65])
    found = checked(plain(320, 320), faces, [STANDING])
    assert found.xywh[found.score >= 0.3].tolist() == [[122, 22, 36, 40]]


def test_only_a_large_doubtful_box_on_nothing_is_lowered():
    boxes = Detections.of([[0, 0, 200, 200], [0, 0, 30, 30], [0, 0, 200, 200]], [0.9, 0.6, 0.5])
    found = without_unsteady(YuNet(0.2), plain(320, 320), boxes)
    assert found.score.tolist() == [0.9, 0.6, doubts.LOWERED]


@settings(max_examples=20, deadline=None)
@given(st.integers(1, 200), st.integers(1, 200), st.integers(0, 10**6), st.booleans())
def test_a_clear_face_survives_any_people_in_any_picture(width, height, seed, grey):
    rng = np.random.default_rng(seed)
    frame = rng.integers(0, 256, (height, width, 3), np.uint8)
    boxes = np.hstack([rng.uniform(-100, 200, (6, 2)), np.exp(rng.uniform(0, 7, (6, 2)))])
    faces = Detections.of(boxes[:4], rng.uniform(0.2, 1, 4))
    found = checked(to_grey(frame) if grey else frame, faces, boxes[4:])
    assert np.isfinite(found.xywh).all()
    for box in faces.xywh[faces.score >= 0.75]:
        assert iou(found.xywh[found.score >= 0.75], box).max() == pytest.approx(1)
