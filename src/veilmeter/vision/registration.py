"""Lines up two cameras: by a homography, and by the edges that heat and light have in common."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image

Floats: TypeAlias = NDArray[np.float64]

#: Points are degenerate where the weakest constraint on the fit is this share of the strongest.
DEGENERATE = 0.01


def fit_homography(start: Floats, end: Floats) -> tuple[Floats, Floats]:
    """The least-squares map from one set of points to the other, and how far it misses each.

    Raises:
        InputError: the points do not fix one homography.
    """
    if len(start) < 4:
        raise InputError(f"a homography needs four or more point pairs, not {len(start)}.")
    if _is_degenerate(start) or _is_degenerate(end):
        raise InputError(
            "the points are degenerate: it takes four, of which no three lie on or near one line. "
            "Pick points from all over the picture."
        )
    matrix = cv2.findHomography(start, end)[0]
    if matrix is None or np.ptp(np.sign(_projected(matrix, start)[:, 2])):
        raise InputError("no camera could see the points so. Check that each row is one point.")
    projected = _projected(matrix, start)
    return np.asarray(matrix), np.hypot(*(projected[:, :2] / projected[:, 2:] - end).T)


def _is_degenerate(points: Floats) -> bool:
    """Whether some homography other than the identity leaves these points where they are."""
    centred = points - points.mean(axis=0)
    x, y = (centred / (centred.std() or 1)).T
    whole, zero = np.column_stack([x, y, np.ones_like(x)]), np.zeros((len(x), 3))
    equations = np.block([[whole, zero, -x[:, None] * whole], [zero, whole, -y[:, None] * whole]])
    strengths = np.linalg.svd(equations, compute_uv=False)
    return bool(strengths[7] < DEGENERATE * strengths[0])


def _projected(matrix: NDArray[np.generic], points: Floats) -> Floats:
    return np.asarray(np.insert(points, 2, 1, axis=-1) @ np.asarray(matrix, np.float64).T)


def mapped_corners(matrix: Floats, corners: NDArray[np.int64]) -> Floats:
    """The box that encloses each mapped box; NaN for one that reaches across the horizon."""
    projected = _projected(matrix, corners[:, [[0, 1], [2, 1], [2, 3], [0, 3]]].astype(np.float64))
    depth = projected[..., 2:]
    whole = (depth > 0).all(axis=1, keepdims=True) | (depth < 0).all(axis=1, keepdims=True)
    points = projected[..., :2] / np.where(whole, depth, np.nan)
    return np.hstack([points.min(axis=1), points.max(axis=1)])


def turn_of(matrix: Floats, point: Floats) -> float:
    """The largest angle, in degrees, by which the map turns an axis at this point."""
    projected = _projected(matrix, point + np.array([[0, 0], [1, 0], [0, 1]]))
    origin, right, down = projected[:, :2] / projected[:, 2:]
    angles = np.arctan2(*(right - origin)[::-1]), np.arctan2(*(down - origin))
    return float(np.degrees(np.abs(angles).max()))


def edge_agreement(patch: Image, around: Image) -> NDArray[np.float32]:
    """How well the edges of a grey patch fit at each place in a larger picture, from -1 to 1."""
    fit = cv2.matchTemplate(_edge_field(around), _edge_field(patch), cv2.TM_CCORR_NORMED)
    return np.asarray(fit, np.float32)


def _edge_field(grey: Image) -> NDArray[np.float32]:
    """Gradients with their angle doubled, so that dark on bright equals bright on dark.

    Their length levels off above the picture's mean, since an edge that is strong in one camera
    may be faint in the other.
    """
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8)
    x, y = (np.asarray(cv2.Sobel(smooth, cv2.CV_32F, *d), np.float32) for d in ((1, 0), (0, 1)))
    energy = x * x + y * y
    field = np.dstack([x * x - y * y, 2 * x * y]) / (energy + energy.mean() + 1)[..., None]
    return np.asarray(field - field.mean(axis=(0, 1)), np.float32)
