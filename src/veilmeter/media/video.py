"""A video file as footage."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any, Self

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, to_rgb
from veilmeter.media.camera import Camera
from veilmeter.media.container import open_container, picture_streams
from veilmeter.media.index import NoFrames
from veilmeter.media.limits import check_frames
from veilmeter.media.orientation import Orientation
from veilmeter.media.planes import Layout, convert_box, planes_of
from veilmeter.media.source import Source, boxes_by_frame
from veilmeter.media.window import Window, find_window, windowed


class VideoSource(Source):
    """Frames count in the order of display, and on through each further picture track."""

    def __init__(self, path: Path, window: Window | None = None) -> None:
        self.name, self.path, self.files = path.stem, path, (path,)
        # Workers on a cluster have another working folder.
        self.file = path.absolute()
        self._may_shrink = True
        self._use(self._open_tracks(path))
        several = len(self.tracks) > 1
        if several:
            spans = " and ".join(f"{frames[0]} to {frames[-1]}" for frames in self.cameras)
            self.note(f"it has {len(self.tracks)} picture tracks, which count as frames {spans}.")
        for number, camera in enumerate(self.tracks, 1):
            for note in camera.notes:
                self.note(f"in picture track {number}, {note}" if several else note)
        deep = [
            frame
            for camera, frames in zip(self.tracks, self.cameras, strict=True)
            if _plain_format(camera.layout) not in ("rgb24", "gray")
            for frame in frames
        ]
        if deep:
            self.window = window or find_window(self._read_plain(deep))

    @property
    def cameras(self) -> tuple[range, ...]:
        return tuple(range(*ends) for ends in pairwise(self._starts))

    @property
    def orientations(self) -> Sequence[Orientation]:
        return [turn for camera in self.tracks for turn in [camera.orientation] * len(camera)]

    def stream_numbers(self) -> tuple[int, ...]:
        return tuple(camera.track for camera in self.tracks)

    def first_cameras(self, count: int) -> Self:
        """The same video without its further picture tracks."""
        other = copy(self)
        other._use(self.tracks[:count])
        return other

    def in_full(self) -> Self:
        if any(camera.lost_tail for camera in self.tracks):
            raise InputError(
                "is truncated, and its broken end may hold what cannot be checked. Copy it again, "
                "or write it anew.",
                self.path,
            )
        other = copy(self)
        other._may_shrink = False
        return other

    def read(self, frames: Iterable[int]) -> Iterator[Image]:
        for pixels in self._read_plain(frames):
            deep = pixels.dtype != np.uint8
            image = windowed(pixels, self.window) if self.window and deep else pixels
            yield to_rgb(image) if self._colour else image

    def regions(self, frames: ArrayLike, corners: ArrayLike) -> Iterator[Image]:
        if not self._converts_boxes:
            yield from super().regions(frames, corners)
            return
        numbers, groups = boxes_by_frame(frames, corners)
        for (camera, frame, reformatter), boxes in zip(self._decode(numbers), groups, strict=True):
            layout, planes = Layout.of(frame), planes_of(frame)
            for box in boxes:
                stored = camera.orientation.stored_corners(box, camera.size)
                pixels = convert_box(layout, planes, stored, "rgb24", reformatter)
                yield camera.orientation.upright(pixels)

    def read_decoded(self, frames: Iterable[int]) -> Iterator[tuple[av.VideoFrame, Orientation]]:
        """Frames in their own samples, not to be edited, each with what would turn it upright."""
        return ((frame, camera.orientation) for camera, frame, _ in self._decode(frames))

    def _open_tracks(self, path: Path) -> list[Camera]:
        with open_container(path) as container:
            main, *others = (stream.index for stream in picture_streams(container, path))
            unreadable = sum(not stream.codec_context for stream in container.streams.video)
        tracks = [Camera(path, main)]
        for track in others:
            try:
                tracks.append(Camera(path, track))
            except NoFrames:
                unreadable += 1
        if unreadable:
            self.note(
                f"picture tracks with nothing that can be decoded ({unreadable}) are left out."
            )
        return tracks

    def _use(self, tracks: Sequence[Camera]) -> None:
        #: The picture tracks, largest first.
        self.tracks = tuple(tracks)
        counts = [len(camera) for camera in tracks]
        check_frames(sum(counts), self.path)
        self._starts = [0, *accumulate(counts)]
        self.sizes = np.repeat(np.array([camera.size for camera in tracks], np.int64), counts, 0)
        self.keyframes = np.concatenate(
            [c.index.keyframes + start for c, start in zip(tracks, self._starts, strict=False)]
        )
        offsets = accumulate((camera.timing.duration for camera in tracks), initial=0.0)
        self.times = np.concatenate(
            [camera.timing.seconds + start for camera, start in zip(tracks, offsets, strict=False)]
        )
        last = counts[0] - 1
        self.fps = last / float(self.times[last]) if last else None
        self.pixel_shape = float(tracks[0].pixel_shape or 1)
        self.interlaced = any(camera.interlaced for camera in tracks)
        self.spherical = any(c.projection and c.projection.is_equirectangular for c in tracks)
        self._colour = any(camera.layout.family != "gray" for camera in tracks)
        self._converts_boxes = all(map(_converts_boxes, tracks))

    def _read_plain(self, frames: Iterable[int]) -> Iterator[NDArray[Any]]:
        for camera, frame, reformatter in self._decode(frames):
            converted = reformatter.reformat(frame, format=_plain_format(camera.layout), threads=1)
            pixels = converted.to_ndarray()
            yield camera.orientation.upright(pixels.copy() if converted is frame else pixels)

    def _decode(
        self, frames: Iterable[int]
    ) -> Iterator[tuple[Camera, av.VideoFrame, VideoReformatter]]:
        checked = map(self.check_frame, frames)
        for number, own in groupby(checked, lambda frame: bisect_right(self._starts, frame) - 1):
            camera, start = self.tracks[number], self._starts[number]
            within = (frame - start for frame in own)
            for frame, reformatter in camera.decode(within, may_shrink=self._may_shrink):
                yield camera, frame, reformatter


def _converts_boxes(camera: Camera) -> bool:
    """Whether a box can be converted alone. Not at odd sizes, where FFmpeg stretches the colour."""
    layout = camera.layout
    return (
        layout.is_yuv
        and camera.format_name.replace("yuvj", "yuv") == layout.name
        and not np.remainder(camera.stored_size, layout.chroma_step).any()
        and camera.stored_size[1] % 2 == 0
    )


def _plain_format(layout: Layout) -> str:
    """RGB, or grey at the footage's own depth."""
    return layout.name if layout.family == "gray" else "rgb24"
