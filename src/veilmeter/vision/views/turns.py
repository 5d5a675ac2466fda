"""The picture of a camera that was mounted sideways or upside down, set upright."""

from functools import partial

import numpy as np

from veilmeter.core.images import Image
from veilmeter.vision.detect.base import Detections
from veilmeter.vision.views.base import View


def turned(image: Image, quarter_turns: int) -> View:
    """The picture, turned anticlockwise."""
    upright = np.ascontiguousarray(np.rot90(image, quarter_turns))
    size = upright.shape[1], upright.shape[0]
    return View(upright, partial(Detections.turned_back, quarter_turns=quarter_turns, size=size))
