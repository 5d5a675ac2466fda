import pickle

import cv2
import numpy as np
import pytest

from veilmeter.core.errors import InputError
from veilmeter.core.geometry import iou
from veilmeter.core.images import to_grey
from veilmeter.media import open_source
from veilmeter.vision.detect.motion import (
    SAMPLE,
    background_of,
    camera_moves,
    reduced_sample,
    sample_numbers,
)

SCENE = cv2.resize(np.random.default_rng(0).uniform(40, 140, (30, 60, 3)), (480, 240))


def walker(number):
    return np.array([10 + 24 * number, 80, 20, 60])


def film(count=11, pan=0, light=lambda number: 1, contrast=1):
    """A bright figure that walks across a noisy scene."""
    random = np.random.default_rng(1)
    for number in range(count):
        frame = SCENE[:, pan * number :][:, :320].copy()
        x, y, w, h = walker(number)
        frame[y : y + h, x : x + w] = 190
        frame = frame * light(number) + random.normal(0, 1.5, frame.shape)
        yield np.clip(frame * contrast, 0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "frames",
    [
        lambda: film(),
        lambda: film(light=lambda number: 1.2 - number / 16),
        lambda: film(light=lambda number: 1 + number / 40 * np.linspace(-1, 1, 320)[:, None]),
        lambda: map(to_grey, film(contrast=0.15)),
    ],
    ids=["steady", "dusk", "light from one side", "faint, as thermal"],
)
def test_only_the_walker_is_found(frames):
    assert not camera_moves(frames())
    background = pickle.loads(pickle.dumps(background_of(frames())))
    for number, frame in enumerate(frames()):
        (box,) = background(frame).xywh
        assert iou(box, walker(number)) > 0.75


def test_someone_near_the_camera_is_not_taken_for_light():
    frame = next(film())
    frame[:, :190] = 200
    box = background_of(film())(cv2.resize(frame, (1280, 960))).xywh[0]
    assert iou(box, np.array([0, 0, 760, 960])) > 0.95


@pytest.mark.parametrize("pan", [1, 12])
def test_a_pan_is_told(pan):
    assert camera_moves(film(pan=pan))


@pytest.mark.parametrize(
    ("name", "moves"),
    [("GTOT-Quarreling/i", False), ("TUD-Campus/img1", False), ("ETH-Sunnyday/img1", True)],
)
def test_real_cameras(data, name, moves):
    source = open_source(data / name)
    assert camera_moves(source.read(sample_numbers(len(source)))) == moves


def test_the_sample_is_bounded_and_spans_the_footage():
    kept = [
        frame[0, 0] for frame in reduced_sample(np.full((2, 2), n, np.uint8) for n in range(250))
    ]
    assert SAMPLE // 2 <= len(kept) <= SAMPLE and kept[0] == 0 and kept[-1] > 230


def test_a_still_is_refused():
    with pytest.raises(InputError, match="three frames"):
        background_of(film(1))
