"""The seam and the poles of a 360-degree picture that is stored as longitude by latitude."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, Size, to_grey
from veilmeter.vision.detect.base import Detections
from veilmeter.vision.views.base import Geometry, View

#: Degrees that are shown on either side of the seam, and around each pole.
SEAM_REACH, POLE_REACH = 60, 60
#: Around a pole no way is up, so it is shown turned by each multiple of these degrees.
POLE_TURN = 45
#: Edges meet if they differ by no more than this many times what neighbouring columns do, plus
#: the levels that a codec adds.
MEETING_RATIO, MEETING_LEVELS = 2.0, 2.0
#: A picture with fewer rows shows no face on a sphere.
_FEWEST_ROWS = 32
#: Points along a box's outline, as shares of its width and height.
_STEPS = np.linspace(0, 1, 9)
_OUTLINE = np.array([(x, y) for x in _STEPS for y in _STEPS if {x, y} & {0, 1}])


def sphere(image: Image, geometry: Geometry) -> Iterator[View]:
    height, width = image.shape[:2]
    if min(height, width) < _FEWEST_ROWS or not (geometry.spherical or _looks_spherical(image)):
        return
    reach = width * SEAM_REACH // 360
    seam = np.hstack([image[:, -reach:], image[:, :reach]])
    yield View(seam, partial(_from_seam, reach, width))
    radius = height * POLE_REACH // 180
    for south in (False, True):
        disc = _disc((image[::-1] if south else image)[:radius])
        for degrees in range(0, 360, POLE_TURN):
            turn = cv2.getRotationMatrix2D((radius, radius), degrees, 1)
            turned = np.asarray(cv2.warpAffine(disc, turn, disc.shape[1::-1]), np.uint8)
            back = partial(_from_pole, (width, height), radius, south, degrees)
            yield View(turned, back, trusted=False)


def _looks_spherical(image: Image) -> bool:
    """Editors drop the tag. What is left is the shape, and left and right edges that meet."""
    height, width = image.shape[:2]
    if abs(width - 2 * height) > 1:
        return False
    around_seam = to_grey(np.ascontiguousarray(image[:, [-2, -1, 0, 1]])).astype(np.float32)
    before, across, after = np.abs(np.diff(around_seam)).mean(axis=0)
    return bool(across <= MEETING_RATIO * max(before, after) + MEETING_LEVELS)


def _from_seam(reach: int, width: int, found: Detections) -> Detections:
    """Only what comes near the seam: the frame shows the rest as well."""
    found = found.mapped(shift=(-reach, 0))
    left, _, wide, _ = found.xywh.T
    return _on_both_sides(found[np.abs(left + wide / 2) < wide], width)


def _disc(cap: Image) -> Image:
    """Rows that start at a pole, wrapped around it: a pixel's distance from it is its row."""
    radius = len(cap)
    flags = cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS | cv2.INTER_LINEAR
    disc = cv2.warpPolar(cv2.transpose(cap), (2 * radius,) * 2, (radius, radius), radius, flags)
    return np.asarray(disc, np.uint8)


def _from_pole(size: Size, radius: int, south: bool, degrees: int, found: Detections) -> Detections:
    width, height = size
    starts, sides = found.xywh[:, :2] - radius, found.xywh[:, 2:]
    middles = _complex(starts + sides / 2)
    outlines = _complex(starts[:, None] + sides[:, None] * _OUTLINE)
    # Measured from the middle's own longitude, a box's longitudes do not wrap.
    spread = np.angle(outlines * middles[:, None].conj())
    longitudes = (np.angle(middles)[:, None] + np.radians(degrees) + spread) * width / (2 * np.pi)
    on_pole = ((starts <= 0) & (starts + sides >= 0)).all(axis=1)
    left = np.where(on_pole, 0, longitudes.min(axis=1) % width)
    wide = np.where(on_pole, width, np.ptp(longitudes, axis=1))
    near, far = np.where(on_pole, 0, np.abs(outlines).min(axis=1)), np.abs(outlines).max(axis=1)
    xywh = np.column_stack([left, height - far if south else near, wide, far - near])
    return _on_both_sides(
        Detections.of(xywh, found.score, found.kind)[np.abs(middles) < radius], width
    )


def _complex(points: NDArray[np.float64]) -> NDArray[np.complex128]:
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def _on_both_sides(found: Detections, width: int) -> Detections:
    """Each box wherever it shows. Both halves keep the whole box's size, and so its margin."""
    copies = Detections.joined([found.mapped(shift=(laps * width, 0)) for laps in (-1, 0, 1)])
    left, _, wide, _ = copies.xywh.T
    return copies[(left < width) & (left + wide > 0)]
