"""A decoded video frame as a `Picture`, without converting the whole of it."""

from collections.abc import Iterator
from functools import lru_cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from veilmeter.core.images import Image, Size
from veilmeter.media import Source
from veilmeter.media.orientation import Orientation
from veilmeter.media.planes import Layout, convert_box, plane_steps, planes_of, samples
from veilmeter.media.video import VideoSource
from veilmeter.vision.align.picture import ArrayPicture, Corners, Levels, Picture, scaled

#: BT.601 for all footage: a verdict rests on structure, which another matrix hardly changes.
_TO_RGB = np.array([[1, 0, 1.402], [1, -0.344, -0.714], [1, 1.772, 0]], np.float32)


def video_pictures(source: Source, frames: list[int]) -> Iterator[Picture]:
    """Decodes these frames of a video, given in rising order."""
    assert isinstance(source, VideoSource)
    reformatter = VideoReformatter()
    for frame, turn in source.read_decoded(frames):
        layout = Layout.of(frame)
        if not layout.is_that_of(frame):
            frame = layout.converted(frame, reformatter)
        if layout.is_yuv:
            yield Planes(frame, layout, turn, reformatter)
            continue
        planes = planes_of(frame)
        if layout.family == "gray":
            pixels = planes[0]
        else:
            pixels = np.dstack([planes[2], planes[0], planes[1], *planes[3:]])
            pixels = pixels << (16 - layout.bits) if layout.bits > 8 else pixels
        yield ArrayPicture(turn.upright(pixels), source.window)


class Planes(Picture):
    """A frame in YUV, read from its planes as the decoder left them."""

    def __init__(
        self, frame: av.VideoFrame, layout: Layout, turn: Orientation, reformatter: VideoReformatter
    ) -> None:
        self._planes, self._layout, self._turn = planes_of(frame), layout, turn
        self._reformatter, self._steps = reformatter, plane_steps(layout, len(self._planes))
        self.size = turn.size(frame.width, frame.height)
        unit = self.step = 2.0 ** (8 - layout.bits)
        full = layout.tags.color_range == ColorRange.JPEG
        luma, chroma = (1, 1) if full else (255 / 219, 255 / 224)
        #: Each plane's gain and offset, to levels with black and grey at 0.
        self._ranges = [
            (unit * luma, 0 if full else -16 * luma),
            *[(unit * chroma, -128 * chroma)] * 2,
            (unit, 0),
        ]

    def luma(self, corners: Corners, size: Size) -> Levels:
        return self._plane(0, corners, size)

    def samples(self, corners: Corners, size: Size) -> Levels:
        planes = [self._plane(index, corners, size) for index in range(len(self._planes))]
        rgb = np.asarray(cv2.transform(cv2.merge(planes[:3]), _TO_RGB), np.float32)
        return np.dstack([rgb, planes[3]]) if planes[3:] else rgb

    def region(self, corners: Corners) -> Image:
        stored = self._turn.stored_corners(corners, self.size)
        pixels = convert_box(self._layout, self._planes, stored, "rgb24", self._reformatter)
        return self._turn.upright(pixels)

    def solid(self, corners: Corners) -> Image | None:
        stored = self._turn.stored_corners(corners, self.size)
        values = []
        for plane, step in zip(self._planes, self._steps, strict=True):
            low, high, _, _ = cv2.minMaxLoc(plane[samples(stored, step)])
            if low != high:
                return None
            values.append(low)
        return _pixel_of(self._layout, *values)

    def _plane(self, index: int, corners: Corners, size: Size) -> Levels:
        where = samples(self._turn.stored_corners(corners, self.size), self._steps[index])
        levels = scaled(self._planes[index][where], self._turn.size(*size))
        levels *= self._ranges[index][0]
        levels += self._ranges[index][1]
        return self._turn.upright(levels)


@lru_cache(maxsize=64)
def _pixel_of(layout: Layout, *values: float) -> Image:
    """The RGB pixel that one value in each plane stands for."""
    steps = plane_steps(layout, len(values))
    planes = [np.full((16 // y, 16 // x), v) for v, (x, y) in zip(values, steps, strict=True)]
    return convert_box(layout, planes, (0, 0, 1, 1), "rgb24", VideoReformatter())
