"""Sets a face upright again, where a filter turns, mirrors or shifts it at random."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.fft import irfft2, rfft2

from veilmeter.core.images import Floats32, Image, resized, to_grey
from veilmeter.media.orientation import Orientation

_SIDE = 64
_TURNS = [Orientation.from_exif(tag) for tag in range(1, 9)]
#: How many pairs are looked at, and how much better a move must fit than none.
_PAIRS, _BETTER = 24, 0.3


class Uprighter:
    """Tries the moves that the pairs show, and keeps the one most like the mean clear face.

    Args:
        pairs: clear faces with their filtered versions.
    """

    def __init__(self, pairs: Sequence[tuple[Image, Image]]) -> None:
        moves = []
        for clear, filtered in pairs[:_PAIRS]:
            fits = _fits(_outline(clear), filtered, _TURNS)
            if fits.max() > max(abs(fits[0, 0, 0]) + _BETTER, 2 * _BETTER):
                moves.append(np.unravel_index(fits.argmax(), fits.shape))
        self._turns = [_TURNS[turn] for turn in sorted({0, *(int(move[0]) for move in moves)})]
        self._shifts = any(any(move[1:]) for move in moves)
        self._mean = np.mean([_outline(clear) for clear, _ in pairs], axis=0) if moves else None

    def __call__(self, image: Image) -> Image:
        if self._mean is None:
            return image
        fits = _fits(self._mean, image, self._turns)
        fits = fits if self._shifts else fits[:, :1, :1]
        turn, down, across = np.unravel_index(fits.argmax(), fits.shape)
        turned = self._turns[turn].upright(image)
        shift = np.rint(np.multiply((down, across), turned.shape[:2]) / _SIDE).astype(int)
        return resized(np.roll(turned, shift, (0, 1)), (image.shape[1], image.shape[0]))


def _outline(image: Image) -> Floats32:
    small = to_grey(resized(image, (_SIDE, _SIDE))).astype(np.float32)
    small -= cv2.blur(small, (15, 15))
    return np.asarray(small / (np.linalg.norm(small) + 1), np.float32)


def _fits(wanted: Floats32, image: Image, turns: Sequence[Orientation]) -> Floats32:
    """(turn, down, across): the correlation after each turn, and each shift around the edges."""
    outline = _outline(image)
    spectra = rfft2(np.array([turn.upright(outline) for turn in turns]))
    return np.asarray(irfft2(rfft2(wanted) * spectra.conj()), np.float32)
