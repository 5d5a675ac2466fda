"""The views alone, with a detector of red blobs: each must lead back to what it shows."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.faces import plain
from tests.media.clips import scene
from veilmeter.core.images import to_grey
from veilmeter.vision.detect import Detections
from veilmeter.vision.views import Geometry, search_views
from veilmeter.vision.views.fields import fields
from veilmeter.vision.views.pixels import square_pixels
from veilmeter.vision.views.sphere import sphere
from veilmeter.vision.views.tones import restored_tones
from veilmeter.vision.views.turns import turned

RED = (255, 0, 0)


def red_blob(image):
    red = (image[..., 0] > 200) & (image[..., 1] < 50)
    return Detections.of(cv2.boundingRect(red.view(np.uint8)) if red.any() else [])


def painted(found, shape, slack=0):
    mask = np.zeros(shape[:2], bool)
    for box in found.xywh:
        left, top = np.maximum(np.floor(box[:2] - slack), 0).astype(int)
        right, bottom = np.maximum(np.ceil(box[:2] + box[2:] + slack), 0).astype(int)
        mask[top:bottom, left:right] = True
    return mask


def test_an_ordinary_frame_is_searched_once_and_its_answer_is_untouched():
    frame, seen, answer = scene(1, 320, 180)[0], [], Detections.of([[1, 2, 30, 40], [2, 2, 30, 40]])
    assert search_views(frame, lambda x: seen.append(x) or answer, Geometry(12 / 11)) is answer
    assert len(seen) == 1


@pytest.mark.parametrize("level", [0, 10, 128, 255])
def test_a_blank_or_a_gradient_is_not_lifted(level):
    gradient = np.clip(level + np.arange(320) // 40 - 4, 0, 255).astype(np.uint8)
    for image in (plain(320, 180, level), np.tile(gradient, (180, 1))):
        assert not list(restored_tones(image, Geometry()))


def test_noise_and_edges_are_not_combing(rng):
    noise = rng.normal(128, 20, (180, 320)).clip(0, 255).astype(np.uint8)
    noise[90:] //= 4
    assert not list(fields(noise, Geometry()))


@pytest.mark.parametrize("quarter_turns", [0, 1])
def test_each_field_gives_the_place_at_its_own_moment(quarter_turns):
    frame = plain(320, 192)
    frame[100:130:2, 150:180], frame[101:130:2, 190:220] = RED, RED
    frame = np.rot90(frame, quarter_turns).copy()
    boxes = [view.back(red_blob(view.image)) for view in fields(frame, Geometry())]
    assert [tuple(box.xywh[0, 2:] // 8) for box in boxes] == [(3, 3)] * 2
    assert painted(Detections.joined(boxes), frame.shape, 1)[frame[..., 1] == 0].all()


@pytest.mark.parametrize(("shape", "size"), [(2, (200, 60)), (0.5, (100, 120)), (1e6, (400, 60))])
def test_pixels_are_made_square_by_enlarging(shape, size):
    frame = plain(100, 60)
    frame[20:40, 30:50] = RED
    (view,) = square_pixels(frame, Geometry(shape))
    assert view.image.shape[1::-1] == size
    np.testing.assert_allclose(view.back(red_blob(view.image)).xywh, [[30, 20, 20, 20]], atol=1)


@pytest.mark.parametrize("quarter_turns", range(4))
def test_a_turned_view_leads_back(quarter_turns):
    frame = plain(100, 60)
    frame[20:30, 30:55] = RED
    view = turned(frame, quarter_turns)
    assert view.back(red_blob(view.image)).xywh.tolist() == [[30, 20, 25, 10]]


@settings(max_examples=15)
@given(st.floats(0, 360), st.floats(45, 90), st.sampled_from([-1, 1]))
def test_every_view_of_a_pole_leads_back_to_the_same_spot(longitude, latitude, side):
    across, up = np.radians(np.meshgrid(np.arange(360) + 0.5 - longitude, 89.5 - np.arange(180)))
    middle = np.radians(side * latitude)
    cosine = np.sin(middle) * np.sin(up) + np.cos(middle) * np.cos(up) * np.cos(across)
    spot, frame = cosine > np.cos(np.radians(8)), plain(360, 180)
    frame[spot] = RED
    _, *poles = sphere(frame, Geometry(spherical=True))
    seen = [found for view in poles if len(found := view.back(red_blob(view.image)))]
    assert len(seen) == len(poles) / 2
    for found in seen:
        assert painted(found, frame.shape, 2)[spot].mean() > 0.9
        assert painted(found, frame.shape).any(axis=1).sum() < 2 * spot.any(axis=1).sum()
        # Nearer the pole, a box's corner may reach it, and then takes in every longitude.
        assert latitude > 70 or painted(found, frame.shape).sum() < 5 * spot.sum()


def test_an_untagged_sphere_is_known_by_its_shape_and_its_seam():
    half = scene(1, 160, 160)[0]
    assert list(sphere(np.hstack([half, half[:, ::-1]]), Geometry()))
    assert not list(sphere(np.hstack([half, half[:, ::-1]])[:150], Geometry()))
    assert not list(sphere(np.hstack([half, half]), Geometry()))


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 10**6), st.booleans())
def test_any_picture_can_be_searched(width, height, seed, grey):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, rng.choice([1, 8, 256]), (height, width, 3), np.uint8)
    image[: rng.integers(height)] += np.uint8(rng.integers(256))
    geometry = Geometry(rng.choice([0.5, 1, 2]), seed % 2 == 0, seed % 3 == 0)

    def find(view):
        assert view.dtype == np.uint8
        assert view.size
        return Detections.of([0, 0, *view.shape[1::-1]])

    found = search_views(to_grey(image) if grey else image, find, geometry, lambda *_: [1])
    assert np.isfinite(found.xywh).all()
    assert painted(found, image.shape).all()
