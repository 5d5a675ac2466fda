"""The place where a plate was seen stays covered for as long as its vehicle is tracked."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import intersections
from veilmeter.pipeline.search.carry import USUAL_PLACES, carried

FRAMES = np.arange(30)


def car(speed=5, growth=4, track=1):
    """It comes nearer, and keeps its shape."""
    width = 200 + growth * FRAMES
    return Boxes.of(FRAMES, np.c_[100 + speed * FRAMES, 50 + FRAMES, width, width / 2], track)


def part(vehicle, left, top):
    x, y, w, h = vehicle.xywh.T
    return np.c_[x + left * w, y + top * h, 0.1 * w, 0.1 * h]


@given(st.integers(-9, 9), st.integers(-5, 9), st.integers(0, 29), st.floats(0, 0.9))
def test_a_plate_seen_once_is_covered_in_every_frame_of_its_car(speed, growth, frame, left):
    vehicle = car(speed, growth)
    true = part(vehicle, left, 0.7)
    found = carried(Boxes.of(frame, true[frame], 7, score=0.9), vehicle)
    assert (found.frame.tolist(), set(found.track)) == (FRAMES.tolist(), {7})
    areas = true[:, 2:].prod(axis=1)
    assert (intersections(found.xywh, true) >= 0.999 * areas).all()
    assert (found.xywh[:, 2:].prod(axis=1) < 2.5 * areas).all()
    assert np.flatnonzero(~np.isnan(found.score)).tolist() == [frame]


def test_a_plate_on_no_vehicle_is_left_as_it_is():
    plate = Boxes.of([3, 4], [(0, 0, 40, 10)] * 2, 1, score=0.9)
    for vehicles in car(), car()[:0]:
        assert carried(plate, vehicles).xywh.tolist() == plate.xywh.tolist()


def test_doubtful_marks_neither_pile_up_nor_displace_a_plate_that_was_read():
    marks = [part(car(), 0.15 * number, 0.4)[number] for number in range(6)]
    seen = Boxes.of(range(7), [*marks, part(car(), 0.5, 0.8)[6]], range(7), score=[0.6] * 6 + [0.9])
    found = carried(seen, car())
    last = found.track[found.frame == FRAMES[-1]]
    assert len(last) == USUAL_PLACES and 6 in last


def test_a_plate_does_not_leave_with_a_car_that_passed_behind_it():
    parked = car(speed=0, growth=0)
    passing = Boxes.of(FRAMES, np.c_[180 + 50 * FRAMES, 100 + 0 * FRAMES, [(90, 50)] * 30], 2)
    true = part(parked, 0.45, 0.7)
    found = carried(
        Boxes.of([0, 9, 18], true[[0, 9, 18]], 1, score=0.9),
        Boxes.joined([parked, passing]).sorted(),
    )
    assert found.xywh[:, 2].max() < 2 * true[0, 2]
