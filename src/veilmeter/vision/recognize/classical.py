"""Korshunov's three recognisers, and two that see only colour or brightness."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image, Size, resized, to_grey
from veilmeter.vision.recognize.base import (
    USUAL_EYES,
    Face,
    Features,
    Matcher,
    Recognizer,
    cosine_matcher,
    euclidean_matcher,
)

#: Larger faces are shrunk to this many pixels. It also keeps LBP's counts within a byte.
MOST_PIXELS = 128 * 128
#: Smaller ones are enlarged, so that each of LBP's cells holds some pixels.
LEAST_SIDE = 34
#: A direction with a smaller share of the largest variance is rounding noise.
_NOISE = 1e-11


def working_size(sides: NDArray[np.int64]) -> Size:
    """The size at which faces of these widths and heights are compared: their median."""
    median = np.median(sides, axis=0)
    scaled = median * min(1, sqrt(MOST_PIXELS / median.prod()))
    width, height = np.clip(scaled, LEAST_SIDE, MOST_PIXELS // LEAST_SIDE).astype(int).tolist()
    return width, height


def _chip(face: Face, size: Size) -> Image:
    if face.annotated:
        return face.aligned(size, USUAL_EYES * size - 0.5)
    return resized(face.pixels, size)


@dataclass
class _OnGreyPixels(Recognizer):
    size: Size

    def describe(self, faces: Sequence[Face]) -> Features:
        return np.array([to_grey(_chip(face, self.size)).ravel() for face in faces])


class Pca(_OnGreyPixels):
    """Eigenfaces: every component, no whitening, cosine distance."""

    name = "pca"

    def train(self, gallery: Features, people: NDArray[np.intp]) -> Matcher:
        space = _Components(gallery)
        return space.matcher(space.scores / space.spread)


class Lda(_OnGreyPixels):
    """Fisherfaces: PCA to pictures less people, then LDA; unit directions, cosine distance."""

    name = "lda"

    def train(self, gallery: Features, people: NDArray[np.intp]) -> Matcher:
        space, counts = _Components(gallery), np.bincount(people)
        kept = len(people) - len(counts)
        scores, spread = space.scores[:, :kept], space.spread[:kept]
        # Against the total scatter, which has the same directions as the scatter within people,
        # is never singular, and is the identity in these scores.
        sums = np.zeros((len(counts), len(spread)))
        np.add.at(sums, people, scores)
        weighted = sums / np.sqrt(counts)[:, None]
        _, directions = _principal(weighted.T @ weighted)
        directions = directions[:, : len(counts) - 1] / spread[:, None]
        directions /= np.linalg.norm(directions, axis=0)
        return space.matcher(scores / spread @ directions)


class _Components:
    """A gallery's principal components, from its pictures' products with each other."""

    def __init__(self, gallery: Features) -> None:
        self._mean = gallery.mean(axis=0)
        self._centred = gallery - self._mean
        self._products = self._centred @ self._centred.T
        #: Each picture's place along each component, at unit length; and that length.
        variances, self.scores = _principal(self._products)
        self.spread = np.sqrt(variances)

    def matcher(self, mixes: Floats) -> Matcher:
        """Compares along directions that are these mixes of the gallery's pictures."""
        mean = self._mean.astype(np.float32)
        directions = (self._centred.T @ mixes).astype(np.float32)
        match = cosine_matcher(self._products @ mixes)
        return lambda probes: match((probes - mean) @ directions)


def _principal(scatter: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues, largest first, and their vectors, cut to the numerical rank."""
    values, vectors = np.linalg.eigh(scatter)
    kept = np.flatnonzero(values > _NOISE * values.max(initial=1))[::-1]
    return values[kept], vectors[:, kept]


@dataclass
class Lbp(Recognizer):
    """Local binary patterns as in `cv2.face`: radius 1, 8 neighbours, 8 x 8 cells, chi-square."""

    size: Size
    name = "lbp"

    def describe(self, faces: Sequence[Face]) -> Features:
        from veilmeter.vision.recognize import lbp  # Numba takes half a second to load

        return np.array([lbp.histograms(to_grey(_chip(face, self.size))) for face in faces])

    def train(self, gallery: Features, people: NDArray[np.intp]) -> Matcher:
        from veilmeter.vision.recognize import lbp

        return lbp.matcher(gallery)


class Colour(Recognizer):
    """The nearest thumbnail. Coarse colour outlives all that the others look at."""

    name = "colour"

    def describe(self, faces: Sequence[Face]) -> Features:
        return np.array([resized(face.pixels, (8, 8)).ravel() for face in faces])

    def train(self, gallery: Features, people: NDArray[np.intp]) -> Matcher:
        return euclidean_matcher(gallery)


class Histogram(Colour):
    """The nearest levels, wherever they lie in the box: they outlive any shuffle of its pixels."""

    name = "histogram"

    def describe(self, faces: Sequence[Face]) -> Features:
        return np.array([np.hstack([_quantiles(p) for p in cv2.split(f.pixels)]) for f in faces])


def _quantiles(plane: NDArray[np.generic]) -> NDArray[np.intp]:
    below = np.bincount(plane.ravel()).cumsum()
    return np.searchsorted(below, (np.arange(32) + 0.5) / 32 * plane.size)
