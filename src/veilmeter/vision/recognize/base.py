"""What every recogniser takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.images import Image, Size, resized

#: The x and y of the eye on the picture's left, then of the other.
Eyes: TypeAlias = NDArray[np.float64]
#: A row for each face.
Features: TypeAlias = NDArray[Any]
#: Gives each probe's similarity to each gallery picture; the higher, the more alike.
Matcher: TypeAlias = Callable[[Features], NDArray[np.float64]]
#: Where the eyes lie in a Viola-Jones box, as shares of its sides.
USUAL_EYES = np.array([[0.31, 0.39], [0.69, 0.39]])


@dataclass(frozen=True, eq=False)
class Face:
    """The pixels of a face's box. A recogniser sees nothing outside it."""

    pixels: Image
    #: As shares of the box's width and height; None to take them to be where they usually are.
    eyes: Eyes | None = None
    #: The eyes come from the data set and not from a detector.
    annotated: bool = False
    #: The box's width over its height, if `pixels` has been stretched.
    aspect: float | None = None

    def aligned(self, size: Size, eyes: ArrayLike) -> Image:
        """Turned, scaled and cut to `size`, with its eyes at these pixels."""
        height, width = self.pixels.shape[:2]
        sides = np.array([height * (self.aspect or width / height), height])
        # As complex numbers, turning and scaling are one multiplication.
        own = ((USUAL_EYES if self.eyes is None else self.eyes) * sides) @ [1, 1j]
        wanted = (np.asarray(eyes) + 0.5) @ [1, 1j]
        turn = (wanted[1] - wanted[0]) / (own[1] - own[0])
        shift = wanted[0] - turn * own[0]
        pixels = self.pixels
        if abs(turn) < 0.7:  # warping only samples, which would alias
            shrunk = np.maximum(1, np.rint(sides * abs(turn))).astype(int)
            pixels = resized(pixels, (shrunk[0], shrunk[1]))
        linear = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
        linear = linear * sides / pixels.shape[1::-1]
        # OpenCV counts from the centre of the first pixel, and the above from its corner.
        offset = linear @ [0.5, 0.5] + [shift.real - 0.5, shift.imag - 0.5]
        matrix = np.column_stack([linear, offset])
        return np.asarray(cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE))


class Recognizer(ABC):
    """Picklable, and safe to call from several threads."""

    name: str
    deep: bool = False
    #: Must change whenever the features do. None means that finished work is never reused.
    version: str | None = "1"

    @abstractmethod
    def describe(self, faces: Sequence[Face]) -> Features:
        """The features of one or more faces, each on its own."""

    @abstractmethod
    def train(self, gallery: Features, people: NDArray[np.intp]) -> Matcher:
        """Learn a gallery, and give its matcher. `people` numbers each picture's person from 0."""


def unit_rows(vectors: Features) -> NDArray[np.float64]:
    """Each row at length 1; a row of zeros stays as it is."""
    vectors = vectors.astype(np.float64)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))


def cosine_matcher(gallery: Features) -> Matcher:
    directions = unit_rows(gallery)
    return lambda probes: unit_rows(probes) @ directions.T


def euclidean_matcher(gallery: Features) -> Matcher:
    known = gallery.astype(np.float64)

    def match(probes: Features) -> NDArray[np.float64]:
        given = probes.astype(np.float64)
        own = (given**2).sum(axis=1, keepdims=True)
        return np.asarray(2 * (given @ known.T) - own - (known**2).sum(axis=1))

    return match
