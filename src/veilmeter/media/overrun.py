"""Finds a cut in the last frame of an HEVC stream, whose decoder makes up what is missing."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import av

from veilmeter.media.container import open_container, picture_stream
from veilmeter.media.decoder import Numbered, decode_numbered, packets_from

_FILLER = b"\x55" * 64
_START_CODE = b"\0\0\1"
#: Units of a lower type hold parts of a picture.
_SLICE_TYPES = 32


def reads_past_its_end(path: Path, track: int, keyframes: Sequence[int], stop: int) -> bool:
    """Whether the packet before `stop` gives another picture when more bytes follow it.

    A whole frame says where it ends. `keyframes` are the numbers of their packets.
    """
    # In an open group of pictures, a frame may need the group before its own.
    for start in reversed(keyframes[-2:]):
        if as_it_is := _last_picture(path, track, range(start, stop), b""):
            return as_it_is != _last_picture(path, track, range(start, stop), _FILLER)
    return False


def _ends_in_slice(packet: bytes) -> bool:
    """Whether picture data comes last. A message after it, such as a checksum, proves it whole."""
    return int.from_bytes(packet.rpartition(_START_CODE)[2][:1]) >> 1 < _SLICE_TYPES


def _last_picture(path: Path, track: int, packets: range, filler: bytes) -> bytes | None:
    def lengthened(numbered: Numbered) -> Numbered:
        for number, packet in numbered:
            last = number == packets[-1] and _ends_in_slice(bytes(packet))
            yield number, av.Packet(bytes(packet).rstrip(b"\0") + filler) if last else packet

    with open_container(path) as container, suppress(av.FFmpegError):
        stream = picture_stream(container, path, track)
        numbered = lengthened(packets_from(container, stream, packets.start))
        for frame in decode_numbered(stream, numbered, packets.stop):
            if frame.pts == packets[-1]:
                return frame.to_ndarray(format="rgb24", threads=1).tobytes()
    return None
