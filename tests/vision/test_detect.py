import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import cv2
import numpy as np
import pytest

from tests.faces import needs_yunet, paste_face, plain
from veilmeter.core.errors import InputError
from veilmeter.core.geometry import iou
from veilmeter.core.images import to_grey
from veilmeter.portrait import portrait
from veilmeter.vision.detect import Detections, ViolaJones, YuNet, choose_detector
from veilmeter.vision.detect.second_look import turned_look
from veilmeter.vision.models import YUNET


@needs_yunet
@pytest.mark.parametrize("size", [(512, 600), (301, 333)])
def test_one_pass_equals_opencv(size):
    image = cv2.resize(portrait(), size)
    oracle = cv2.FaceDetectorYN.create(str(YUNET.path()), "", size, 0.5, 0.4)
    (expected,) = oracle.detect(image[..., ::-1].copy())[1]
    face = YuNet().one_pass(image).distinct()
    found = np.concatenate([face.xywh.ravel(), face.landmarks.ravel(), face.score])
    assert found == pytest.approx(expected, abs=0.01)


@needs_yunet
@pytest.mark.parametrize("width", [12, 30, 60, 150, 400, 900, 1200])
def test_faces_from_12_pixels_to_the_whole_frame(width):
    frame = plain(1920, 1080)
    box = paste_face(frame, 960 - width // 2, 540 - round(width * 0.6), width)
    faces = YuNet()(frame)
    assert len(faces) == 1
    assert iou(faces.xywh[0], box) > 0.5


@needs_yunet
def test_every_london_face_is_found_at_12_pixels(data):
    detector = YuNet()
    for file in sorted(data.glob("London/*/*"))[::4]:
        picture = cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)
        scale = 12 / detector(picture).xywh[0, 2]
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        assert len(detector(np.pad(small, [(20, 20), (20, 20), (0, 0)], "edge"))) == 1


@needs_yunet
@pytest.mark.parametrize(("min_face", "width"), [(12, 18), (12, 45), (12, 70), (12, 130), (6, 8)])
def test_no_face_is_lost_or_doubled_where_tiles_meet(min_face, width):
    detector = YuNet(min_face=min_face)
    for x in range(270, 440, 9):
        frame = plain(700, 60 + 2 * width)
        box = paste_face(frame, x - width // 2, 30, width)
        faces = detector(frame)
        assert len(faces) == 1
        assert iou(faces.xywh[0], box) > 0.45


@pytest.mark.parametrize("name", [pytest.param("yunet", marks=needs_yunet), "viola-jones"])
def test_detectors_can_be_pickled_shared_and_given_any_picture(name):
    detector = choose_detector(name)
    pictures = [cv2.resize(portrait(), (side, side)) for side in range(120, 200, 10)]
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(pickle.loads(pickle.dumps(detector)), pictures))
    for picture, faces in zip(pictures, shared, strict=True):
        assert len(faces)
        assert np.array_equal(faces.xywh, detector(picture).xywh)
    assert len(detector(to_grey(pictures[-1])))
    assert not any(len(detector(plain(*size))) for size in [(1, 1), (3, 900), (900, 3)])
    assert len(detector.describe()["sha256"]) == 64


def test_viola_jones_is_opencvs():
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    expected = cascade.detectMultiScale(to_grey(portrait()))
    assert sorted(ViolaJones()(portrait()).xywh.tolist()) == sorted(expected.tolist())


def test_distinct_drops_repeats_and_parts_but_keeps_neighbours():
    boxes = [[1, 0, 10, 10], [0, 0, 10, 10], [2, 2, 3, 3], [7, 0, 10, 10]]
    kept = Detections.of(boxes, [0.8, 0.9, 0.7, 0.6]).distinct()
    assert kept.score.tolist() == [0.9, 0.6]


def test_distinct_in_a_crowd(rng):
    faces = Detections.of([(20 * i, 0, 10, 10) for i in range(300)], rng.uniform(0.6, 1, 300))
    parts = Detections.of(faces.xywh * [1, 1, 0.3, 0.3], 0.5)
    assert np.array_equal(
        Detections.joined([parts, faces]).distinct().score, -np.sort(-faces.score)
    )


