"""An upright frame to paint on, in its own samples: what is not painted is never converted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from veilmeter.core.images import Size
from veilmeter.media.planes import Layout, convert_box, plane_steps, planes_of, samples

#: Which pixels within a box are painted; None for all.
Stencil: TypeAlias = NDArray[np.bool_] | None


class _Plane(NamedTuple):
    values: NDArray[Any]
    #: Its value in opaque black.
    black: int
    #: How many pixels across and down share a sample.
    step: tuple[int, int] = (1, 1)


class Canvas(ABC):
    """Painting reaches every sample that a painted pixel has a share in, and makes it opaque."""

    def __init__(self, planes: list[_Plane]) -> None:
        self._planes = planes
        self.size: Size = planes[0].values.shape[1], planes[0].values.shape[0]

    @abstractmethod
    def cut(self, corners: Sequence[int]) -> NDArray[Any]:
        """A copy of a box's pixels: grey or RGB, uint16 where the footage has over 8 bits."""

    @abstractmethod
    def _split(self, corners: Sequence[int], pixels: NDArray[Any]) -> Sequence[NDArray[Any]]:
        """Pixels as `cut` gives them, as samples of each plane but alpha."""

    def paint(
        self, corners: Sequence[int], pixels: NDArray[Any] | None, stencil: Stencil = None
    ) -> None:
        """Put these pixels into the box, or black for None."""
        given = () if pixels is None else self._split(corners, pixels)
        for number, (values, black, step) in enumerate(self._planes):
            target = values[samples(corners, step)]
            new = given[number] if number < len(given) else black
            if stencil is None:
                target[...] = new
            else:
                blocks = _on_grid(stencil.view(np.uint8), corners, step)
                chosen = blocks.reshape(len(target), step[1], -1, step[0]).any(axis=(1, 3))
                target[chosen] = np.broadcast_to(new, target.shape)[chosen]


class ArrayCanvas(Canvas):
    """Paints in place on grey or RGB pixels, with alpha last if they have it."""

    def __init__(self, pixels: NDArray[Any]) -> None:
        planes = [_Plane(pixels, 0)]
        if pixels.shape[2:] in ((2,), (4,)):
            colour = pixels[..., 0] if pixels.shape[2] == 2 else pixels[..., :3]
            planes = [_Plane(colour, 0), _Plane(pixels[..., -1], np.iinfo(pixels.dtype).max)]
        super().__init__(planes)

    def cut(self, corners: Sequence[int]) -> NDArray[Any]:
        return self._planes[0].values[samples(corners, (1, 1))].copy()

    def _split(self, corners: Sequence[int], pixels: NDArray[Any]) -> Sequence[NDArray[Any]]:
        return [pixels]


class FrameCanvas(Canvas):
    """Paints in place on a planar video frame."""

    def __init__(self, frame: av.VideoFrame, layout: Layout, reformatter: VideoReformatter) -> None:
        self._layout, self._reformatter = layout, reformatter
        self._packed = "rgb24" if layout.bits == 8 else "rgb48le"
        self._values = planes_of(frame)
        limited = layout.tags.color_range != ColorRange.JPEG
        neutral = 128 * layout.is_yuv
        blacks = [level << (layout.bits - 8) for level in (16 * limited, neutral, neutral)]
        steps = plane_steps(layout, len(self._values))
        super().__init__(list(map(_Plane, self._values, [*blacks, 2**layout.bits - 1], steps)))

    def cut(self, corners: Sequence[int]) -> NDArray[Any]:
        if self._layout.family == "gray":
            return self._values[0][samples(corners, (1, 1))].copy()
        return convert_box(self._layout, self._values, corners, self._packed, self._reformatter)

    def _split(self, corners: Sequence[int], pixels: NDArray[Any]) -> Sequence[NDArray[Any]]:
        if self._layout.family == "gray":
            return [pixels]
        # Not by FFmpeg, whose converter takes longer to set up for a new size than to run.
        values = cv2.transform(pixels, self._layout.from_rgb)
        first, *others = cv2.split(np.minimum(values, 2**self._layout.bits - 1))
        step = self._layout.chroma_step
        padded = (_on_grid(plane, corners, step) for plane in others)
        scale = 1 / step[0], 1 / step[1]
        return [first, *(cv2.resize(p, None, None, *scale, cv2.INTER_AREA) for p in padded)]


def _on_grid(box: NDArray[Any], corners: Sequence[int], step: tuple[int, int]) -> NDArray[Any]:
    """A box's values, with their edges repeated out to whole samples."""
    left, top, right, bottom = corners
    borders = top % step[1], -bottom % step[1], left % step[0], -right % step[0]
    return cv2.copyMakeBorder(box, *borders, cv2.BORDER_REPLICATE)
