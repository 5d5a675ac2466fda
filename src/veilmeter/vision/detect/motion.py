"""Finds whatever moves before a fixed camera, with no model, in colour, grey or thermal footage.

It cannot see someone who stays in one place for half of the footage: they are the background.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, resized, to_grey, to_rgb
from veilmeter.vision.detect.base import Detections, Detector
from veilmeter.vision.detect.onnx_windows import scale_for

#: The most frames that a background is made from, and the most pixels that each is looked at with.
SAMPLE, PIXELS = 31, 250_000
#: With fewer, no frames outvote one that shows a target.
FEWEST_FRAMES = 3
#: A pixel has changed if it is off by this many times its usual change, and by at least
#: `LEAST_CHANGE` of the scene's contrast or `FEWEST_LEVELS` of 255, whichever is more.
TIMES_USUAL, LEAST_CHANGE, FEWEST_LEVELS = 6, 0.08, 4
#: A changed patch counts if it has this many pixels. Patches this near are one target.
SMALLEST_PATCH, JOINED_WITHIN = 20, 9
#: The light is fitted to every so many pixels each way, in this many rounds.
LIGHT_STEP, LIGHT_ROUNDS = 8, 5
#: Light multiplies the scene's contrast by a number between these. A fit outside them has taken
#: something large and plain for the scene.
DIMMEST, BRIGHTEST = 1 / 3, 3
#: The camera moved between two frames if under `STAYING` of the corners stay within `DRIFT` pixels.
STAYING, DRIFT = 0.25, 1.5
#: A camera is fixed if it moved for at most this share of the frames, as when a lorry passes.
DISTURBED = 0.15
_CORNERS, _CORNER_QUALITY, _CORNER_SPACING = 300, 0.01, 16


@dataclass(frozen=True, eq=False)
class Background(Detector):
    """The empty scene, from `background_of`. Call it with a frame to get what differs from it."""

    #: (height, width, 3), reduced.
    scene: NDArray[np.float32]
    #: (height, width): by how many levels each pixel may differ and still be the scene.
    tolerance: NDArray[np.float32]

    @property
    def is_repeatable(self) -> bool:
        return True

    def describe(self) -> dict[str, str | float | None]:
        return {"detector": "motion", "model": None, "sha256": None}

    def __call__(self, image: Image) -> Detections:
        size = self.scene.shape[1], self.scene.shape[0]
        frame = _smoothed(resized(image, size))
        changed = (_change(frame, self.scene) > self.tolerance).astype(np.uint8)
        _, patch, stats, _ = cv2.connectedComponentsWithStats(changed)
        changed &= (stats[:, cv2.CC_STAT_AREA] >= SMALLEST_PATCH)[np.asarray(patch, np.int32)]
        joined = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((JOINED_WITHIN,) * 2, np.uint8))
        outlines = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        boxes = Detections.of([cv2.boundingRect(outline) for outline in outlines])
        return boxes.mapped(np.divide(image.shape[1::-1], size))


def sample_numbers(count: int) -> list[int]:
    """Which of `count` frames to give to `background_of` and `camera_moves`."""
    return [int(number) for number in np.linspace(0, count - 1, min(count, SAMPLE))]


def background_of(frames: Iterable[Image]) -> Background:
    """What most of the frames show at each pixel. Memory is bounded, however many there are."""
    sample = [_smoothed(frame) for frame in reduced_sample(frames)]
    rough = np.median(sample, axis=0)
    for frame in sample:
        frame -= _relit(rough, frame) - rough
    scene = np.median(sample, axis=0)
    usual = np.median([np.abs(frame - scene).max(axis=2) for frame in sample], axis=0)
    least = max(FEWEST_LEVELS, LEAST_CHANGE * float(np.ptp(np.percentile(scene, [1, 99]))))
    # Capped, since where people pass all the time the usual change is people.
    return Background(scene, np.clip(TIMES_USUAL * usual, least, 2 * least).astype(np.float32))


def camera_moves(frames: Iterable[Image]) -> bool:
    """Whether the view shifts, turns, zooms or is cut, so that it has no one background."""
    # Equalised, so that a change of light is not taken for motion.
    sample = [cv2.equalizeHist(to_grey(frame)) for frame in reduced_sample(frames)]
    middle = sample.pop(len(sample) // 2)
    corners = cv2.goodFeaturesToTrack(middle, _CORNERS, _CORNER_QUALITY, _CORNER_SPACING)
    if corners is None:
        return False
    moved = [_share_staying(corners, middle, frame) < STAYING for frame in sample]
    return bool(np.mean(moved) > DISTURBED)


def _share_staying(corners: Any, first: Any, second: Any) -> float:
    places, followed, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, corners.copy())
    return float(np.mean((np.linalg.norm(places - corners, axis=2) < DRIFT) & (followed == 1)))


def reduced_sample(frames: Iterable[Image]) -> list[Image]:
    """At most `SAMPLE` of the frames, evenly spread and reduced to one size."""
    kept: list[Image] = []
    step = 1
    for number, frame in enumerate(frames):
        if number == 0:
            scale = min(1, scale_for(frame, PIXELS))
            size = max(1, round(frame.shape[1] * scale)), max(1, round(frame.shape[0] * scale))
        if number % step == 0:
            kept.append(resized(frame, size))
        if len(kept) > SAMPLE:
            kept, step = kept[::2], step * 2
    if len(kept) < FEWEST_FRAMES:
        raise InputError("motion can be found only in footage of three frames or more.")
    return kept


def _smoothed(frame: Image) -> NDArray[np.float32]:
    return np.asarray(cv2.GaussianBlur(to_rgb(frame).astype(np.float32), (3, 3), 0))


def _change(frame: NDArray[np.float32], scene: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.maximum.reduce(cv2.split(cv2.absdiff(frame, _relit(scene, frame)))))


def _relit(scene: NDArray[np.float32], frame: NDArray[np.float32]) -> NDArray[np.float32]:
    """The scene in the frame's light: each channel with an offset, and a gain that may slope.

    Nothing finer is fitted, since it would explain away a person who stands near the camera.
    """
    y, x = (np.linspace(-1, 1, length, dtype=np.float32) for length in scene.shape[:2])
    y, few = y[:, None], np.s_[::LIGHT_STEP, ::LIGHT_STEP]
    planes = []
    for old, new in zip(cv2.split(scene), cv2.split(frame), strict=True):
        known = old[few]
        terms = np.dstack([np.ones_like(known), known, known * x[few[1]], known * y[few[0]]])
        offset, gain, rightward, downward = _fit(terms.reshape(-1, 4), (new[few] - known).ravel())
        if not DIMMEST <= 1 + gain <= BRIGHTEST:
            return scene
        planes.append(np.clip(old * (1 + gain + rightward * x + downward * y) + offset, 0, 255))
    return np.asarray(cv2.merge(planes), np.float32)


def _fit(terms: Any, values: Any) -> NDArray[np.float32]:
    """Least squares on the half of the values that fit best, which leaves out what moves."""
    errors = np.abs(values - np.median(values))
    for _ in range(LIGHT_ROUNDS):
        best = errors <= np.median(errors)
        weights = np.linalg.lstsq(terms[best], values[best])[0]
        errors = np.abs(values - terms @ weights)
    return np.asarray(weights, np.float32)
