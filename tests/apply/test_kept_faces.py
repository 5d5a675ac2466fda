import numpy as np
import pytest

from veilmeter import Boxes
from veilmeter.core.boxes import Origin
from veilmeter.filters import parse_setting
from veilmeter.media import open_source
from veilmeter.media.canvas import ArrayCanvas
from veilmeter.pipeline.painting import Cover, Painter

FRAMES = np.random.default_rng(0).integers(1, 256, (3, 60, 80), np.uint8)


def blanked(hidden, visible, frame=0, **cover):
    cover = Cover(parse_setting("blank"), margin=0.5, **cover)
    pixels = FRAMES[frame].copy()
    Painter(cover, open_source(list(FRAMES)), hidden, visible).paint(frame, ArrayCanvas(pixels))
    return pixels == 0


def touched(xywh):
    down, across = np.indices(FRAMES.shape[1:])
    inside = [
        (across + 1 > x) & (across < x + w) & (down + 1 > y) & (down < y + h) for x, y, w, h in xywh
    ]
    return np.any(inside, axis=0)


@pytest.mark.parametrize("ellipse", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_a_margin_yields_to_a_visible_box_and_a_box_or_a_zone_does_not(seed, ellipse):
    xywh = np.random.default_rng(seed).uniform([-8, -8, 10, 10], [60, 45, 30, 30], (6, 4))
    hidden, visible = Boxes.of(0, xywh[:3], [1, 2, 3]), Boxes.of(0, xywh[3:], [4, 5, 6])
    cover = {"ellipse": ellipse, "zones": ((30, 20, 9, 9),)}
    firm = touched([*hidden.xywh, *cover["zones"]])
    expected = blanked(hidden, None, **cover) & (firm | ~touched(visible.xywh))
    assert (blanked(hidden, visible, **cover) == expected).all()


def test_a_margin_does_not_yield_to_the_extension_of_a_visible_track():
    hidden = Boxes.of([0, 1, 2], [[10, 10, 20, 20]] * 3, 1)
    origin = [Origin.FILLED, Origin.FOUND, Origin.FILLED]
    visible = Boxes.of([0, 1, 2], [[30, 10, 20, 20]] * 3, 2, origin=origin)
    assert [blanked(hidden, visible, frame)[20, 35] for frame in range(3)] == [True, False, True]
