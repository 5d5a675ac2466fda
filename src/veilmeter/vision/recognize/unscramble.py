"""Undoes a scramble with a fixed key, by showing the filter pictures of the attacker's making."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from veilmeter.images import Image
from veilmeter.vision.recognize.base import Face

#: A scramble is broken if a known face comes back within this many levels, on average.
_BROKEN = 8


@dataclass(frozen=True)
class Unscrambler:
    """For a filter that moves samples about and recodes each on its own, the same way each time.

    Such a key differs with the box's size, so no gallery can teach it.
    """

    apply: Callable[[Image], Image]

    def breaks(self, clear: Image, filtered: Image) -> bool:
        """Whether it undoes this pair. Most other filters are ruled out within three calls."""
        if not np.array_equal(self.apply(clear), filtered):
            return False
        touched = np.unique(np.linspace(0, clear.size - 1, 18).astype(int))
        altered = clear.copy()
        altered.flat[touched] ^= 128
        changed = np.flatnonzero(self.apply(altered) != filtered)
        if not 0 < len(changed) <= len(touched):
            return False
        if np.isin(changed, touched).all():
            flat = self.apply(np.full_like(clear, 100))
            if (flat == flat[0, 0]).all():  # a tone curve, which the gallery does teach
                return False
        undone = self._undone(filtered[None])[0]
        before, after = (np.abs(each - clear.astype(int)).mean() for each in (filtered, undone))
        return bool(after < min(_BROKEN, before / 2))

    def __call__(self, faces: Sequence[Face]) -> list[Face]:
        restored = list(faces)
        for shape in dict.fromkeys(face.pixels.shape for face in faces):
            places = [at for at, face in enumerate(faces) if face.pixels.shape == shape]
            stack = self._undone(np.array([faces[at].pixels for at in places]))
            for at, pixels in zip(places, stack, strict=True):
                restored[at] = replace(faces[at], pixels=pixels)
        return restored

    def _undone(self, stack: Image) -> Image:
        shape, size = stack.shape[1:], stack[0].size
        # Flat pictures show how each sample is coded.
        decoded = np.zeros_like(stack)
        for level in range(256):
            coded = self.apply(np.full(shape, level, np.uint8))
            np.putmask(decoded, stack == coded, level)
        # Black and white ones spell out, bit by bit, where it came from.
        white, places, source = coded, np.arange(size).reshape(shape), np.zeros(size, np.intp)
        for bit in range((size - 1).bit_length()):
            plane = (255 * (places >> bit & 1)).astype(np.uint8)
            source += (self.apply(plane) == white).ravel() * (1 << bit)
        undone = np.zeros((len(stack), size), np.uint8)
        undone[:, source.clip(max=size - 1)] = decoded.reshape(len(stack), size)
        return undone.reshape(stack.shape)
