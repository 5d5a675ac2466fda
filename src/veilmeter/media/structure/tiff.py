"""Finds the bytes of a TIFF file that no directory refers to.

An editor can write a new picture and leave the old one where it was.
"""

import re
from collections.abc import Iterator
from typing import Literal

from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from veilmeter.media.structure.contents import Contents, Data

#: The bytes in a value of each type.
_TYPE_BYTES = {3: 2, 8: 2} | dict.fromkeys([4, 9, 11, 13], 4)
_TYPE_BYTES |= dict.fromkeys([5, 10, 12, 16, 17, 18], 8)
_DIRECTORY_TAGS = (IFD.Exif, IFD.GPSInfo, IFD.Interop, Tag.SubIFDs)
#: Each tag that says where pixels start, and the tag with their lengths.
_PIXEL_TAGS = {
    Tag.StripOffsets: Tag.StripByteCounts,
    Tag.TileOffsets: Tag.TileByteCounts,
    Tag.JpegIFOffset: Tag.JpegIFByteCount,
}
#: Pillow repeats the header before each page, at a multiple of 16 bytes.
_HEADER = re.compile(rb"(II\*\0|MM\0\*).{4}|(II\+\0|MM\0\+).{12}", re.DOTALL)
_PAGE_ALIGNMENT = 16


def walk_tiff(data: Data, found: Contents) -> None:
    used = list(_Directories(data).used())
    starts = {0, *(part.stop + -part.stop % _PAGE_ALIGNMENT for part in used)}
    headers = [range(*header.span()) for at in starts if (header := _HEADER.match(data, at))]
    found.add_unused(data, range(len(data)), used + headers)


class _Directories:
    def __init__(self, data: Data) -> None:
        self._data = data
        self._order: Literal["little", "big"] = "little" if data[:2] == b"II" else "big"
        is_big_tiff = b"+" in data[2:4]
        self._offset_bytes, self._count_bytes = (8, 8) if is_big_tiff else (4, 2)

    def used(self) -> Iterator[range]:
        """Every directory, value and run of pixels that can be reached from the header."""
        width = self._offset_bytes
        waiting, seen = {self._number(width, width)}, {0}
        while waiting := waiting - seen:
            start = waiting.pop()
            seen.add(start)
            first, step = start + self._count_bytes, 4 + 2 * width
            end = min(first + step * self._number(start, self._count_bytes), len(self._data))
            values = dict(self._entry(at) for at in range(first, end, step))
            yield range(start, end + width)
            yield from (range(places.start, places.stop) for places in values.values())
            for starts, lengths in _PIXEL_TAGS.items():
                runs = (self._numbers(values.get(tag)) for tag in (starts, lengths))
                yield from (range(at, at + length) for at, length in zip(*runs, strict=False))
            waiting.add(self._number(end, width))
            waiting.update(*(self._numbers(values.get(tag)) for tag in _DIRECTORY_TAGS))

    def _entry(self, start: int) -> tuple[int, range]:
        """An entry's tag, and where each of its values starts."""
        width = self._offset_bytes
        size = _TYPE_BYTES.get(self._number(start + 2, 2), 1)
        length, place = size * self._number(start + 4, width), start + 4 + width
        if length > width:
            place = self._number(place, width)
        return self._number(start, 2), range(place, min(place + length, len(self._data)), size)

    def _numbers(self, places: range | None) -> list[int]:
        return [self._number(at, places.step) for at in places] if places else []

    def _number(self, start: int, length: int) -> int:
        return int.from_bytes(self._data[start : start + length], self._order)
