"""Finds a plate on a vehicle by its shape, where its text is too faint or small to be seen."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from veilmeter.core.images import Image, to_grey
from veilmeter.vision.detect.onnx_windows import Window
from veilmeter.vision.detect.text import Line

#: A plate's length, as a share of the longer side of its vehicle's box.
SHORTEST, LONGEST = 0.06, 0.33
#: A plate is at most this many times as long as high, and this many of the window's pixels high.
MOST_SLENDER, LOWEST = 5.5, 10
#: Even from the side, a plate is at least this many times as wide as high.
NARROWEST = 0.8
#: A plate's outline fills this share of the rectangle around it. An ellipse fills 0.79.
RECTANGULAR = 0.87
#: The share of the outline that is light ground. Characters take the rest; a lamp has none.
LEAST_GROUND, MOST_GROUND = 0.45, 0.9
#: No plate lies in this top share of a vehicle, where windows and the sky do.
ROOF = 0.25
#: A patch must keep its outline over this many grey levels.
STEADY_LEVELS = 3


def plate_shapes(vehicle: Window) -> Iterator[Line]:
    """The light rectangles with darker marks on them, in a window that a vehicle fills."""
    grey = to_grey(vehicle.pixels)
    side = max(grey.shape)
    if min(grey.shape) < LOWEST:
        return
    patches = cv2.MSER.create(STEADY_LEVELS, LOWEST**2, int((LONGEST * side) ** 2), 0.5)
    patches.setPass2Only(True)  # only the patches that are lighter than their surroundings
    for pixels in patches.detectRegions(grey)[0]:
        outline: Any = cv2.convexHull(np.asarray(pixels))
        rectangle = cv2.minAreaRect(outline)
        (_, y), (height, length) = rectangle[0], sorted(rectangle[1])
        across, down = cv2.boundingRect(outline)[2:]
        area = cv2.contourArea(outline)
        with_edge = area + cv2.arcLength(outline, True) / 2
        if (
            not _touches_edge(outline, grey)
            and across >= NARROWEST * down
            and SHORTEST <= length / side <= LONGEST
            and max(LOWEST, length / MOST_SLENDER) <= height
            and y >= ROOF * grey.shape[0]
            and area >= RECTANGULAR * length * height
            and LEAST_GROUND <= len(pixels) / with_edge <= MOST_GROUND
        ):
            corners = cv2.boxPoints(rectangle) + 0.5
            yield Line(corners * vehicle.scale + vehicle.shift, area / (length * height))


def _touches_edge(outline: Any, image: Image) -> bool:
    """The window's own corners make a rectangle of any patch of road."""
    return bool(outline.min() == 0 or (outline + 1 >= image.shape[1::-1]).any())
