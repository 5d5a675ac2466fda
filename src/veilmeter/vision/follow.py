"""Follows a box from one frame to the next by what it shows, with no detector."""

import cv2
import numpy as np

from veilmeter.core.geometry import Floats, grown, hull, interpolated
from veilmeter.core.images import Image, resized

#: A box is compared at about this many pixels a side, with this share of it added all round.
PATCH_SIDE, CONTEXT = 32, 0.15
#: How far from where the camera's motion puts it a box is looked for, in its own sizes.
REACH = 1.5
#: Of places that are about as alike, the nearest wins: likeness lost at the end of the reach.
DISTANCE_COST = 0.2
#: The correlation from which a place shows the same thing.
ALIKE = 0.5
#: From this one it is the very same picture, so the box has moved by no fraction of a sample.
IDENTICAL = 0.999
#: The longer side of the pictures in which the camera's motion is measured.
OVERVIEW_SIDE = 192
#: A lower peak of their phase correlation is chance.
CLEAR_PEAK = 0.1
#: A box is followed by itself, and with this many of its sizes around it: a plate blurs away in a
#: jolt, and its car does not.
SURROUNDINGS = (0, 2)
#: A trail must end this near to the next keyframe, in the box's sizes, to be believed.
ARRIVAL = 0.3
#: Between keyframes that are close in time, a trail that ends this near shows the way.
NEAR_ARRIVAL = 1.0
#: The background in a box holds it back, by up to this many of its sizes in each frame.
SLIP = 0.03
#: Added around everywhere that a box may be when no trail is believed, in its sizes.
DOUBT_MARGIN = 0.25


class Follower:
    """Carries a box through the frames after a keyframe, or before it, shown one by one.

    Args:
        ends: the keyframe's box, and that of the next keyframe if there is one.
        length: how many frames are to be filled. The next keyframe is shown after them.
        brief: the keyframes are a moment apart, so a trail that misses has only slipped evenly.
    """

    def __init__(self, ends: Floats, length: int, *, brief: bool = False) -> None:
        self._brief = brief
        first, last = ends[[0, -1]]
        self._ends, self._size = ends, float(np.sqrt(first[2:].prod()))
        sides = interpolated(range(length + 2), [0, length + 1], [first[2:], last[2:]])
        #: The first box about its own centre, on its way to the size of the last.
        self._unmoved = np.hstack([first[:2] + (first[2:] - sides) / 2, sides])
        #: How far each trail, and the camera, have moved by each frame; as boxes, to be added.
        self._trails = np.zeros((len(SURROUNDINGS), length + 2, 4))
        self._panned = np.zeros((length + 2, 4))
        self._lost = np.zeros(len(SURROUNDINGS), bool)
        #: Each trail's last step, apart from the camera's.
        self._speeds = np.zeros((len(SURROUNDINGS), 2))
        self._at = 0

    def step(self, before: Image, after: Image, pan: Floats) -> None:
        """Go on by one frame, in which the camera moved by `pan`."""
        at, self._at = self._at, self._at + 1
        self._panned[at + 1, :2] = self._panned[at, :2] + pan
        for number, (trail, around) in enumerate(zip(self._trails, SURROUNDINGS, strict=True)):
            box = grown(self._unmoved[at] + trail[at], around * self._size)
            shift = box_shift(before, after, box, pan)
            self._lost[number] |= shift is None
            if shift is not None:
                self._speeds[number] = shift - pan
            # A target that is lost, behind something or over the edge, carries on as it did.
            trail[at + 1, :2] = trail[at, :2] + pan + self._speeds[number]

    def path(self) -> Floats:
        """A box for each frame: where the trails that arrive lead, else around all that may."""
        first, last = self._ends[[0, -1]]
        trails, carried = self._unmoved + self._trails, first + self._panned
        way = np.linspace(0, 1, len(carried))[:, None]
        if len(self._ends) == 1:
            steps = np.linalg.norm(np.diff(self._trails - self._panned, axis=1), axis=2)
            slipped = np.minimum(steps, SLIP * self._size).cumsum(axis=1)
            return hull(first, carried[1:], *grown(trails[:, 1:], slipped))[:-1]
        misses = last - trails[:, -1:]
        drift = np.linalg.norm(misses, axis=2)
        if self._brief and (near := ~self._lost & (drift[:, 0] <= NEAR_ARRIVAL * self._size)).any():
            return hull(*(trails + way * misses)[near])[1:-1]
        believed = ~self._lost & (drift[:, 0] <= ARRIVAL * self._size)
        if believed.any():
            corrected = trails + way * misses
            # A trail that has drifted by the end may have drifted as far on the way.
            return hull(*grown(corrected, drift)[believed])[1:-1]
        awaited = last + self._panned - self._panned[-1]
        anywhere = hull(first, last, carried, awaited, *trails, *(trails + misses))
        return grown(anywhere[1:-1], DOUBT_MARGIN * self._size)


