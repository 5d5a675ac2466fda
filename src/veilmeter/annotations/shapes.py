"""Any shape as the upright box that encloses it."""

import math
from collections.abc import Sequence
from typing import TypeAlias

#: Left, top, width, height.
Box: TypeAlias = Sequence[float]


def from_corners(left: float, top: float, right: float, bottom: float) -> Box:
    return left, top, right - left, bottom - top


def from_centre(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, width, height


def enclosing(points: Sequence[float]) -> Box:
    """The box around `x1, y1, x2, y2, ...`."""
    if math.isnan(sum(points)):
        return (math.nan,) * 4  # min and max would hide it from the checks.
    xs, ys = points[::2], points[1::2]
    return from_corners(min(xs), min(ys), max(xs), max(ys))


def turned(box: Box, clockwise: float, *, about_centre: bool) -> Box:
    """The box around one that is turned by so many degrees about its centre or top left."""
    left, top, width, height = box
    if not clockwise or width < 0 or height < 0:
        return box
    angle = math.radians(clockwise % 360)
    cos, sin = math.cos(angle), math.sin(angle)
    x, y = (0.0, 0.0) if about_centre else (width / 2, height / 2)
    return from_centre(
        left + width / 2 + x * cos - y * sin - x,
        top + height / 2 + x * sin + y * cos - y,
        width * abs(cos) + height * abs(sin),
        width * abs(sin) + height * abs(cos),
    )


def is_parallelogram(points: Sequence[float]) -> bool:
    """Whether eight numbers are the corners of a turned box, give or take their rounding."""
    x1, y1, x2, y2, x3, y3, x4, y4 = points
    _, _, width, height = enclosing(points)
    return abs(x1 + x3 - x2 - x4) <= 0.1 * width and abs(y1 + y3 - y2 - y4) <= 0.1 * height
