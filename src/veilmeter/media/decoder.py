"""Decodes exactly the frame asked for, and keeps idle decoders for the ranges that follow."""

import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from pathlib import Path
from threading import RLock
from typing import Any, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from veilmeter.media.container import damaged, open_container, picture_stream

NO_TIME = -(2**62)
#: Packets with their numbers in the file.
Numbered: TypeAlias = Iterable[tuple[int, "av.Packet[Any]"]]
#: Idle decoders hold their reference frames: at most this many, and those of six 1080p pictures.
_MAX_IDLE, _MAX_IDLE_PIXELS = 16, 6 * 1920 * 1080


@dataclass(frozen=True)
class VideoIndex:
    """A frame is known by the number of its packet, which every format has, unlike a timestamp."""

    #: FFmpeg's number for the stream.
    track: int
    #: How many of its packets are decoded: all, unless the last were cut short.
    packet_count: int
    #: For each frame, the packet that holds it.
    packets: NDArray[np.int64]
    #: Frames at which decoding can start, and for each the packet to start from.
    keyframes: NDArray[np.int64]
    starts: NDArray[np.int64]
    #: Each start's pts, dts, position and size, by which it is known after a seek.
    marks: NDArray[np.int64]


def packets_from(container: InputContainer, stream: av.VideoStream, first: int) -> Numbered:
    """The packets from number `first` on, of a container that was just opened."""
    return islice(enumerate(p for p in container.demux(stream) if p.size), first, None)


def decode_numbered(
    stream: av.VideoStream, packets: Numbered, stop: int | None = None
) -> Iterator[av.VideoFrame]:
    """Decode up to packet `stop`, or to the end. Each frame's `pts` is the number of its packet."""
    for number, packet in packets:
        packet.pts = packet.dts = number
        yield from stream.codec_context.decode(packet)
        if number + 1 == stop:
            break
    yield from stream.codec_context.decode(None)


def is_damaged(frame: av.VideoFrame) -> bool:
    return frame.is_corrupt or bool(frame.decode_error_flags)


class Decoder:
    """One open video, at some frame."""

    def __init__(self, path: Path, index: VideoIndex) -> None:
        self._path, self._index = path, index
        self._open()
        self._frames: Iterator[av.VideoFrame] | None = None
        self.pixels = self._stream.codec_context.width * self._stream.codec_context.height
        #: The frame that comes next without a seek.
        self.position = 0
        #: Kept with the decoder, since setting one up costs as much as converting a frame.
        self.reformatter = VideoReformatter()

    def frame(self, number: int) -> av.VideoFrame:
        """The frame as stored. Its planes may be the decoder's references: never write to them."""
        key = int(np.searchsorted(self._index.keyframes, number, "right")) - 1
        at_hand = self._frames is not None and self._index.keyframes[key] <= self.position <= number
        if at_hand and (frame := self._advance(number)):
            return frame
        # Some keyframes only begin a gradual refresh, so a failure earns an earlier start.
        for start in sorted({key, max(key - 1, 0), 0}, reverse=True):
            self._seek(start)
            if frame := self._advance(number):
                return frame
        raise damaged(self._path, f"frame {self.position} is damaged or missing")

    def close(self) -> None:
        self._frames = None
        self._container.close()

    def _open(self) -> None:
        self._container = open_container(self._path)
        self._stream = picture_stream(self._container, self._path, self._index.track)

    def _advance(self, number: int) -> av.VideoFrame | None:
        with suppress(av.FFmpegError):
            for frame in self._frames or ():
                if is_damaged(frame) or (frame.pts or 0) != self._index.packets[self.position]:
                    break
                self.position += 1
                if self.position > number:
                    return frame
        self._frames = None
        return None

    def _seek(self, key: int) -> None:
        packets = self._jump(key) if key else None
        if packets is None:
            if key or self.position or self._stream.codec_context.is_open:
                self.close()
                self._open()
            packets = packets_from(self._container, self._stream, int(self._index.starts[key]))
        self.position = int(self._index.keyframes[key])
        first = self._index.packets[self.position]
        frames = decode_numbered(self._stream, packets, self._index.packet_count)
        # An open group of pictures begins with frames that belong before its keyframe.
        self._frames = dropwhile(lambda frame: frame.pts != first, frames) if key else frames

    def _jump(self, key: int) -> Numbered | None:
        """Seek by time. None unless that leads to the very packet, as formats seek loosely."""
        pts, dts, position, size = self._index.marks[key].tolist()
        for time in dict.fromkeys(t for t in (pts, dts) if t != NO_TIME):
            with suppress(av.FFmpegError):
                self._container.seek(time, stream=self._stream)
                packets = (p for p in self._container.demux(self._stream) if p.size)
                for packet in packets:
                    same_time = pts == NO_TIME or packet.pts == pts
                    if same_time and (packet.pos, packet.size) == (position, size):
                        return enumerate(chain([packet], packets), int(self._index.starts[key]))
                    if (packet.pos or 0) > position:
                        break
        return None


_idle: list[tuple[Hashable, Decoder]] = []
_lock = RLock()  # Re-entrant: collecting an abandoned reader hands its decoder back.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # A child would share their file offsets.


@contextmanager
def borrowed(video: Hashable, path: Path, index: VideoIndex, frame: int) -> Iterator[Decoder]:
    """The idle decoder of `video` that is nearest before `frame`, or else a new one."""
    with _lock:
        behind = [idle for idle in _idle if idle[0] == video and idle[1].position <= frame]
        nearest = max(behind, key=lambda idle: idle[1].position, default=None)
        if nearest:
            _idle.remove(nearest)
    decoder = nearest[1] if nearest else Decoder(path, index)
    try:
        yield decoder
    finally:
        if decoder.position < len(index.packets):
            _keep(video, decoder)
        else:
            decoder.close()


def _keep(video: Hashable, decoder: Decoder) -> None:
    with _lock:
        _idle.append((video, decoder))
        while len(_idle) > _MAX_IDLE or (
            len(_idle) > 2 and sum(idle.pixels for _, idle in _idle) > _MAX_IDLE_PIXELS
        ):
            _idle.pop(0)[1].close()
