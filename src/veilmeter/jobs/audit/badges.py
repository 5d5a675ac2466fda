"""Tells a car's badge from a plate that has only letters.

Once a car's plate is covered, the search looks closer at the car for one, and finds its make or a
dealer's sticker. A vehicle has one plate in view, so a word beside a known plate is no second one.
"""

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import Floats, intersections
from veilmeter.core.images import Image
from veilmeter.vision.detect.text import Line
from veilmeter.vision.detect.text_reader import TextReader

#: Text is on a vehicle if it has this share of its area in the vehicle's box.
ON_VEHICLE = 0.6


def is_badge(image: Image, xywh: Floats, vehicles: Floats, plates: Floats) -> bool:
    """Whether a box holds a word without digits, on a vehicle that has one of `plates` too."""
    carriers = vehicles[_lies_on(xywh, vehicles)]
    others = plates[intersections(plates, xywh) == 0]
    if not len(carriers) or not _lies_on(others[:, None], carriers).any(axis=0).all():
        return False
    reading = TextReader().either_way_up(image, Line.level(xywh))
    return reading.readable and not reading.digits


def _lies_on(text: Floats, vehicles: Floats) -> NDArray[np.bool_]:
    return np.asarray(intersections(text, vehicles) >= ON_VEHICLE * text[..., 2:].prod(axis=-1))
