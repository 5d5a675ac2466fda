"""Between keyframes a box follows the picture, and every command agrees on where it is."""

from dataclasses import replace

import numpy as np
import pytest

import veilmeter
from tests.media.clips import decode, encode
from tests.targets.shaking import hidden, shaking
from veilmeter import Boxes
from veilmeter.media import open_source


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("track", [1, -1])
def test_a_shaking_plate_stays_covered(seed, track):
    frames, truth = shaking(seed=seed)
    result = veilmeter.apply(frames, boxes=truth[::10].with_all(track=track), margin=0.1)
    assert hidden(result.frames, truth).min() == 1


def test_uneven_keyframes_without_ids_are_covered_and_judged(tmp_path):
    frames, truth = shaking(20)
    clip, keys = tmp_path / "in.mkv", truth[np.array([0, 4, 8, 15, 19])].with_all(track=-1)
    encode(clip, frames, "ffv1", "bgr0")
    veilmeter.apply(clip, tmp_path / "out.mkv", boxes=keys)
    assert hidden(decode(tmp_path / "out.mkv"), truth).min() == 1
    encode(tmp_path / "keys.mkv", veilmeter.apply(frames, boxes=keys).frames, "ffv1", "bgr0")
    assert veilmeter.audit(clip, tmp_path / "keys.mkv", boxes=keys, search=False).verdict == "fail"


def test_a_followed_box_is_hardly_larger():
    frames, truth = shaking()
    boxes = veilmeter.preview(frames, truth[::10]).boxes
    assert boxes.frame.tolist() == truth.frame.tolist()
    assert np.abs(boxes.xywh - truth.xywh).max() < 8


def test_the_cover_widens_where_following_fails():
    frames, truth = shaking(11, reach=0)
    frames[4:7] = [np.full_like(frames[0], 128)] * 3
    area = veilmeter.preview(frames, truth[::10]).boxes.xywh[:, 2:].prod(axis=1)
    assert (area[1:-1] > 1.5 * area[0]).all()


def test_preview_shows_what_apply_covers():
    frames, truth = shaking()
    shown = veilmeter.preview(frames, truth[::5]).boxes
    expected = np.array(frames)
    for frame, (x, top, right, bottom) in zip(
        shown.frame, shown.corners((260, 180), outward=True), strict=True
    ):
        expected[frame, top:bottom, x:right] = 0
    np.testing.assert_array_equal(
        veilmeter.apply(frames, boxes=truth[::5], margin=0).frames, expected
    )
    some = veilmeter.preview(frames, truth[::5], frames="2:3").boxes
    np.testing.assert_array_equal(some.xywh, shown.xywh[2:4])


def test_threads_change_no_box(monkeypatch):
    frames, truth = shaking(41)
    usual = veilmeter.preview(frames, truth[::5], jobs=1).boxes
    monkeypatch.setattr("veilmeter.pipeline.following.CHUNK_FRAMES", 7)
    np.testing.assert_array_equal(
        veilmeter.preview(frames, truth[::5], jobs=3).boxes.xywh, usual.xywh
    )


def test_a_track_that_left_is_not_bridged():
    frames, truth = shaking(60, reach=0)
    kept = [*range(8), *range(50, 60)]
    assert veilmeter.preview(frames, truth[np.array(kept)]).boxes.frame.tolist() == kept
    assert not veilmeter.preview(frames, Boxes.of(0, [])).boxes


def test_the_plate_of_a_real_shaking_car(data):
    """The plate lies at a fixed place within the car's true box."""
    source = open_source(data / "VOT15-car1/video.mp4")
    car = veilmeter.read_boxes(data / "VOT15-car1/groundtruth.txt")
    start, sides = car.xywh[:, :2], car.xywh[:, 2:]
    plate = replace(car, xywh=np.c_[start + sides * (0.41, 0.43), sides * (0.18, 0.12)])
    result = veilmeter.apply(list(source.read(range(120))), boxes=plate[::10].plain())
    assert hidden(result.frames, plate).min() >= 0.8
