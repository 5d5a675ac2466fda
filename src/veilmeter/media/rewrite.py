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

from veilmeter.core.errors import InputError
from veilmeter.core.images import Size
from veilmeter.media.camera import Camera
from veilmeter.media.canvas import Canvas, FrameCanvas
from veilmeter.media.container import open_container, picture_streams
from veilmeter.media.encoding import CONTAINERS, choose_encoding
from veilmeter.media.index import survey
from veilmeter.media.orientation import Orientation
from veilmeter.media.planes import Layout, full_chroma_planes, planes_of
from veilmeter.media.projection import Projection
from veilmeter.media.sound import Sound
from veilmeter.media.source import Source
from veilmeter.media.timing import DEFAULT_FPS, Timing
from veilmeter.media.video import VideoSource
from veilmeter.media.writer import PictureTrack, write_video

_PACKED = {1: ("gray", "gray16le"), 3: ("rgb24", "rgb48le"), 4: ("rgba", "rgba64le")}


@dataclass(frozen=True)
class _Original:
    """A picture track's frames, and what is carried over besides its pixels."""

    numbers: range
    frames: Iterator[av.VideoFrame]
    #: That of its first frame.
    layout: Layout
    size: Size
    timing: Timing
    #: The codec's name, if it lost nothing.
    lossless: str | None
    orientation: Orientation = Orientation()  # noqa: RUF009 (a tuple)
    pixel_shape: Fraction | None = None
    projection: Projection | None = None
    hdr: tuple[str | None, str | None] = (None, None)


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
    kind = CONTAINERS[path.suffix.lower()]
    if kind == "gif" and len(source.cameras) > 1:
        raise InputError("cannot hold several picture tracks. Write a .mp4 file.", name)
    _return_freed_memory()
    originals, sound = _of_video(source) if isinstance(source, VideoSource) else _of_images(source)
    tracks = [_painted(original, paint, name, crf) for original in originals]
    copied, left_out = sound.held_by(kind) if sound and keep_audio else (None, [])
    try:
        write_video(path, tracks, sound=copied, threads=threads)
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        mend = "Write a .mkv file" + (", or leave out --keep-audio." if keep_audio else ".")
        raise InputError(f"cannot be encoded ({error.strerror}). {mend}", name) from error
    _check_whole(path, source, name)
    projections = [track.projection for track in tracks if track.projection]
    notes = {
        "The sound was dropped, because voices identify people; --keep-audio copies it.": (
            sound and not keep_audio
        ),
        "The sound was copied as it is: voices and spoken names still identify people.": (
            copied and copied.tracks
        ),
        f"The images state no rate, so the video has {DEFAULT_FPS} frames a second.": (
            source.times is None
        ),
        "Interlaced frames were written as progressive ones.": source.interlaced,
        "The picture's size changes midway. Every frame was brought to the first one's size, "
        "and boxes count in its pixels.": (
            isinstance(source, VideoSource) and any(each.changes_size for each in source.tracks)
        ),
        "Transparency was dropped; .mkv with --crf 0 keeps it.": any(
            original.layout.has_alpha and track.encoding.codec not in ("ffv1", "gif")
            for original, track in zip(originals, tracks, strict=True)
        ),
        "The 360 projection was dropped, since this output cannot state it.": (
            projections and not _has_projection(path)
        ),
        "A .mov file cannot state all of this 360 projection; .mp4 and .mkv can.": (
            kind == "mov" and not all(projection.fits_mov for projection in projections)
        ),
    }
    return [note for note, holds in notes.items() if holds] + left_out


def _painted(
    original: _Original, paint: Callable[[int, Canvas], None], name: Path, crf: int | None
) -> PictureTrack:
    stored, turn = original.layout, original.orientation
    layout = stored if _turns_whole(stored, turn, original.size) else stored.with_full_chroma()
    encoding = choose_encoding(
        name, layout, original.size, crf=crf, lossless_input=original.lossless, hdr=original.hdr
    )
    if "444" in encoding.pixel_format:
        layout = layout.with_full_chroma()

    def frames() -> Iterator[av.VideoFrame]:
        for_frames, for_boxes = VideoReformatter(), VideoReformatter()
        for number, frame in zip(original.numbers, original.frames, strict=True):
            planar = stored.converted(frame, for_frames)
            planes = planes_of(planar) if layout == stored else full_chroma_planes(planar, stored)
            # Always a new frame: captions and other side data must not reach the encoder.
            fresh = layout.frame([turn.upright(plane) for plane in planes] if any(turn) else planes)
            if not any(turn):
                fresh.chroma_location = frame.chroma_location
            paint(number, FrameCanvas(fresh, layout, for_boxes))
            yield fresh

    return PictureTrack(
        frames(), encoding, original.timing, original.pixel_shape, original.projection
    )


def _check_whole(path: Path, source: Source, name: Path) -> None:
    with open_container(path) as container:
        surveys = [survey(path, stream.index) for stream in picture_streams(container, path)]
    written = sum(len(found.index.packets) for found in surveys)
    if written != len(source) or any(found.lost_tail for found in surveys):
        raise InputError(
            f"would keep only {written} of {len(source)} frames. Write a .mp4 file.", name
        )


def _has_projection(path: Path) -> bool:
    with open_container(path) as container:
        return any(map(Projection.of, picture_streams(container, path)))


def _return_freed_memory() -> None:
    """Have glibc give back what other threads freed: half a gigabyte after a search at 4K."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _of_images(source: Source) -> tuple[list[_Original], None]:
    if (source.sizes != source.sizes[0]).any():
        raise InputError("mixes sizes, which one video cannot. Write a folder.", source.path)
    numbers = range(len(source))
    rest = map(_as_frame, source.read_stored(numbers))
    first = next(rest)
    frames, size = chain([first], rest), (first.width, first.height)
    timing = Timing.steady(source.fps or DEFAULT_FPS)
    return [_Original(numbers, frames, Layout.of(first), size, timing, "images")], None


def _as_frame(pixels: NDArray[Any]) -> av.VideoFrame:
    if pixels.shape[2:] == (2,):
        pixels = pixels[..., [0, 0, 0, 1]]
    name = _PACKED[np.atleast_3d(pixels).shape[2]][pixels.itemsize - 1]
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), name)


def _of_video(source: VideoSource) -> tuple[list[_Original], Sound | None]:
    start = min(int(c.timing.stamps[0]) * c.timing.time_base for c in source.tracks)
    with open_container(source.file) as container:
        heard = tuple(track.index for track in container.streams.audio)
        # A broadcast clock starts anywhere, and players count from its first reading.
        if container.format.name in ("mpegts", "mpeg"):
            shift = min(start, Fraction(container.start_time or 0, av.time_base))
        else:
            shift = min(start, Fraction(0))

    def original(camera: Camera, numbers: range) -> _Original:
        timing = camera.timing
        return _Original(
            numbers,
            (frame for frame, _ in source.read_decoded(numbers)),
            camera.layout,
            camera.size,
            replace(timing, stamps=timing.stamps - round(shift / timing.time_base)),
            camera.lossless,
            camera.orientation,
            camera.pixel_shape,
            camera.projection,
            camera.hdr,
        )

    originals = list(map(original, source.tracks, source.cameras))
    return originals, Sound(source.file, heard, shift) if heard else None


def _turns_whole(layout: Layout, orientation: Orientation, upright_size: Size) -> bool:
    """Whether each colour sample still belongs to the same pixels once the frame is upright."""
    (across, down), (width, height) = layout.chroma_step, orientation.size(*upright_size)
    ragged = width % across or height % down
    return not any(orientation) or not (ragged or (orientation.transpose and across != down))
