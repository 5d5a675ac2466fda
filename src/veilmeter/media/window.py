"""Maps 16-bit grey footage to 8 bits, by one window for the whole sequence."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image

#: The values that become 0 and 255.
Window: TypeAlias = tuple[int, int]
_TOP = 2**16 - 1
#: For 16-bit colour, which is made for the eye.
FULL_WINDOW = (0, _TOP)


def find_window(frames: Iterable[NDArray[Any]]) -> Window:
    """The range of all frames, without values far outside it that only stray pixels have.

    Percentiles would clip a small warm target. A 3x3 median keeps it and drops a hot pixel.
    """
    seen = np.zeros(_TOP + 1, np.bool_)
    low, high = _TOP, 0
    for frame in frames:
        seen[frame] = True
        solid = cv2.medianBlur(frame, 3)[1:-1, 1:-1] if min(frame.shape) > 2 else frame
        low, high = min(low, int(solid.min())), max(high, int(solid.max()))
    values = np.flatnonzero(seen)
    if high > low:
        reach = (high - low) // 2
        values = values[(values >= low - reach) & (values <= high + reach)]
    low = min(int(values[0]), _TOP - 1)
    return low, max(int(values[-1]), low + 1)


def check_window(window: Window) -> None:
    if not 0 <= window[0] < window[1] <= _TOP:
        raise InputError(f"the window {window} must be (low, high), rising, from 0 to {_TOP}.")


def windowed(pixels: NDArray[Any], window: Window) -> Image:
    return np.take(_levels(*window), pixels)


def unwindowed(image: Image, window: Window) -> NDArray[np.uint16]:
    return np.take(np.linspace(*window, 256).round().astype(np.uint16), image)


@lru_cache(maxsize=8)
def _levels(low: int, high: int) -> Image:
    span = high - low
    above = np.clip(np.arange(_TOP + 1) - low, 0, span)
    return ((above * 510 + span) // (2 * span)).astype(np.uint8)
