import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import veilmeter
from tests.media.clips import scene
from veilmeter import Boxes, InputError
from veilmeter.filters import parse_setting

PICTURE = scene(1)[0]
WHITE = np.full((64, 96), 255, np.uint8)


def covered(boxes, count=1, **options):
    """Where each of `count` frames was painted."""
    result = veilmeter.apply([WHITE] * count, boxes=boxes, jobs=1, **{"margin": 0} | options)
    return np.array(result.frames) == 0


quarters = st.integers(-160, 400).map(lambda n: n / 4)
sides = st.integers(1, 500).map(lambda n: n / 4)


@given(
    st.lists(st.tuples(quarters, quarters, sides, sides), max_size=4), st.sampled_from([0, 0.25, 1])
)
def test_the_fill_is_the_grown_boxes_rounded_outward(rows, margin):
    rows = [(90, 60, 6, 4), *rows]  # Up to the last row and column.
    expected = np.zeros_like(WHITE, bool)
    for left, top, width, height in rows:
        reach = margin * min(width, height)
        for y in range(max(math.floor(top - reach), 0), min(math.ceil(top + height + reach), 64)):
            for x in range(
                max(math.floor(left - reach), 0), min(math.ceil(left + width + reach), 96)
            ):
                expected[y, x] = True
    assert np.array_equal(covered(Boxes.of(0, rows), margin=margin)[0], expected)


def test_flagged_boxes_are_covered_and_the_input_is_left_alone():
    assert covered(Boxes.of(0, [-5, -5, 10, 10], ignore=True)).sum() == 25
    assert (WHITE == 255).all()


def test_a_box_that_fills_the_frame():
    assert covered(Boxes.of(0, [0, 0, 96, 64]), margin="25%").all()


def test_an_ellipse_is_that_of_the_unclipped_box():
    painted = covered(Boxes.of(0, [-20, 10, 40, 30]), ellipse=True)[0]
    y, x = np.mgrid[:64, :96] + 0.5
    distance = (x / 20) ** 2 + ((y - 25) / 15) ** 2
    assert painted[distance <= 1].all()
    assert not painted[distance > 1.15].any()


def test_a_box_smaller_than_a_block_gets_its_mean():
    (out,) = veilmeter.apply(
        PICTURE, boxes=Boxes.of(0, [8, 8, 3, 2]), filter="pixelate=20", margin=0
    ).frames
    assert (out[8:10, 8:11] == np.floor(PICTURE[8:10, 8:11].mean(axis=(0, 1)) + 0.5)).all()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("ellipse", [False, True])
@pytest.mark.parametrize("filter", [lambda region: 255 - region, "pixelate=50%"])
def test_overlapping_boxes_bring_nothing_back(order, ellipse, filter):
    rows = [(10, 10, 48, 48), (30, 30, 8, 8)][::order]
    (out,) = veilmeter.apply(
        PICTURE, boxes=Boxes.of(0, rows), filter=filter, margin=0, ellipse=ellipse
    ).frames
    alone = parse_setting(filter).apply(PICTURE[10:58, 10:58])
    assert np.array_equal(out[28:40, 28:40], alone[18:30, 18:30])


def test_the_worst_box_is_reported(caplog):
    boxes = Boxes.of([0, 1, 1], [(0, 0, 10, 10), (0, 0, 10, 10), (20, 0, 64, 64)])
    result = veilmeter.apply([PICTURE] * 2, boxes=boxes, filter="pixelate=3", margin=0)
    worst = veilmeter.detail(PICTURE[:, 20:84], result.frames[1][:, 20:84])
    assert (result.files[0].detail_max, result.files[0].detail_max_frame) == (worst, 1)
    assert f"D = {worst:.3f}" in caplog.text


def test_a_face_lost_for_a_frame_or_two():
    frames = [*range(5), *range(7, 10), *range(60, 63)]
    painted = covered(Boxes.of(frames, [(f, 0, 4, 4) for f in frames], 7), 70)
    assert np.flatnonzero(painted.any(axis=(1, 2))).tolist() == [*range(10), *range(60, 63)]
    assert painted[6, :4, 6:10].all()


@pytest.mark.parametrize("frames", [[0, 69], [0, 13, 50, 69], list(range(0, 70, 5))])
def test_frames_between_sparse_rows(frames):
    """With nothing to follow, the cover takes in the straight path at least."""
    painted = covered(Boxes.of(frames, [(f, 0, 4, 4) for f in frames], 1), 70)
    for frame in range(frames[-1] + 1):
        assert painted[frame, :4, frame : frame + 4].all()


def test_sparse_detections_without_ids_are_held():
    assert covered(Boxes.of([0, 5, 10], [(0, 0, 4, 4)] * 3), 12)[:, 0, 0].all()


def test_tracks_left_visible_and_zones():
    boxes = Boxes.of(0, [(0, 0, 4, 4), (10, 0, 4, 4)], [1, 2])
    painted = covered(boxes, 2, keep_tracks="2", zones=["50,50,100,5"])
    assert painted.sum(axis=(1, 2)).tolist() == [16 + 46 * 5, 46 * 5]
    assert not painted[0, 0, 10]


def test_nothing_to_cover_is_withheld():
    result = veilmeter.apply(PICTURE, boxes=Boxes.of(0, []))
    assert (result.exit_status, result.frames) == (1, [])
    result = veilmeter.apply(PICTURE, boxes=Boxes.of(0, []), allow_empty=True)
    assert (result.exit_status, result.files[0].outcome) == (0, "empty")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margin": "20"}, "share"),
        ({"margin": "nan"}, "share"),
        ({"margin": "wide"}, "share"),
        ({"zones": ["1,2,3"]}, "LEFT,TOP"),
        ({"zones": [(500, 0, 9, 9)]}, "outside the frame"),
        ({"keep_tracks": [9]}, "no track 9"),
        ({"keep_tracks": "1.5"}, "whole numbers"),
        ({"filter": "pixelate"}, "needs a strength"),
        ({"crf": 99}, "crf"),
        ({"boxes": Boxes.of(0, [500, 0, 9, 9])}, "no box lies within"),
        ({"boxes": Boxes.of(4, [5, 0, 9, 9])}, "frame 4"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        veilmeter.apply(PICTURE, **{"boxes": Boxes.of(0, [0, 0, 9, 9], 1)} | options)
