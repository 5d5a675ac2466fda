"""Finds a cut in the last frame of an HEVC stream, whose decoder makes up what is missing."""

from contextlib import suppress
from pathlib import Path

import av

from veilmeter.media.container import open_container, picture_stream
from veilmeter.media.decoder import Numbered, decode_numbered, packets_from

_FILLERS = b"\x55" * 64, b"\xaa" * 64


def reads_past_its_end(path: Path, track: int, packets: range) -> bool:
    """Whether the last of these packets gives another picture when other bytes follow it.

    A whole frame says where it ends. The first packet must be a keyframe.
    """
    one, other = (_last_picture(path, track, packets, filler) for filler in _FILLERS)
    return one != other


def _last_picture(path: Path, track: int, packets: range, filler: bytes) -> bytes | None:
    def lengthened(numbered: Numbered) -> Numbered:
        for number, packet in numbered:
            last = number == packets[-1]
            yield number, av.Packet(bytes(packet).rstrip(b"\0") + filler) if last else packet

    with open_container(path) as container, suppress(av.FFmpegError):
        stream = picture_stream(container, path, track)
        numbered = lengthened(packets_from(container, stream, packets.start))
        for frame in decode_numbered(stream, numbered, packets.stop):
            if frame.pts == packets[-1]:
                return frame.to_ndarray(format="rgb24", threads=1).tobytes()
    return None
