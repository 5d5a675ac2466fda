"""Sums up how a target looks, to tell it from its neighbours.

A look can tell who is in a picture, so it must never be stored.
"""

import cv2
import numpy as np

from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image, to_rgb

#: A box is sampled at this width and height, and described in this many stripes from top to bottom.
SAMPLES, STRIPES = (12, 32), 4
#: This share of its width is left out on either side, since it is mostly background.
SIDES = 0.125
#: With its clothes, a face is this many times as high.
WITH_CLOTHES = 2.2
#: The range of each of Lab's channels, in 8 bits, that is cut into `BINS`. Few things are gaudier.
RANGES, BINS = np.array([[0, 255], [95, 161], [95, 161]]), 12
#: A level counts for the bins around it too, so that a little more light changes little. In bins.
SOFTNESS = 0.75
LOOK_LENGTH = STRIPES * len(RANGES) * BINS


def _shares_of_bins() -> Floats:
    """For each channel and level, how much of it falls into each bin."""
    at = np.array([np.interp(range(256), ends, [0, BINS - 1]) for ends in RANGES])
    weights = np.exp(-0.5 * ((at[..., None] - np.arange(BINS)) / SOFTNESS) ** 2)
    return np.asarray(weights / weights.sum(axis=2, keepdims=True))


_SHARES = _shares_of_bins()


def looks_of(image: Image, xywh: Floats, *, clothes: bool = False) -> Floats:
    """A row for each box: the histograms of its stripes' colours. Rows may be averaged."""
    looks = np.empty((len(xywh), LOOK_LENGTH))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for look, (left, top, width, height) in zip(looks, xywh, strict=True):
        sides = width * (1 - 2 * SIDES), height * (WITH_CLOTHES if clothes else 1)
        back = np.column_stack([np.diag(np.divide(sides, SAMPLES)), [left + SIDES * width, top]])
        patch = cv2.warpAffine(image, back, SAMPLES, None, flags, cv2.BORDER_REPLICATE)
        lab = cv2.cvtColor(to_rgb(np.asarray(patch, np.uint8)), cv2.COLOR_RGB2Lab)
        levels = np.asarray(lab, np.uint8).reshape(STRIPES, -1, len(RANGES))
        look[:] = _SHARES[np.arange(len(RANGES)), levels].mean(axis=1).ravel()
    return looks / (STRIPES * len(RANGES))


def unlikeness(these: Floats, those: Floats) -> Floats:
    """Hellinger's distance between each pair of looks: 0 if alike, 1 if they share no colour."""
    return np.asarray(np.sqrt(np.maximum(1 - np.sqrt(these) @ np.sqrt(those).T, 0)))