def test_a_doubtful_box_yields_to_a_nearly_as_sure_one_only():
    boxes = [[0, 0, 8, 10], [0, 0, 10, 10]]
    assert Detections.of(boxes, [0.9, 0.8]).distinct([True, False]).score.tolist() == [0.8]
    assert Detections.of(boxes, [0.9, 0.2]).distinct([True, False]).score.tolist() == [0.9]


@needs_yunet
def test_a_second_look_finds_a_face_that_one_pass_doubts():
    frame = plain(96, 96)
    box = paste_face(frame, 40, 40, 12)
    assert not len(YuNet().one_pass(frame))
    assert iou(YuNet()(frame).xywh, box) > 0.5


def two_faces(image):
    image[:] = 0
    return [(1, 2, 3, 4, 0.6), (5, 6, 7, 8, 0.9), (0, 0, 1, 1, 0.1)]


@pytest.mark.parametrize("given", [two_faces, "tests.vision.test_detect:two_faces"])
def test_a_users_detector_gets_a_copy(given):
    frame = plain(9, 9)
    assert choose_detector(given)(frame).xywh.tolist() == [[5, 6, 7, 8], [1, 2, 3, 4]]
    assert frame.all()


@pytest.mark.parametrize(
    "answer", [None, "face", [1, 2, 3, 4], [[1, 2, 3]], [[1, 2, -3, 4]], [[1, 2, 3, 4, 99]]]
)
def test_a_bad_answer_is_refused(answer):
    with pytest.raises(InputError, match="must return a row for each target"):
        choose_detector(lambda image: answer)(plain(9, 9))


def test_a_mistyped_name():
    with pytest.raises(InputError, match="Did you mean 'viola-jones'"):
        choose_detector("violajones")


@needs_yunet
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_look_gives_the_box_and_landmarks_of_the_turned_face(turns):
    frame = plain(200, 120)
    paste_face(frame, 130, 30, 30)
    upright = YuNet()(frame)
    left, top, width, height = upright.xywh[0]
    points = np.vstack([[[left, top], [left + width, top + height]], upright.landmarks[0]])
    for _ in range(turns):
        points = np.c_[points[:, 1], frame.shape[1] - points[:, 0]]
        frame = np.rot90(frame).copy()
    box = np.r_[points[:2].min(axis=0), np.ptp(points[:2], axis=0)]
    face = turned_look(YuNet().graph, frame, box[None] + 2, 0.6)
    assert iou(face.xywh, box) > 0.7
    assert face.landmarks[0] == pytest.approx(points[2:], abs=4)


@needs_yunet
def test_london_faces_on_their_side_or_upside_down(data):
    """The figure in docs/track.md comes from this test."""
    detector, found = YuNet(), []
    for file in sorted(data.glob("London/*/*"))[1::4]:
        picture = cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)
        for side, turns in product((60, 90, 150), (1, 2, 3)):
            small = np.rot90(cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA), turns)
            framed = np.pad(small, [(40, 40), (40, 40), (0, 0)], constant_values=110)
            found.append(len(detector(framed)) > 0)
    print(f"found {sum(found)} of {len(found)}")
    assert np.mean(found) > 0.8  # 0.36 without the turned look


@needs_yunet
def test_a_crowd_gets_few_doubtful_boxes_from_the_coarse_scales(data):
    heads = [
        cv2.imread(str(path))[40:420, 95:355, ::-1] for path in sorted(data.glob("London/*/2*"))
    ]
    crowd = np.full((1080, 1920, 3), (70, 120, 180), np.uint8)
    for place, head in enumerate(heads[:50]):
        top, left = 20 + 210 * (place // 10), 30 + 190 * (place % 10)
        crowd[top : top + 133, left : left + 91] = cv2.resize(
            head, (91, 133), interpolation=cv2.INTER_AREA
        )
    scores = YuNet(threshold=0.2)(crowd).score
    assert (scores > 0.8).sum() == 50
    assert len(scores) < 75
