"""What was found in one file, and the checks that stills and videos share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

#: A block that is no larger cannot hold a picture, and is taken for a tool's own bookkeeping.
SMALL_BLOCK = 512
XMP = re.compile(rb"<x:xmpmeta|<\?xpacket begin|http://ns\.adobe\.com/(xap|xmp)/")
XMP_LEAK = "xmp", "XMP metadata, which can hold names, places and a thumbnail"
_VIDEO = re.compile(rb"\0\0\0.ftyp[a-zA-Z0-9 ]{4}|\x1a\x45\xdf\xa3.{0,40}\x42\x82", re.DOTALL)
_PICTURE = re.compile(rb"\xff\xd8\xff(\xe0..JF|\xe1..Exif|\xdb\0[\x43\x84])|\x89PNG\r\n", re.DOTALL)
_ENCODER = re.compile(r"Lav[cf]\d|CREATOR: gd|Created with GIMP|\{\"shape\"|ImageJ=")
_NOT_PADDING = re.compile(rb"[^\0\xff\r\n ]")
_USUAL_BOXES = (b"ftyp", b"styp", b"moov", b"mdat", b"meta", b"moof", b"mfra", b"sidx", b"ssix")


class Leak(NamedTuple):
    kind: str
    detail: str


@dataclass
class Contents:
    leaks: list[Leak] = field(default_factory=list)
    #: Comments, titles and names, by their field.
    texts: dict[str, str] = field(default_factory=dict)

    def add(self, kind: str, detail: str) -> None:
        """Each kind is reported once."""
        if all(leak.kind != kind for leak in self.leaks):
            self.leaks.append(Leak(kind, detail))

    def add_text(self, name: str, value: object) -> None:
        text = (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip("\0 \n")
        if text and not _ENCODER.match(text):
            self.texts[name] = text

    def add_embedded(self, data: mmap, start: int, end: int, place: str) -> bool:
        """Report a video or a picture in these bytes, and say whether there was one."""
        if _VIDEO.search(data, start, end):
            self.add("appended_video", f"a video {place}")
        elif _PICTURE.search(data, start, end):
            self.add("second_image", f"another picture {place}")
        else:
            return False
        return True

    def add_block(self, data: mmap, start: int, end: int, place: str) -> None:
        """Report bytes that are no part of the picture, by what they turn out to be."""
        if XMP.search(data, start, end):
            self.add(*XMP_LEAK)
        elif self.add_embedded(data, start, end, place):
            return
        elif end - start > SMALL_BLOCK and _NOT_PADDING.search(data, start, end):
            self.add("extra_data", f"{end - start:,} bytes of unknown data {place}")

    def add_trailer(self, data: mmap, end: int) -> None:
        if not self.add_embedded(data, end, len(data), "after its end") and _NOT_PADDING.search(
            data, end
        ):
            self.add("extra_data", f"{len(data) - end:,} bytes after its end")

    def add_boxes(self, data: mmap) -> dict[bytes, list[range]]:
        """Check the outer boxes of an MP4, MOV, HEIF or AVIF file, and give their bodies."""
        boxes: dict[bytes, list[range]] = {}
        end = 0
        for kind, body in iso_boxes(data, range(len(data))):
            if kind == b"ftyp" and kind in boxes:
                break
            boxes.setdefault(kind, []).append(body)
            if kind not in _USUAL_BOXES:
                self.add_block(data, body.start, body.stop, "in a box of its own")
            end = body.stop
        self.add_trailer(data, end)
        return boxes


def iso_boxes(data: mmap, within: range) -> Iterator[tuple[bytes, range]]:
    """Each box's type and body, as far as they make sense."""
    start = within.start
    while start + 8 <= within.stop:
        size, kind, header = int.from_bytes(data[start : start + 4]), data[start + 4 : start + 8], 8
        if size == 1:
            size, header = int.from_bytes(data[start + 8 : start + 16]), 16
        elif size == 0 and kind == b"mdat":
            size = within.stop - start
        if not header <= size <= within.stop - start:
            return
        yield kind, range(start + header, start + size)
        start += size


@contextmanager
def mapped(path: Path) -> Iterator[mmap]:
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        yield data
