"""Shows YuNet one place of a picture in several poses: turned by any angle, or mirrored.

The network knows only faces that are about upright. A real face also scores in the poses next to
its best one, which a hand or a fold of cloth seldom does.
"""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import Floats, iou
from veilmeter.core.images import Image, resized
from veilmeter.vision.detect.base import Detections
from veilmeter.vision.detect.network import STRIDES, one_pass
from veilmeter.vision.detect.second_look import SAME_PLACE


class Pose(NamedTuple):
    degrees: float
    mirrored: bool = False

    @property
    def matrix(self) -> Floats:
        """From a step in the posed picture to that step in the picture itself."""
        turn = cv2.getRotationMatrix2D((0, 0), self.degrees, 1)[:, :2]
        return np.asarray(turn * [-1 if self.mirrored else 1, 1], np.float64)


ALL_TURNS = tuple(Pose(degrees) for degrees in range(0, 360, 45))
#: The lowest score that hints at a face.
HINT = 0.1
#: A face is put to the test in these poses, at this size, with half its size around it.
TEST_POSES = (*ALL_TURNS, Pose(-20, True), Pose(0, True), Pose(20, True))
TESTED_SIZE = 48
#: Its steadiness is the mean score of so many of its best poses.
BEST_POSES = 3


def posed_look(
    graph: bytes, image: Image, centre: Floats, across: float, zoom: float, poses: Sequence[Pose]
) -> tuple[Detections, NDArray[np.int64]]:
    """Every hint of a face around `centre`, in the picture's pixels; and the pose that gave each.

    Args:
        across: the width of the circle that every pose must show, in the picture's pixels.
        zoom: how many times larger the network sees it.
    """
    grid = STRIDES[-1]
    cell = grid * ceil(round(across * zoom) / grid)
    patch, middle, zoom = _patch(image, centre, cell * sqrt(2) / zoom, zoom)
    turns = np.array([pose.matrix for pose in poses])
    shifts = (len(patch) - 1 - turns.sum(axis=2) * (cell - 1)) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cells = [
        cv2.warpAffine(patch, back, (cell, cell), flags=flags)
        for back in np.dstack([turns, shifts])
    ]
    seen = one_pass(graph, np.asarray(np.hstack(cells), np.uint8), HINT)
    centres, sides = centres_of(seen.xywh), seen.xywh[:, 2:]
    pose = np.clip(centres[:, 0] // cell, 0, len(poses) - 1).astype(np.int64)
    centres -= cell / 2 + np.outer(pose, [cell, 0])
    centres = np.einsum("nij,nj->ni", turns[pose], centres)
    sides = np.sqrt(np.einsum("nij,nj->ni", turns[pose] ** 2, sides**2))
    hints = Detections.of(np.hstack([centres - sides / 2, sides]), seen.score)
    return hints.mapped(1 / zoom, middle), pose


def scores_by_pose(xywh: Floats, hints: Detections, pose: NDArray[np.int64], count: int) -> Floats:
    """For each box, its best hint's score in each of `count` poses."""
    there = np.where(iou(xywh[:, None], hints.xywh) > SAME_PLACE, hints.score, 0)
    return np.column_stack([there[:, pose == n].max(axis=1, initial=0) for n in range(count)])


def steadiness(graph: bytes, image: Image, xywh: Floats) -> Floats:
    """From 0 to 1, how well the face in each box stands up to being posed."""
    means = []
    for box, centre, size in zip(xywh, centres_of(xywh), sizes_of(xywh), strict=True):
        seen = posed_look(graph, image, centre, 2 * size, TESTED_SIZE / size, TEST_POSES)
        (scores,) = scores_by_pose(box[None], *seen, len(TEST_POSES))
        means.append(np.sort(scores)[-BEST_POSES:].mean())
    return np.array(means)


def _patch(image: Image, centre: Floats, side: float, zoom: float) -> tuple[Image, Floats, float]:
    """A zoomed square of the picture, black beyond its edges; and its exact centre and zoom.

    It is resized before it is padded, so that a huge box costs no memory.
    """
    pixels = ceil(side)
    shown = max(1, round(pixels * zoom))
    start, zoom = np.rint(centre - pixels / 2).astype(int), shown / pixels
    ends = np.clip([start, start + pixels], 0, image.shape[1::-1])
    (left, top), (right, bottom) = np.rint((ends - start) * zoom).astype(int).tolist()
    patch = np.zeros((shown, shown, *image.shape[2:]), np.uint8)
    if right > left and bottom > top:
        part = image[ends[0, 1] : ends[1, 1], ends[0, 0] : ends[1, 0]]
        patch[top:bottom, left:right] = resized(part, (right - left, bottom - top))
    return patch, start + pixels / 2, zoom


def sizes_of(xywh: Floats) -> Floats:
    """The side of a square with each box's area."""
    return np.asarray(np.sqrt(xywh[..., 2] * xywh[..., 3]))


def centres_of(xywh: Floats) -> Floats:
    return np.asarray(xywh[..., :2] + xywh[..., 2:] / 2)
