"""What was found in one file, and the checks that all formats share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple, TypeAlias

from veilmeter.media.structure.xmp import XMP, is_bare_projection

Data: TypeAlias = bytes | mmap

_VIDEO = re.compile(rb"\0\0\0.ftyp[a-zA-Z0-9 ]{4}|\x1a\x45\xdf\xa3.{0,40}\x42\x82", re.DOTALL)
_PICTURE = re.compile(rb"\xff\xd8\xff(\xe0..JF|\xe1..Exif|\xdb\0[\x43\x84])|\x89PNG\r\n", re.DOTALL)
#: The whole of a text with which a tool signs its work.
_SIGNATURE = re.compile(
    r"Lav[cf][\d.]+( [\w-]+)?|CS=ITU601|XviD\d+|DivX\w+|Created with GIMP|Kakadu-v[\d.]+"
    r"|Created by OpenJPEG version [\d.]+|CREATOR: gd-jpeg [\w .()]+, [\w =]+"
    r"|IsoMedia File Produced with GPAC \S+|\{\"shape\": [\d, \[\]]+\}|ImageJ=\S*(\n\w+=[\w.+-]*)*"
)
_NOT_PADDING = re.compile(rb"[^\0\xff\r\n ]")
#: Enough of a block to hold any signature.
_LONGEST_SIGNATURE = 256


class FoundLeak(NamedTuple):
    kind: str
    detail: str


@dataclass
class Contents:
    leaks: list[FoundLeak] = field(default_factory=list)
    #: Comments, titles and names, each with the name of its field.
    texts: set[tuple[str, str]] = field(default_factory=set)

    def add(self, kind: str, detail: str) -> None:
        """Report a leak, unless one of its kind is there already."""
        if not self.has(kind):
            self.leaks.append(FoundLeak(kind, detail))

    def has(self, kind: str) -> bool:
        return any(leak.kind == kind for leak in self.leaks)

    def add_text(self, name: str, value: object) -> None:
        if text := free_text(value):
            self.texts.add((name[:40], text))

    def add_xmp(self, packet: bytes | str) -> None:
        if not is_bare_projection(packet.encode() if isinstance(packet, str) else packet):
            self.add("xmp", "XMP metadata, which can hold names, places and a thumbnail")

    def add_crop(self, stored: tuple[int, int], shown: tuple[int, int], *blocks: int) -> None:
        """Report a crop, unless it only trims a picture that was padded to whole blocks.

        `blocks` are the codec's largest block across and down.
        """
        for whole, part, largest in zip(stored, shown, blocks, strict=True):
            block = min(largest, whole & -whole)  # The largest power of two that divides it.
            if whole - part >= max(block, 1):
                size = f"{stored[0]}x{stored[1]}"
                self.add("hidden_pixels", f"a picture of {size}, of which only a part is shown")

    def add_embedded(self, data: Data, within: range, place: str) -> bool:
        """Report a video or a picture in these bytes, and say whether there was one."""
        if _VIDEO.search(data, within.start, within.stop):
            self.add("appended_video", f"a video {place}")
        elif _PICTURE.search(data, within.start, within.stop):
            self.add("second_image", f"another picture {place}")
        else:
            return False
        return True

    def add_block(self, data: Data, block: range, place: str) -> None:
        """Report bytes that are no part of the picture, by what they turn out to be."""
        if not _NOT_PADDING.search(data, block.start, block.stop):
            return
        if self.add_embedded(data, block, place):
            return
        if XMP.search(data, block.start, block.stop):
            self.add_xmp(cut(data, block))
        elif len(block) > _LONGEST_SIGNATURE or free_text(cut(data, block)):
            self.add("extra_data", f"{len(block):,} bytes of unknown data {place}")

    def add_trailer(self, data: Data, end: int) -> None:
        self.add_block(data, range(end, len(data)), "after its end")

    def add_unused(self, data: Data, within: range, used: Iterable[range]) -> None:
        """Report the bytes of `within` that lie in none of the `used` ranges."""
        start = within.start
        for part in [*sorted(used, key=lambda part: part.start), range(within.stop, within.stop)]:
            gap = range(start, min(part.start, within.stop))
            self.add_block(data, gap, "that nothing in the file refers to")
            start = max(start, part.stop)


def free_text(value: object) -> str:
    """The value as text; empty if it is only a tool's signature."""
    text = (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip("\0 \n")
    return "" if _SIGNATURE.fullmatch(text) else text


def cut(data: Data, part: range) -> bytes:
    return data[part.start : part.stop]


def big(data: Data, start: int, length: int) -> int:
    """The big-endian number in these bytes."""
    return int.from_bytes(data[start : start + length])


def little(data: Data, start: int, length: int) -> int:
    """The little-endian number in these bytes."""
    return int.from_bytes(data[start : start + length], "little")


@contextmanager
def mapped(path: Path) -> Iterator[mmap]:
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        yield data
