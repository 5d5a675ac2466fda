"""Checks a video file against its own structure: FFmpeg takes a cut or a hole for the end."""

import os
from collections.abc import Callable
from enum import Enum, auto
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import BinaryIO

_SEGMENT, _CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
_BLOCK = 2**16


class State(Enum):
    #: Every part that the file declares is there.
    WHOLE = auto()
    #: Its format does not say.
    UNKNOWN = auto()
    #: It stops short, in a format that recorders write as they go: a power cut leaves this.
    CUT = auto()
    #: It has a hole, or stops short in a format that only a failed copy leaves so.
    BROKEN = auto()


def state_of(path: Path, format_name: str) -> State:
    check = _CHECKS.get(format_name.split(",")[0])
    if check is None:
        return State.UNKNOWN
    with path.open("rb") as file:
        return check(file, path.stat().st_size)


def written_size(path: Path) -> int:
    """A file's size less the zeros at its end: room that a recorder set aside and never filled."""
    with path.open("rb") as file:
        return _before_zeros(file, path.stat().st_size)


def _before_zeros(file: BinaryIO, end: int) -> int:
    while end:
        start = file.seek(max(end - _BLOCK, 0))
        if written := len(file.read(end - start).rstrip(b"\0")):
            return start + written
        end = start
    return 0


def _mp4(file: BinaryIO, size: int) -> State:
    position, kind, fragmented = 0, b"", False
    while position + 8 <= size:
        file.seek(position)
        header = file.read(16)
        length, kind = int.from_bytes(header[:4]), header[4:8]
        fragmented |= kind == b"moof"
        if length == 1:
            length = int.from_bytes(header[8:])
        if length < 8 or position + length > size:
            # Length 0 runs to the end. Cameras append data of their own, which is no box.
            if length and kind in (b"mdat", b"moof", b"moov"):
                return State.CUT if fragmented else State.BROKEN
            if fragmented and kind != b"mdat" and _follows(file, position + 8, b"moof"):
                return State.BROKEN
            return State.UNKNOWN if fragmented else State.WHOLE
        position += length
    return State.CUT if kind == b"moof" else State.WHOLE


def _follows(file: BinaryIO, position: int, mark: bytes) -> bool:
    with mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        return data.find(mark, position) >= 0


def _avi(file: BinaryIO, size: int) -> State:
    position = 0
    while (header := file.read(8))[:4] == b"RIFF":
        length = int.from_bytes(header[4:], "little")
        if length in (0, 2**32 - 1):  # Written to a pipe, or never closed.
            return State.UNKNOWN
        if position + 8 + length > size:
            return State.CUT
        position = file.seek(position + 8 + length + length % 2)
    return State.WHOLE


def _matroska(file: BinaryIO, size: int) -> State:
    position, end, declared = 0, size, 0
    while position < end:
        file.seek(position)
        header = file.read(12).ljust(12, b"\0")
        name_bytes = 9 - header[0].bit_length()
        length_bytes = 9 - header[name_bytes].bit_length()
        if name_bytes > 4 or length_bytes > 8:
            return State.CUT if _before_zeros(file, size) <= position + 4 else State.BROKEN
        unknown = 2 ** (7 * length_bytes) - 1  # Live recorders do not know lengths in advance.
        length = int.from_bytes(header[name_bytes : name_bytes + length_bytes]) & unknown
        position += name_bytes + length_bytes
        if length == unknown:
            continue
        if header[:4] == _SEGMENT:
            declared = position + length
            end = min(declared, size)
        elif header[:4] == _CLUSTER:
            declared = max(declared, position + length)
        elif position + length > end:
            hole = end == declared or _follows(file, position, _CLUSTER)
            return State.BROKEN if hole else State.CUT
        else:
            position += length
    return State.CUT if max(declared, position) > size else State.WHOLE


def _gif(file: BinaryIO, size: int) -> State:
    def skip_palette(flags: bytes) -> None:
        if int.from_bytes(flags) & 0x80:
            file.seek(6 << (flags[0] & 7), os.SEEK_CUR)

    skip_palette(file.read(13)[10:11])
    while (kind := file.read(1)) in (b"!", b","):
        if kind == b",":
            skip_palette(file.read(9)[8:])
        file.read(1)
        while length := int.from_bytes(file.read(1)):
            file.seek(length, os.SEEK_CUR)
    return State.WHOLE if kind == b";" else State.BROKEN


def _transport_stream(file: BinaryIO, size: int) -> State:
    """Check that it ends in a whole packet, since it declares no length."""
    file.seek(max(size - 408, 0))
    tail = file.read().rjust(408, b"\0")
    last_two = [(188, 376), (188, 380), (204, 408)]  # Plain, Blu-ray, and with error correction.
    return State.UNKNOWN if any(tail[-a] == tail[-b] == 0x47 for a, b in last_two) else State.CUT


def _program_stream(file: BinaryIO, size: int) -> State:
    """Check that it ends in a whole packet, since it declares no length."""
    position = 0
    while (header := file.read(14).ljust(14, b"\0"))[:3] == b"\0\0\1" and header[3] > 0xB9:
        if header[3] == 0xBA:  # The head of a pack, in MPEG-2 or in MPEG-1.
            position += 14 + (header[13] & 7) if header[4] & 0x40 else 12
        else:
            position += 6 + int.from_bytes(header[4:6])
        file.seek(position)
    return State.CUT if position > size else State.UNKNOWN


def _asf(file: BinaryIO, size: int) -> State:
    position = 0
    for _ in ("header", "data"):
        position = file.seek(min(position + int.from_bytes(file.read(24)[16:], "little"), size + 1))
    return State.BROKEN if position > size else State.UNKNOWN


def _ogg(file: BinaryIO, size: int) -> State:
    position = 0
    while len(header := file.read(27)) == 27 and header[:4] == b"OggS":
        position = file.seek(position + 27 + header[26] + sum(file.read(header[26])))
    return State.BROKEN if position > size else State.UNKNOWN


_CHECKS: dict[str, Callable[[BinaryIO, int], State]] = {
    "mov": _mp4,
    "avi": _avi,
    "matroska": _matroska,
    "gif": _gif,
    "asf": _asf,
    "ogg": _ogg,
    "mpeg": _program_stream,
    "mpegts": _transport_stream,
}
