"""A decoded frame's planes as arrays, so that a box can be handled without the whole frame."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from veilmeter.core.errors import InputError

_PLANAR = re.compile(r"(yuv[aj]?4(?:44|22|20|40|11|10)p|gbra?p|gray)(?:(?:9|1[0246])le)?")
_UNSPECIFIED, _BT709 = 2, 1
#: For FFmpeg's matrix tags: the converter's name, and the shares of red and of blue in luma.
_MATRICES = {
    _BT709: ("ITU709", 0.2126, 0.0722),
    4: ("FCC", 0.30, 0.11),
    7: ("SMPTE240M", 0.212, 0.087),
    9: ("BT2020", 0.2627, 0.0593),
}
#: For the other tags, and for untagged footage.
_BT601 = ("ITU601", 0.299, 0.114)
#: The other matrix tags that the converter takes: RGB, none, and BT.601's two.
_PLAIN_MATRICES = (0, _UNSPECIFIED, 5, 6)
#: Those that it refuses.
_FOREIGN_MATRICES = {
    **dict.fromkeys([8, 16, 17], "YCgCo"),
    10: "BT.2020 with constant luminance",
    11: "SMPTE 2085",
    **dict.fromkeys([12, 13], "a matrix derived from its primaries"),
    14: "ICtCp",
    15: "IPT-C2",
}


class ColourTags(NamedTuple):
    """How samples stand for colours. The fields are FFmpeg's, of frames and encoders alike."""

    colorspace: int = _UNSPECIFIED
    color_range: int = ColorRange.UNSPECIFIED
    color_primaries: int = _UNSPECIFIED
    color_trc: int = _UNSPECIFIED

    def put(self, target: av.VideoFrame | av.VideoCodecContext) -> None:
        for name, value in zip(self._fields, self, strict=True):
            setattr(target, name, value)

    def for_yuv(self) -> "ColourTags":
        """The tags of RGB or grey samples once they are converted for an ordinary player."""
        primaries, curve = (_BT709 if tag == _UNSPECIFIED else tag for tag in self[2:])
        return ColourTags(_BT709, ColorRange.MPEG, primaries, curve)


@dataclass(frozen=True)
class Layout:
    """A planar pixel format, with its colour tags."""

    #: `yuv420p`, `yuva444p`, `gbrp`, `gray` and their like.
    family: str
    bits: int
    tags: ColourTags

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Self:
        """The frame's own layout, or the planar one that holds its samples unchanged."""
        stored = frame.format
        bits = min(max(8, *(component.bits for component in stored.components)), 16)
        alpha = "a" * any(component.is_alpha for component in stored.components)
        if match := _PLANAR.fullmatch(stored.name.replace("be", "le")):
            family = match[1].replace("j", "")
        elif stored.is_rgb or stored.has_palette:
            family = f"gbr{alpha}p"
        elif len(stored.components) < 3:
            family = "gray"
        else:
            halved = stored.chroma_width(4) < 4, stored.chroma_height(4) < 4
            family = f"yuv{alpha}4{'20' if halved[1] else '22' if halved[0] else '44'}p"
        tags = ColourTags(*(getattr(frame, name) for name in ColourTags._fields))
        if stored.name.startswith("yuvj") or not family.startswith("yuv"):
            tags = tags._replace(color_range=ColorRange.JPEG)
        return cls(family, bits, tags)

    @property
    def name(self) -> str:
        return self.family + (f"{self.bits}le" if self.bits > 8 else "")

    @property
    def is_yuv(self) -> bool:
        return self.family.startswith("yuv")

    @property
    def has_alpha(self) -> bool:
        return self.family.startswith(("yuva", "gbra"))

    @cached_property
    def chroma_step(self) -> tuple[int, int]:
        """How many pixels across and down share one colour sample."""
        stored = av.VideoFormat(self.name)
        return 4 // stored.chroma_width(4), 4 // stored.chroma_height(4)

    @cached_property
    def from_rgb(self) -> NDArray[np.float64]:
        """The 3x4 map to the planes' samples from RGB of 8 bits, or of 16 if they have over 8."""
        top, unit = 2**self.bits - 1, 2 ** (self.bits - 8)
        weights, offsets = top * np.eye(3)[[1, 2, 0]], [0, 0, 0]
        if self.is_yuv:
            _, red, blue = _MATRICES.get(self.tags.colorspace, _BT601)
            luma = np.array([red, 1 - red - blue, blue])
            chroma = (np.eye(3)[[2, 0]] - luma) / [[2 - 2 * blue], [2 - 2 * red]]
            full = self.tags.color_range == ColorRange.JPEG
            spans = (top, top) if full else (219 * unit, 224 * unit)
            weights = np.vstack([spans[0] * luma, spans[1] * chroma])
            offsets = [0 if full else 16 * unit, 128 * unit, 128 * unit]
        return np.column_stack([weights / (255 if self.bits == 8 else 65535), offsets])

    def with_full_chroma(self) -> Self:
        return replace(self, family=self.family[:-4] + "444p") if self.is_yuv else self

    def is_that_of(self, frame: av.VideoFrame) -> bool:
        return frame.format.name.replace("yuvj", "yuv") == self.name

    def frame(self, planes: Sequence[NDArray[Any]]) -> av.VideoFrame:
        """A new frame with these samples and tags, and nothing else of their origin."""
        frame = av.VideoFrame(planes[0].shape[1], planes[0].shape[0], self.name)
        self.tags.put(frame)
        for target, plane in zip(planes_of(frame), planes, strict=True):
            target[...] = plane
        return frame

    def converted(self, frame: av.VideoFrame, reformatter: VideoReformatter) -> av.VideoFrame:
        """The frame in this layout: itself, if it has it already."""
        if self.is_that_of(frame):
            return frame
        return convert(frame, self.name, self.tags, reformatter)

    def cut(self, planes: Sequence[NDArray[Any]], corners: Sequence[int]) -> av.VideoFrame:
        """A new frame with the samples of these planes that lie within `corners`."""
        steps = plane_steps(self, len(planes))
        return self.frame([p[samples(corners, s)] for p, s in zip(planes, steps, strict=True)])


