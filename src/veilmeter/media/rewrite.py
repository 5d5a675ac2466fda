"""Writes footage again as a video, with a chance to paint on each frame on its way."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from veilmeter.errors import InputError
from veilmeter.media.canvas import Canvas, FrameCanvas
from veilmeter.media.container import main_stream, open_container
from veilmeter.media.encoding import choose_encoding, hdr_metadata
from veilmeter.media.index import survey
from veilmeter.media.orientation import Orientation
from veilmeter.media.planes import Layout, plane_steps, planes_of
from veilmeter.media.source import Source
from veilmeter.media.timing import DEFAULT_FPS, Timing
from veilmeter.media.video import VideoSource
from veilmeter.media.writer import Sound, write_video

_PACKED = {1: ("gray", "gray16le"), 3: ("rgb24", "rgb48le"), 4: ("rgba", "rgba64le")}


@dataclass(frozen=True)
class _Original:
    """What is carried over from the source besides its pixels."""

    timing: Timing
    orientation: Orientation = Orientation()  # noqa: RUF009 (a tuple)
    pixel_shape: Fraction | None = None
    sound: Sound | None = None
    #: The codec's name, if it lost nothing.
    lossless: str | None = None


def rewrite_video(
    source: Source,
    path: Path,
    paint: Callable[[int, Canvas], None],
    *,
    name: Path,
    crf: int | None = None,
    keep_audio: bool = False,
    threads: int = 1,
) -> list[str]:
    """Write every frame upright to `path`, which messages call `name`. Returns notes."""
    if (source.sizes != source.sizes[0]).any():
        raise InputError("mixes sizes, which one video cannot. Write a folder.", source.path)
    _return_freed_memory()
    rest = _stored_frames(source)
    first = next(rest)
    original, layout = _original(source, first), Layout.of(first)
    width, height = source.sizes[0].tolist()
    if not _turns_whole(layout, original.orientation, first):
        layout = _with_full_chroma(layout)
    encoding = choose_encoding(
        name,
        layout,
        (width, height),
        crf=crf,
        lossless_input=original.lossless,
        hdr=hdr_metadata(first),
    )
    if "444" in encoding.pixel_format:
        layout = _with_full_chroma(layout)

    def painted() -> Iterator[av.VideoFrame]:
        for_frames, for_boxes, stored = VideoReformatter(), VideoReformatter(), Layout.of(first)
        for number, frame in enumerate(chain([first], rest)):
            planar = frame if stored.is_that_of(frame) else stored.converted(frame, for_frames)
            # Always a new frame: captions and other side data must not reach the encoder.
            fresh = layout.frame(_upright_planes(planar, stored, layout, original.orientation))
            if not any(original.orientation):
                fresh.chroma_location = frame.chroma_location
            paint(number, FrameCanvas(fresh, layout, for_boxes))
            yield fresh

    try:
        write_video(
            path,
            painted(),
            encoding,
            original.timing,
            pixel_shape=original.pixel_shape,
            sound=original.sound if keep_audio else None,
            threads=threads,
        )
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        mend = "Write a .mkv file" + (", or leave out --keep-audio." if keep_audio else ".")
        raise InputError(f"cannot be encoded ({error.strerror}). {mend}", name) from error
    if (written := len(survey(path).index.packets)) != len(source):
        raise InputError(
            f"would keep only {written} of {len(source)} frames. Write a .mp4 file.", name
        )
    notes = {
        "The sound was dropped, because voices identify people; --keep-audio copies it.": (
            original.sound and not keep_audio
        ),
        "The sound was copied as it is: voices and spoken names still identify people.": (
            original.sound and keep_audio
        ),
        f"The images state no rate, so the video has {DEFAULT_FPS} frames a second.": (
            source.times is None
        ),
        "Interlaced frames were written as progressive ones.": first.interlaced_frame,
        "Transparency was dropped; .mkv with --crf 0 keeps it.": (
            layout.has_alpha and encoding.codec not in ("ffv1", "gif")
        ),
    }
    return [note for note, holds in notes.items() if holds]


def _return_freed_memory() -> None:
    """glibc keeps what other threads have freed, as in finding faces: half a gigabyte at 4K."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _stored_frames(source: Source) -> Iterator[av.VideoFrame]:
    if isinstance(source, VideoSource):
        yield from source.read_decoded(range(len(source)))
        return
    for pixels in source.read_stored(range(len(source))):
        if pixels.shape[2:] == (2,):
            pixels = pixels[..., [0, 0, 0, 1]]
        name = _PACKED[np.atleast_3d(pixels).shape[2]][pixels.itemsize - 1]
        yield av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), name)


def _original(source: Source, first: av.VideoFrame) -> _Original:
    if not isinstance(source, VideoSource):
        return _Original(Timing.steady(source.fps or DEFAULT_FPS), lossless="images")
    timing = source.timing
    with open_container(source.file) as container:
        stream = main_stream(container, source.file)
        ratio = stream.sample_aspect_ratio
        shape = Fraction(ratio.numerator, ratio.denominator) if ratio else None
        start = int(timing.stamps[0]) * timing.time_base
        # A broadcast clock starts anywhere, and players count from its first reading.
        if container.format.name in ("mpegts", "mpeg"):
            shift = min(start, Fraction(container.start_time or 0, av.time_base))
        else:
            shift = min(start, Fraction(0))
        return _Original(
            replace(timing, stamps=timing.stamps - round(shift / timing.time_base)),
            source.orientation,
            1 / shape if shape and source.orientation.transpose else shape,
            Sound(source.file, shift) if container.streams.audio else None,
            _lossless_codec(stream.codec_context.codec, first),
        )


def _lossless_codec(codec: av.Codec, first: av.VideoFrame) -> str | None:
    x264_settings = first.side_data.get("SEI_UNREGISTERED")
    marked = x264_settings is not None and b" qp=0" in bytes(x264_settings)
    return codec.canonical_name if marked or (codec.lossless and not codec.lossy) else None


def _turns_whole(layout: Layout, orientation: Orientation, frame: av.VideoFrame) -> bool:
    """Whether each colour sample still belongs to the same pixels once the frame is upright."""
    across, down = layout.chroma_step
    ragged = frame.width % across or frame.height % down
    return not any(orientation) or not (ragged or (orientation.transpose and across != down))


def _with_full_chroma(layout: Layout) -> Layout:
    return replace(layout, family=layout.family[:-4] + "444p") if layout.is_yuv else layout


def _upright_planes(
    frame: av.VideoFrame, stored: Layout, layout: Layout, orientation: Orientation
) -> list[NDArray[Any]]:
    planes = planes_of(frame)
    if stored.family != layout.family:
        # Repeated and not interpolated, which would carry a face's colours out of its box.
        planes = [
            plane.repeat(down, 0).repeat(across, 1)[: frame.height, : frame.width]
            for plane, (across, down) in zip(planes, plane_steps(stored, len(planes)), strict=True)
        ]
    return [orientation.upright(plane) for plane in planes] if any(orientation) else planes
