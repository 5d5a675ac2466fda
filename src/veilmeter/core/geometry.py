"""Sums on boxes. Boxes are left, top, width, height on the last axis, and broadcast."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]


def intersections(a: Floats, b: Floats) -> Floats:
    """The area that boxes share."""
    ends = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    sides = np.maximum(ends - np.maximum(a[..., :2], b[..., :2]), 0)
    return np.asarray(sides[..., 0] * sides[..., 1])


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union."""
    shared = intersections(a, b)
    return np.asarray(shared / (a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared))


def hull(*boxes: Floats) -> Floats:
    """The smallest box around all of them."""
    stack = np.stack(np.broadcast_arrays(*boxes))
    start = stack[..., :2].min(axis=0)
    return np.concatenate([start, (stack[..., :2] + stack[..., 2:]).max(axis=0) - start], axis=-1)


def grown(xywh: Floats, pixels: ArrayLike) -> Floats:
    """With this many pixels added on every side: one number, or one for each box."""
    return np.asarray(xywh + np.asarray(pixels)[..., None] * [-1, -1, 2, 2])


def interpolated(frames: ArrayLike, keyframes: ArrayLike, rows: ArrayLike) -> Floats:
    """A row for each frame, on the straight path between keyframes, and held beyond them."""
    at, known = np.asarray(frames, float), np.asarray(keyframes, float)
    return np.column_stack([np.interp(at, known, column) for column in np.transpose(rows)])