def camera_shift(before: Image, after: Image) -> Floats:
    """How far most of a grey picture has moved across and down; 0 where that is unclear."""
    size = np.array(after.shape[::-1])
    halves = np.maximum(size * min(1, OVERVIEW_SIDE / size.max()) // 2, 1).astype(int)
    # At an odd size, or one that OpenCV pads to an odd one, its answer is half a pixel off.
    small = 2 * np.array([cv2.getOptimalDFTSize(half) for half in halves.tolist()])
    window = cv2.createHanningWindow(small.tolist(), cv2.CV_32F)
    a, b = (resized(each, tuple(small)).astype(np.float32) for each in (before, after))
    shift, peak = cv2.phaseCorrelate(a - a.mean(), b - b.mean(), window)
    return np.asarray(shift * size / small) if peak > CLEAR_PEAK else np.zeros(2)


def box_shift(before: Image, after: Image, xywh: Floats, expected: Floats) -> Floats | None:
    """How far the content of a box has moved between grey pictures; None if it is lost."""
    centre, sides = xywh[:2] + xywh[2:] / 2, np.maximum(xywh[2:], 1)
    size = float(np.sqrt(sides.prod()))
    step = max(size / PATCH_SIDE, 1)
    half, reach = np.ceil(sides * (0.5 + CONTEXT) / step), np.ceil(REACH * PATCH_SIDE)
    patch = _around(before, centre, half, step)
    if not np.ptp(patch):
        return None
    field = _around(after, centre + expected, half + reach, step)
    likeness = cv2.matchTemplate(field, patch, cv2.TM_CCOEFF_NORMED)
    away = np.linspace(-1, 1, len(likeness))
    row, column = np.unravel_index(
        (likeness - DISTANCE_COST * np.hypot(away, away[:, None])).argmax(), likeness.shape
    )
    if likeness[row, column] < ALIKE:
        return None
    peak = np.array([column, row], float)
    if likeness[row, column] < IDENTICAL:
        peak[:] = _peak(likeness[row], column), _peak(likeness[:, column], row)
    return np.asarray(expected + (peak - reach) * step)


def _around(image: Image, centre: Floats, half: Floats, step: float) -> Image:
    """The picture around a point, `half` samples each way, with `step` pixels to a sample."""
    samples = 2 * half
    # Two samples are averaged each way, which is enough against aliasing and costs little.
    back = np.column_stack([np.eye(2) * step / 2, centre - half * step])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (2 * samples).astype(int).tolist()
    fine = cv2.warpAffine(image, back, size, None, flags, cv2.BORDER_REPLICATE)
    return resized(np.asarray(fine, np.uint8), tuple(samples.astype(int)))


def _peak(values: cv2.typing.MatLike, index: int | np.integer) -> float:
    """The top of the parabola through a value and its neighbours."""
    if not 0 < index < len(values) - 1:
        return float(index)
    left, middle, right = values[index - 1 : index + 2]
    bend = left - 2 * middle + right
    return float(index + (np.clip((left - right) / (2 * bend), -0.5, 0.5) if bend < 0 else 0))
