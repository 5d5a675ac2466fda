"""Crops and scales decoded frames, in their own samples."""

from collections.abc import Sequence

import av
from av.video.reformatter import VideoReformatter

from veilmeter.core.images import Size
from veilmeter.media.canvas import FrameCanvas
from veilmeter.media.planes import Layout, full_chroma_planes, plane_steps, planes_of, samples

#: A change of shape up to this factor, as from 4:3 to 16:9, is usually one of pixel shape alone.
_MOST_STRETCH = 1.5


def cropped(frame: av.VideoFrame, corners: Sequence[int]) -> av.VideoFrame:
    """The part within `corners`; with full chroma if its corner would split a colour sample."""
    layout = Layout.of(frame)
    frame = layout.converted(frame, VideoReformatter())
    planes, (across, down) = planes_of(frame), layout.chroma_step
    if corners[0] % across or corners[1] % down:
        planes, layout = full_chroma_planes(frame, layout), layout.with_full_chroma()
    part = layout.cut(planes, corners)
    part.chroma_location = frame.chroma_location
    return part


def fitted(frame: av.VideoFrame, size: Size) -> av.VideoFrame:
    """Stretched to `size` as FFmpeg does, or between black bars if that would distort faces."""
    layout, reformatter = Layout.of(frame), VideoReformatter()
    frame = layout.converted(frame, reformatter)
    scales = size[0] / frame.width, size[1] / frame.height
    if max(scales) <= _MOST_STRETCH * min(scales):
        whole = reformatter.reformat(frame, *size, interpolation="BICUBIC", threads=1)
        layout.tags.put(whole)
        return whole
    width, height = (max(round(side * min(scales)), 1) for side in (frame.width, frame.height))
    inner = reformatter.reformat(frame, width, height, interpolation="BICUBIC", threads=1)
    planes = planes_of(inner)
    whole = av.VideoFrame(*size, layout.name)
    layout.tags.put(whole)
    FrameCanvas(whole, layout, reformatter).paint((0, 0, *size), None)
    across, down = layout.chroma_step
    left, top = (size[0] - width) // 2 & -across, (size[1] - height) // 2 & -down
    corners = left, top, left + width, top + height
    steps = plane_steps(layout, len(planes))
    for target, plane, step in zip(planes_of(whole), planes, steps, strict=True):
        target[samples(corners, step)] = plane
    return whole
