"""Writes video into a new container, which inherits nothing but what it is handed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
import PIL.Image
from av.container import InputContainer, OutputContainer
from av.video.reformatter import VideoReformatter

from veilmeter.errors import InputError
from veilmeter.images import Image, to_rgb
from veilmeter.media.container import open_container
from veilmeter.media.encoding import CONTAINERS, LARGE_FRAME, Encoding, choose_encoding
from veilmeter.media.planes import Layout, convert
from veilmeter.media.timing import Timing

#: Each holds frames of its own, and one decoder cannot feed more.
_MAX_THREADS = 8
_SOUND_IN_MPEGTS = ("aac", "aac_latm", "ac3", "eac3", "mp2", "mp3", "dts", "truehd", "opus")


@dataclass(frozen=True)
class Sound:
    """The file whose sound tracks are copied, and the seconds by which they move earlier."""

    path: Path
    shift: Fraction = Fraction(0)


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
    write_video(path, chain([first], rest), encoding, Timing.steady(fps))


def write_video(
    path: Path,
    frames: Iterable[av.VideoFrame],
    encoding: Encoding,
    timing: Timing,
    *,
    pixel_shape: Fraction | None = None,
    sound: Sound | None = None,
    threads: int = 1,
) -> None:
    """Encode frames of one size. Those that are not in the encoding's format are converted."""
    kind = CONTAINERS[path.suffix.lower()]
    options = {"fflags": "+bitexact"}  # No random identifiers: the same input gives the same file.
    if kind in ("mp4", "mov"):
        options |= {"movflags": "+faststart", "movie_timescale": str(timing.time_base.denominator)}
    rest = iter(frames)
    first = next(rest)
    with ExitStack() as stack:
        output = stack.enter_context(av.open(str(path.absolute()), "w", kind, options))
        most = _MAX_THREADS // 2 if first.width * first.height > LARGE_FRAME else _MAX_THREADS
        stream = _add_video(output, encoding, timing, min(threads, most))
        codec = stream.codec_context
        codec.width, codec.height = first.width, first.height
        if first.format.name == encoding.pixel_format:
            codec.chroma_sample_location = first.chroma_location
        if pixel_shape:
            codec.sample_aspect_ratio = pixel_shape
        heard: Iterator[av.Packet[Any]] = iter(())
        if sound:
            heard = _add_sound(output, stack.enter_context(open_container(sound.path)), sound)
        waiting = next(heard, None)
        for packet in _encode(stream, chain([first], rest), encoding, timing):
            while waiting and _seconds(waiting) <= _seconds(packet):
                output.mux_one(waiting)
                waiting = next(heard, None)
            output.mux_one(packet)
        for packet in chain([waiting] if waiting else [], heard):
            output.mux_one(packet)


def _add_video(
    output: OutputContainer, encoding: Encoding, timing: Timing, threads: int
) -> av.VideoStream:
    options = dict(encoding.options)
    if encoding.codec == "libx265":  # It has its own threads, and its own log.
        quiet = f"log-level=none:info=0:pools={threads}:frame-threads=1:"
        options["x265-params"] = (quiet + options["x265-params"]).rstrip(":")
    stream = output.add_stream(encoding.codec, timing.rate, options)
    assert isinstance(stream, av.VideoStream)
    codec = stream.codec_context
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


def _add_sound(
    output: OutputContainer, original: InputContainer, sound: Sound
) -> Iterator["av.Packet[Any]"]:
    def refusal(cause: str) -> InputError:
        return InputError(f"{cause}. Write a .mkv file, or leave out --keep-audio.", sound.path)

    kind, tracks = output.format.name, original.streams.audio
    try:
        copies = {track.index: output.add_stream_from_template(track) for track in tracks}
    except ValueError as error:
        raise refusal(f"its sound cannot be copied into {kind}") from error
    # FFmpeg takes both of these without a word: the first unplayable, the second out of step.
    for track in tracks:
        if kind == "mpegts" and track.codec_context.codec.canonical_name not in _SOUND_IN_MPEGTS:
            raise refusal(f"its sound cannot be copied into {kind}")
        if kind == "avi" and (track.start_time or 0) * float(track.time_base) - sound.shift > 0.05:
            raise refusal("its sound starts late, which AVI cannot hold")

    def moved() -> Iterator["av.Packet[Any]"]:
        for packet in _audible(original.demux(original.streams.audio)):
            ticks = round(sound.shift * packet.time_base.denominator / packet.time_base.numerator)
            packet.pts, packet.dts = (
                None if time is None else time - ticks for time in (packet.pts, packet.dts)
            )
            packet.stream = copies[packet.stream_index]
            yield packet

    return moved()


def _audible(packets: Iterable["av.Packet[Any]"]) -> Iterator["av.Packet[Any]"]:
    """Without what an edit list has cut, but for the one packet that starts a track's decoder."""
    lead_ins: dict[int, av.Packet[Any]] = {}
    started: set[int] = set()
    for packet in (packet for packet in packets if packet.size):
        track = packet.stream_index
        if packet.is_discard:
            lead_ins[track] = packet
            continue
        if track in lead_ins and track not in started:
            yield lead_ins[track]
        started.add(track)
        yield packet


def _seconds(packet: "av.Packet[Any]") -> float:
    return (packet.dts or 0) * float(packet.time_base)
