"""The demo portrait's face at any size and place, and the mark for tests that need YuNet."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from veilmeter.core.images import resized
from veilmeter.portrait import FACE, portrait
from veilmeter.vision.models import YUNET

needs_yunet = pytest.mark.skipif(
    not Path(os.environ.get("VEILMETER_MODELS", ""), YUNET.file).is_file(),
    reason="needs YuNet: set VEILMETER_MODELS",
)
_portrait = cache(portrait)


def paste_face(frame, x, y, width):
    """Put the portrait on `frame` with its face's corner at x, y; returns the face's box."""
    scale = width / (FACE[2] - FACE[0])
    small = resized(_portrait(), (round(512 * scale), round(600 * scale)))
    left, top = x - round(FACE[0] * scale), y - round(FACE[1] * scale)
    place = frame[max(top, 0) : top + small.shape[0], max(left, 0) : left + small.shape[1]]
    place[:] = small[max(-top, 0) :, max(-left, 0) :][: place.shape[0], : place.shape[1]]
    return np.array([x, y, width, (FACE[3] - FACE[1]) * scale], float)


def plain(width, height, level=110):
    return np.full((height, width, 3), level, np.uint8)
