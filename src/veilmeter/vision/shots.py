"""Tells where footage cuts from one shot to the next, and whether stills form a film at all."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from veilmeter.core.images import Image, to_rgb

#: Each frame is compared with this many before it.
LAGS = 4
#: A cut changes the looks by this many levels of 255, and by this many times what is usual nearby.
CUT_LEVELS, CUT_RATIO = 10.0, 3.0
NEARBY = 7
#: Neighbours in a film differ by under the first of these levels, or by under the second if that
#: is also under `FILM_RATIO` of what frames `LAGS` apart do.
STILL_LEVELS, MOVING_LEVELS, FILM_RATIO = 2.5, 8.0, 0.75
_GRID, _CELL = 4, 16


def look_of(image: Image) -> NDArray[np.uint8]:
    """Each channel's dark, middle and bright level in a 4x4 grid. Small motion leaves it alone."""
    side = _GRID * _CELL
    # Averaging every pixel of a large frame would cost a tenth as much as the network.
    sampled = cv2.resize(image, (4 * side, 4 * side), interpolation=cv2.INTER_NEAREST)
    small = to_rgb(np.asarray(cv2.resize(sampled, (side, side), interpolation=cv2.INTER_AREA)))
    cells = small.reshape(_GRID, _CELL, _GRID, _CELL, 3).transpose(0, 2, 4, 1, 3)
    levels = np.sort(cells.reshape(-1, _CELL**2), kind="stable")
    return levels[:, _CELL**2 // 6 :: _CELL**2 // 3].flatten()


def changes_of(looks: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
    """Each frame's distance to the 1st, 2nd, ... before it; NaN where that is not among these.

    A look can tell who is in a frame, so only these distances may be stored.
    """
    run = np.array(looks, np.float32)
    padded = np.vstack([np.full((LAGS, run.shape[1]), np.nan, np.float32), run])
    lagged = [np.abs(run - padded[LAGS - lag : -lag]) for lag in range(1, LAGS + 1)]
    return np.asarray(np.mean(lagged, axis=2).T)


def starts_of_shots(changes: NDArray[np.float32]) -> NDArray[np.bool_]:
    """True for the first frame of each shot."""
    count = len(changes)
    padded = np.vstack([changes, np.full((LAGS, LAGS), np.nan)])
    # The least change across each border: a flash, after which the picture returns, is no cut.
    across = [padded[late : late + count, lag] for lag in range(LAGS) for late in range(lag + 1)]
    jump = np.fmin.reduce(across)
    steps = np.pad(np.nan_to_num(changes[:, 0]), NEARBY)
    usual = np.median(sliding_window_view(steps, 2 * NEARBY + 1), axis=1)
    return np.asarray((jump > np.maximum(CUT_LEVELS, CUT_RATIO * usual)) | (np.arange(count) == 0))


def is_film(changes: NDArray[np.float32]) -> bool:
    """Whether pictures follow one another in time. Portraits from one studio are merely alike."""
    if len(changes) < 2:
        return False
    lag = min(LAGS, len(changes) - 1)
    near, far = np.median(changes[1:, 0]), np.median(changes[lag:, lag - 1])
    return bool(near < np.clip(FILM_RATIO * far, STILL_LEVELS, MOVING_LEVELS))
