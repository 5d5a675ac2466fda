"""Undoes what it can of a filter, having learnt from pairs of clear and filtered faces."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn, idctn

from veilmeter.attacks.upright import Uprighter
from veilmeter.core.images import Floats32, Image, Size, resized
from veilmeter.vision.recognize.base import Face

#: The learnt map looks at this many of the lowest frequencies along each axis.
_COARSE = 32
#: The strengths of regularisation that are tried, against the pictures' mean energy.
_RIDGES = 10.0 ** np.arange(-3, 2.1, 0.5)


class Restorer:
    """Four steps, each fitted to what the one before left.

    The face is set upright. A tone curve undoes masks, inversion and the like. A gain for each
    frequency (a Wiener filter) undoes blur and noise. A ridge regression guesses what is missing.

    Args:
        pairs: one or more clear faces with their filtered versions, all grey or all RGB.
        size: of the restored faces.
    """

    def __init__(self, pairs: Sequence[tuple[Image, Image]], size: Size) -> None:
        self._size, self._upright = size, Uprighter(pairs)
        pairs = [(clear, self._upright(filtered)) for clear, filtered in pairs]
        self._curve = _tone_curve(pairs)
        clear = self._spectra(pair[0] for pair in pairs)
        seen = self._spectra(self._toned(pair[1]) for pair in pairs)
        self._clear_mean, self._seen_mean = clear.mean(axis=0), seen.mean(axis=0)
        clear -= self._clear_mean
        seen -= self._seen_mean
        # Rounding to 8 bits leaves a noise of variance 1/12 in each picture.
        self._gain = _pooled(clear, seen) / (_pooled(seen, seen) + len(pairs) / 12)
        self._known = _coarse(seen)
        clear -= self._gain * seen
        self._missing = clear.reshape(len(pairs), -1)
        self._inverse = _best_ridge(self._known, self._missing)

    def __call__(self, faces: Sequence[Face]) -> list[Face]:
        toned = (self._toned(self._upright(face.pixels)) for face in faces)
        seen = self._spectra(toned) - self._seen_mean
        guessed = _coarse(seen) @ self._known.T @ self._inverse @ self._missing
        spectra = self._clear_mean + self._gain * seen + guessed.reshape(seen.shape)
        planes = np.rint(idctn(spectra, axes=(2, 3), norm="ortho")).clip(0, 255).astype(np.uint8)
        return [
            replace(face, pixels=cv2.merge(list(own)), aspect=np.divide(*face.pixels.shape[1::-1]))
            for face, own in zip(faces, planes, strict=True)
        ]

    def _toned(self, image: Image) -> Image:
        return np.asarray(cv2.LUT(image, self._curve))

    def _spectra(self, images: Iterable[Image]) -> Floats32:
        """The pictures' cosine transforms, as (picture, channel, row, column)."""
        planes = np.array([cv2.split(resized(image, self._size)) for image in images], np.float32)
        return np.asarray(dctn(planes, axes=(2, 3), norm="ortho", overwrite_x=True))


def _tone_curve(pairs: Sequence[tuple[Image, Image]]) -> Image:
    """For `cv2.LUT`: the mean clear level behind each filtered one, in each channel."""
    clear, seen = (np.vstack([_some_pixels(i) for i in side]) for side in zip(*pairs, strict=True))
    curves = []
    for before, after in zip(clear.T, seen.T, strict=True):
        counts, sums = np.bincount(after), np.bincount(after, before)
        levels = np.flatnonzero(counts)
        curves.append(np.interp(np.arange(256), levels, sums[levels] / counts[levels]))
    return np.rint(np.stack(curves, axis=1)).astype(np.uint8)[None]


def _some_pixels(image: Image) -> Image:
    """A sample of about a thousand pixels, with a column for each channel."""
    step = max(1, len(image) // 32)
    return image[::step, ::step].reshape(-1, 1 if image.ndim == 2 else 3)


def _pooled(a: Floats32, b: Floats32) -> Floats32:
    """The sum of products over pictures, and over nearby frequencies to steady a small gallery."""
    return np.array([cv2.blur(plane, (3, 3)) for plane in np.einsum("ncyx,ncyx->cyx", a, b)])


def _coarse(spectra: Floats32) -> Floats32:
    return spectra[..., :_COARSE, :_COARSE].reshape(len(spectra), -1).copy()


def _best_ridge(known: Floats32, missing: Floats32) -> Floats32:
    """The inverse of the ridged kernel that best predicts each picture from the others."""
    kernel = (known @ known.T).astype(np.float64)
    energy = max(kernel.diagonal().mean(), 1.0)
    # The pictures were centred together, so each is minus the sum of the others. A free intercept
    # keeps that from passing for a perfect prediction.
    values, vectors = np.linalg.eigh(kernel + 1e4 * energy)
    products = (missing @ missing.T).astype(np.float64)

    def error(inverse: NDArray[np.float64]) -> float:
        return float(((inverse @ products * inverse).sum(axis=1) / inverse.diagonal() ** 2).sum())

    inverses = (vectors / (values + ridge * energy) @ vectors.T for ridge in _RIDGES)
    return np.asarray(min(inverses, key=error), np.float32)
