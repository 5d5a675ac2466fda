"""A decoded video frame as a `Picture`, without converting the whole of it."""

from collections.abc import Iterator

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from veilmeter.images import Image, Size
from veilmeter.jobs.audit.picture import Corners, Levels, Picture, Pixels, scaled
from veilmeter.media import Source
from veilmeter.media.orientation import Orientation
from veilmeter.media.planes import Layout, convert_box, plane_steps, planes_of, samples
from veilmeter.media.video import VideoSource

#: BT.601 for all footage: a verdict rests on structure, which another matrix hardly changes.
_TO_RGB = np.array([[1, 0, 1.402], [1, -0.344, -0.714], [1, 1.772, 0]], np.float32)


def video_pictures(source: Source, frames: list[int]) -> Iterator[Picture]:
    assert isinstance(source, VideoSource)
    reformatter = VideoReformatter()
    for frame in source.read_decoded(frames):
        layout = Layout.of(frame)
        if not layout.is_that_of(frame):
            frame = layout.converted(frame, reformatter)
        if layout.is_yuv:
            yield Planes(frame, layout, source.orientation, reformatter)
            continue
        planes = planes_of(frame)
        if layout.family == "gray":
            pixels = planes[0]
        else:
            pixels = np.dstack([planes[2], planes[0], planes[1], *planes[3:]])
            pixels = pixels << (16 - layout.bits) if layout.bits > 8 else pixels
        yield Pixels(source.orientation.upright(pixels), source.window)


class Planes(Picture):
    def __init__(
        self, frame: av.VideoFrame, layout: Layout, turn: Orientation, reformatter: VideoReformatter
    ) -> None:
        self._planes, self._layout, self._turn = planes_of(frame), layout, turn
        self._reformatter = reformatter
        self.size = turn.size(frame.width, frame.height)
        unit = 2.0 ** (8 - layout.bits)
        full = layout.tags.color_range == ColorRange.JPEG
        luma, chroma = (1, 1) if full else (255 / 219, 255 / 224)
        #: Each plane's gain and offset, to levels with black and grey at 0.
        self._ranges = [
            (unit * luma, 0 if full else -16 * luma),
            *[(unit * chroma, -128 * chroma)] * 2,
            (unit, 0),
        ]

    def luma(self, corners: Corners, size: Size) -> Levels:
        return self._plane(0, (1, 1), corners, size)

    def samples(self, corners: Corners, size: Size) -> Levels:
        steps = plane_steps(self._layout, len(self._planes))
        planes = [self._plane(index, step, corners, size) for index, step in enumerate(steps)]
        rgb = np.asarray(cv2.transform(cv2.merge(planes[:3]), _TO_RGB), np.float32)
        return np.dstack([rgb, planes[3]]) if planes[3:] else rgb

    def region(self, corners: Corners) -> Image:
        stored = self._turn.stored_corners(corners, self.size)
        pixels = convert_box(self._layout, self._planes, stored, "rgb24", self._reformatter)
        return self._turn.upright(pixels)

    def _plane(self, index: int, step: tuple[int, int], corners: Corners, size: Size) -> Levels:
        part = self._planes[index][samples(self._turn.stored_corners(corners, self.size), step)]
        gain, offset = self._ranges[index]
        return self._turn.upright(scaled(part, self._turn.size(*size)) * gain + offset)
