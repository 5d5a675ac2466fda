"""Writes video into a new container, which inherits nothing but what it is handed."""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
import PIL.Image
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, to_rgb
from veilmeter.media.container import open_container
from veilmeter.media.encoding import CONTAINERS, LARGE_FRAME, Encoding, choose_encoding
from veilmeter.media.planes import Layout, convert
from veilmeter.media.projection import Projection
from veilmeter.media.sound import Sound
from veilmeter.media.timing import Timing

#: Each holds frames of its own, and one decoder cannot feed more.
_MAX_THREADS = 8


@dataclass(frozen=True)
class PictureTrack:
    """Frames of one size. Those that are not in the encoding's format are converted."""

    frames: Iterable[av.VideoFrame]
    encoding: Encoding
    timing: Timing
    pixel_shape: Fraction | None = None
    projection: Projection | None = None


def write_h264(path: Path, frames: Iterable[Image], fps: float, *, crf: int = 18) -> None:
    """Write RGB or grey frames of one size as an MP4 that browsers play: 4:2:0, tagged BT.709.

    An odd width or height grows by one pixel, a copy of its neighbour.
    """

    def even(image: Image) -> av.VideoFrame:
        padding = (0, len(image) % 2), (0, image.shape[1] % 2), (0, 0)
        return av.VideoFrame.from_ndarray(np.pad(to_rgb(image), padding, "edge"), "rgb24")

    rest = map(even, frames)
    if (first := next(rest, None)) is None:
        raise InputError("there are no frames to write.", path)
    size = first.width, first.height
    encoding = choose_encoding(path, Layout.of(first), size, crf=max(crf, 1))
    write_video(path, [PictureTrack(chain([first], rest), encoding, Timing.steady(fps))])


def write_video(
    path: Path, tracks: Sequence[PictureTrack], *, sound: Sound | None = None, threads: int = 1
) -> None:
    kind = CONTAINERS[path.suffix.lower()]
    options = {"fflags": "+bitexact"}  # No random identifiers: the same input gives the same file.
    if kind in ("mp4", "mov"):
        timescale = tracks[0].timing.time_base.denominator
        options |= {"movflags": "+faststart", "movie_timescale": str(timescale)}
        if any(track.projection for track in tracks):
            options["strict"] = "unofficial"  # To FFmpeg, the boxes that 360 players read are so.
    with ExitStack() as stack:
        output = stack.enter_context(
            av.open(str(path.absolute()), "w", kind, container_options=options)
        )
        packets = [_add_pictures(output, track, threads) for track in tracks]
        if sound and sound.tracks:
            packets.insert(0, sound.add_to(output, stack.enter_context(open_container(sound.path))))
        for packet in heapq.merge(*packets, key=_seconds):
            output.mux_one(packet)


def _add_pictures(
    output: OutputContainer, track: PictureTrack, threads: int
) -> Iterator["av.Packet[Any]"]:
    """Add the track at once, and give its packets."""
    rest = iter(track.frames)
    first = next(rest)
    most = _MAX_THREADS // 2 if first.width * first.height > LARGE_FRAME else _MAX_THREADS
    stream = _add_stream(output, track, min(threads, most))
    codec = stream.codec_context
    codec.width, codec.height = first.width, first.height
    if first.format.name == track.encoding.pixel_format:
        codec.chroma_sample_location = first.chroma_location
    if track.pixel_shape:
        codec.sample_aspect_ratio = track.pixel_shape
    return _encode(stream, chain([first], rest), track.encoding, track.timing)


def _add_stream(output: OutputContainer, track: PictureTrack, threads: int) -> av.VideoStream:
    encoding, timing, options = track.encoding, track.timing, dict(track.encoding.options)
    if encoding.codec == "libx265":  # It has its own threads, and its own log.
        quiet = f"log-level=none:info=0:pools={threads}:frame-threads=1:"
        options["x265-params"] = (quiet + options["x265-params"]).rstrip(":")
    on_sphere = track.projection and track.projection.add_stream(output, encoding.codec)
    stream = on_sphere or output.add_stream(encoding.codec, timing.rate)
    assert isinstance(stream, av.VideoStream)
    codec = stream.codec_context
    codec.options, codec.framerate = dict(options), timing.rate
    codec.pix_fmt = encoding.pixel_format
    encoding.tags.put(codec)
    codec.time_base = stream.time_base = timing.time_base
    codec.thread_count, codec.thread_type = threads, "AUTO"
    if encoding.codec == "libx265" and output.format.name in ("mp4", "mov"):
        codec.codec_tag = "hvc1"  # Apple's players take no other.
    return stream


def _encode(
    stream: av.VideoStream, frames: Iterable[av.VideoFrame], encoding: Encoding, timing: Timing
) -> Iterator["av.Packet[Any]"]:
    reformatter = VideoReformatter()
    durations: dict[int | None, int] = {}

    def timed(packets: Iterable["av.Packet[Any]"]) -> Iterator["av.Packet[Any]"]:
        for packet in packets:
            packet.duration = durations.pop(packet.pts, packet.duration)
            if packet.pts == timing.stamps[0] and encoding.codec.startswith("libx264"):
                # x264 lists its settings. Without this one, `--jobs` changes no file's hash.
                packet.update(re.sub(rb" threads=\d ", b" threads=0 ", bytes(packet), count=1))
            yield packet

    for frame, (stamp, duration) in zip(frames, timing.spans(), strict=False):
        if encoding.pixel_format == "pal8":
            frame = _with_palette(frame, reformatter)
        elif frame.format.name != encoding.pixel_format:
            frame = convert(frame, encoding.pixel_format, encoding.tags, reformatter)
        frame.pts, frame.time_base, durations[stamp] = stamp, timing.time_base, duration
        yield from timed(stream.encode(frame))
    yield from timed(stream.encode(None))


def _with_palette(frame: av.VideoFrame, reformatter: VideoReformatter) -> av.VideoFrame:
    pixels = reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
    indexed = PIL.Image.fromarray(pixels).quantize(256)
    colours = np.reshape(indexed.getpalette() or [], (-1, 3))
    palette = np.full((256, 4), 255, np.uint8)
    palette[: len(colours), 1:] = colours
    return av.VideoFrame.from_ndarray((np.asarray(indexed), palette), "pal8")


def _seconds(packet: "av.Packet[Any]") -> float:
    return (packet.dts or 0) * float(packet.time_base)
