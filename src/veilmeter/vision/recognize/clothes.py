"""Tells people apart by their hair and clothes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Floats32, Image, resized, to_grey, to_rgb
from veilmeter.vision.recognize.base import Face, Features, Matcher, Recognizer, cosine_matcher

#: Every picture is compared at this width and height, in this many stripes.
SIZE, STRIPES = (48, 96), 8
#: The bins of hue, saturation and value; and of an edge's direction and strength.
_COLOURS, _EDGES = (8, 4, 6), (6, 4)
#: The finer bins of a palette, which has more pixels to fill them.
_FINE_COLOURS = 16, 8, 8
#: The weight of texture, against 1 for colour.
TEXTURE = 0.5
#: The spread that every direction is taken to have, against that of a typical measured one.
RIDGE = 0.3
#: Pixels count for less towards the sides, where the background is.
_WEIGHTS = np.tile(np.exp(-2 * np.linspace(-1, 1, SIZE[0]) ** 2), SIZE[1])
_STRIPE = np.arange(SIZE[1])[:, None] * STRIPES // SIZE[1]


class Stripes(Recognizer):
    """Histograms of colour and texture in horizontal stripes, which outlive a change of pose.

    What differs between one person's gallery pictures is learnt, and counts for less.
    """

    name = "stripes"

    def describe(self, faces: Sequence[Face]) -> Features:
        pictures = (resized(face.pixels, SIZE) for face in faces)
        return np.array([np.hstack([_colours(p), TEXTURE * _edges(p)]) for p in pictures])

    def train(self, gallery: Features, people: NDArray[np.intp]) -> Matcher:
        """Takes away what all share, whitens by the spread within people, and takes the cosine."""
        counts = np.bincount(people)
        means = np.zeros((len(counts), gallery.shape[1]))
        np.add.at(means, people, gallery / counts[people, None])
        within = (gallery - means[people])[counts[people] > 1]
        _, spread, directions = np.linalg.svd(within, full_matrices=False)
        ridge = RIDGE * (spread**4).sum() / (spread**2).sum() if spread.any() else 1
        damping, centre = 1 - np.sqrt(ridge / (spread**2 + ridge)), means.mean(axis=0)

        def whitened(features: Features) -> Features:
            centred = features - centre
            return np.asarray(centred - (centred @ directions.T * damping) @ directions)

        match = cosine_matcher(whitened(gallery))
        return lambda probes: match(whitened(probes))


class Palette(Stripes):
    """One fine histogram of colour. Its fourth root lets a little hair outweigh a large wall."""

    name = "palette"

    def describe(self, faces: Sequence[Face]) -> Features:
        pictures = (_hsv(face.pixels) for face in faces)
        counts = [cv2.calcHist([p], (0, 1, 2), None, _FINE_COLOURS, [0, 256] * 3) for p in pictures]
        return np.array([(each.ravel() / each.sum()) ** 0.25 for each in counts])


def _hsv(picture: Image) -> Image:
    return np.asarray(cv2.cvtColor(to_rgb(picture), cv2.COLOR_RGB2HSV_FULL))


def _colours(picture: Image) -> Floats32:
    return _histograms(np.moveaxis(_hsv(picture).astype(np.intp) * _COLOURS // 256, 2, 0), _COLOURS)


def _edges(picture: Image) -> Floats32:
    down, across = np.gradient(to_grey(picture).astype(np.float32))
    direction = (np.arctan2(down, across) / np.pi * _EDGES[0]).round() % _EDGES[0]
    strength = np.log2(1 + np.hypot(down, across)).clip(max=_EDGES[1] - 1)
    return _histograms(np.array([direction, strength], np.intp), _EDGES)


def _histograms(bins: NDArray[np.intp], shape: tuple[int, ...]) -> Floats32:
    """The square root of each bin's share of the picture, stripe by stripe."""
    whole = STRIPES, *shape
    cells = np.ravel_multi_index((_STRIPE, *bins), whole).ravel()
    counts = np.bincount(cells, _WEIGHTS, int(np.prod(whole)))
    return np.asarray(np.sqrt(counts / counts.sum()), np.float32)
