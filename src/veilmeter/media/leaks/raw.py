"""Finds bytes after the end of a video that has no container.

Its last picture does not say where it ends, so appended bytes look like more of it. But a decoder
needs every byte of a picture: if the file's last bytes can be changed to no effect, they are extra.
"""

from pathlib import Path
from zlib import crc32

import av

from veilmeter.media.container import main_stream, open_container

#: More than the bits that close a picture, which a decoder need not read.
_CHANGED_BYTES = 8
_CHANGE = 0x55


def ends_in_unread_bytes(path: Path, last_keyframe: int, last_packet: int) -> bool:
    """Whether the last bytes make no difference to the picture. Packets are counted from 0."""
    as_it_is, changed = (
        _checksum(path, range(last_keyframe, last_packet + 1), change) for change in (0, _CHANGE)
    )
    return as_it_is == changed


def _checksum(path: Path, packets: range, change: int) -> int | None:
    """Of these packets' pictures, with the last bytes changed; None if they do not decode."""
    checksum = 0
    with open_container(path) as container:
        stream = main_stream(container, path)
        codec = stream.codec_context
        codec.options = {"err_detect": "explode"}
        try:
            for number, packet in enumerate(container.demux(stream)):
                if number < packets.start:
                    continue
                content = bytearray(packet)
                if number == packets[-1]:
                    content[-_CHANGED_BYTES:] = (b ^ change for b in content[-_CHANGED_BYTES:])
                for frame in codec.decode(av.Packet(bytes(content)) if content else None):
                    if frame.is_corrupt:
                        return None
                    checksum = crc32(frame.to_ndarray(format="rgb24").tobytes(), checksum)
        except av.FFmpegError:
            return None
    return checksum
