"""Undoes a scramble, by showing the filter pictures of the attacker's making.

It works on a filter that moves samples about and recodes each on its own. Such a key differs with
the box's size, so no gallery can teach it.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from veilmeter.core.images import Image

#: The filter, as the attacker can run it.
Oracle: TypeAlias = Callable[[Image], Image]
#: A scramble is broken if a known face comes back within this many levels, on average.
_BROKEN = 8


def can_unscramble(oracle: Oracle, clear: Image, filtered: Image) -> bool:
    """Whether it undoes this pair. Most other filters are ruled out within three calls."""
    if not np.array_equal(oracle(clear), filtered):
        return False
    touched = np.unique(np.linspace(0, clear.size - 1, 18).astype(int))
    altered = clear.copy()
    altered.flat[touched] ^= 128
    changed = np.flatnonzero(oracle(altered) != filtered)
    if not 0 < len(changed) <= len(touched):
        return False
    if np.isin(changed, touched).all():
        flat = oracle(np.full_like(clear, 100))
        if (flat == flat[0, 0]).all():  # a tone curve, which the gallery does teach
            return False
    undone = unscramble(oracle, filtered)
    before, after = (np.abs(each - clear.astype(int)).mean() for each in (filtered, undone))
    return bool(after < min(_BROKEN, before / 2))


def unscramble(oracle: Oracle, filtered: Image) -> Image:
    """The picture with the scramble undone. Takes some 270 calls of the filter."""
    # Flat pictures show how each sample is coded.
    decoded = np.zeros_like(filtered)
    for level in range(256):
        coded = oracle(np.full_like(filtered, level))
        np.putmask(decoded, filtered == coded, level)
    # Black and white ones spell out, bit by bit, where it came from.
    white, places = coded, np.arange(filtered.size).reshape(filtered.shape)
    source = np.zeros_like(places)
    for bit in range((filtered.size - 1).bit_length()):
        source += (oracle((255 * (places >> bit & 1)).astype(np.uint8)) == white) * (1 << bit)
    undone = np.zeros(filtered.shape, np.uint8)
    undone.put(source, decoded, mode="clip")
    return undone
