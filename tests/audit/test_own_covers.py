"""What a cover or a codec adds to an output is not taken for a target."""

import numpy as np
import pytest

import veilmeter
from tests.audit.footage import scene, treated, write
from veilmeter.core.boxes import Boxes


def test_covers_that_linger_are_not_motion():
    frames = [scene() for _ in range(30)]
    for number, frame in enumerate(frames):
        frame[80:160, 40 + 3 * number : 64 + 3 * number] = np.linspace(220, 255, 80)[:, None, None]
    covered = veilmeter.apply(frames, find="motion", margin=1).frames
    assert veilmeter.audit(frames, covered, find="motion").statement.startswith("Pass for motion.")
    covered[7] = frames[7]
    assert veilmeter.audit(frames, covered, find="motion").exposed_frames == [7]


@pytest.mark.parametrize(
    ("streaked", "level", "verdict"),
    [([9], 0, "pass"), (range(10), 0, "inconclusive"), ([9], 120, "inconclusive")],
)
def test_only_a_passing_streak_in_a_tiny_black_fill_is_ripple(streaked, level, verdict, tmp_path):
    frames, boxes = [scene() for _ in range(10)], Boxes.of(range(10), [(100, 96, 19, 8)] * 10, 1)
    for frame in frames:
        frame[96:104, 100:119] = np.linspace(170, 250, 19)[:, None]
    protected = treated(frames, Boxes.of(range(10), [(96, 92, 27, 16)] * 10))
    for number in streaked:
        protected[number][92:108, 96:123] = level
        protected[number][100, 100:119] = level + 12
    output = write(tmp_path / "p.mp4", protected, crf=0)
    assert veilmeter.audit(frames, output, boxes, search=False).verdict == verdict