def settle_matrix(frame: av.VideoFrame, path: Path) -> av.VideoFrame:
    """The frame, without a matrix tag that means nothing. One that cannot be obeyed is refused."""
    if frame.colorspace not in _MATRICES and frame.colorspace not in _PLAIN_MATRICES:
        if (name := _FOREIGN_MATRICES.get(frame.colorspace)) and Layout.of(frame).is_yuv:
            raise InputError(
                f"stores its colours as {name}, which Veilmeter cannot convert. Export it as "
                "BT.709 or plain BT.2020.",
                path,
            )
        frame.colorspace = _UNSPECIFIED
    return frame


def convert(
    frame: av.VideoFrame, name: str, tags: ColourTags, reformatter: VideoReformatter
) -> av.VideoFrame:
    """The frame in another pixel format, with the matrix and range of `tags` if that is YUV."""
    matrix = _MATRICES.get(tags.colorspace, _BT601)[0] if name.startswith("yuv") else None
    levels = (tags.color_range or ColorRange.MPEG) if matrix else None
    frame = reformatter.reformat(
        frame, format=name, dst_colorspace=matrix, dst_color_range=levels, threads=1
    )
    tags.put(frame)
    return frame


def planes_of(frame: av.VideoFrame) -> list[NDArray[Any]]:
    """Views of a planar frame's samples, without the padding of its rows."""
    kind = np.dtype("<u2" if frame.format.components[0].bits > 8 else "u1")
    return [
        np.ndarray(
            (plane.height, plane.width),
            kind,
            memoryview(plane),
            # A picture stored bottom-up begins with the last row of its buffer.
            offset=max(-plane.line_size, 0) * (plane.height - 1),
            strides=(plane.line_size, kind.itemsize),
        )
        for plane in frame.planes
    ]


def full_chroma_planes(frame: av.VideoFrame, layout: Layout) -> list[NDArray[Any]]:
    """The planes at full size. Colour is repeated: interpolating would carry it out of a box."""
    planes = planes_of(frame)
    return [
        plane.repeat(down, 0).repeat(across, 1)[: frame.height, : frame.width]
        for plane, (across, down) in zip(planes, plane_steps(layout, len(planes)), strict=True)
    ]


def plane_steps(layout: Layout, count: int) -> list[tuple[int, int]]:
    """For each of `count` planes, how many pixels across and down share a sample."""
    return [(1, 1), layout.chroma_step, layout.chroma_step, (1, 1)][:count]


def samples(corners: Sequence[int], step: tuple[int, int]) -> tuple[slice, slice]:
    """The rows and columns of every sample that a pixel within `corners` has a share in."""
    left, top, right, bottom = corners
    across, down = step
    return slice(top // down, -(-bottom // down)), slice(left // across, -(-right // across))


def convert_box(
    layout: Layout,
    planes: Sequence[NDArray[Any]],
    corners: Sequence[int],
    name: str,
    reformatter: VideoReformatter,
) -> NDArray[Any]:
    """The pixels within `corners` in the packed format `name`."""
    left, top, right, bottom = corners
    height, width = planes[0].shape
    # With a border, and on a grid, the converter treats each pixel as it would in the whole frame.
    x, y = max(left - 8, 0) & -16, max(top - 8, 0) & -8
    around = x, y, min((right + 23) & -16, width), min((bottom + 15) & -8, height)
    pixels = reformatter.reformat(layout.cut(planes, around), format=name, threads=1).to_ndarray()
    return pixels[top - y : bottom - y, left - x : right - x].copy()
