"""The crop that an AVIF file asks of viewers, and that Pillow leaves undone."""

import struct
from pathlib import Path

from veilmeter.core.images import Size

#: The size, and how far its centre lies from the picture's.
_FRACTIONS = struct.Struct("> II II iI iI")


def clean_aperture(path: Path, size: Size) -> tuple[int, int, int, int]:
    """The corners of what viewers show of the stored picture, by its `clap` property."""
    # Late, since the search for leaks itself opens stills.
    from veilmeter.media.structure.contents import mapped
    from veilmeter.media.structure.heif import main_properties

    with mapped(path) as data:
        aperture = main_properties(data).get(b"clap")
    if aperture is None:
        return 0, 0, *size
    if len(aperture) != _FRACTIONS.size:
        raise ValueError("its crop tag is cut short")
    numbers = _FRACTIONS.unpack(aperture)
    if not all(numbers[1::2]):
        raise ValueError("its crop tag divides by 0")
    width, height, across, down = (a / b for a, b in zip(numbers[::2], numbers[1::2], strict=True))
    left, top = int((size[0] - width) / 2 + across), int((size[1] - height) / 2 + down)
    right, bottom = left + round(width), top + round(height)
    if not (0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]):
        raise ValueError("its crop tag reaches outside the picture")
    return left, top, right, bottom
