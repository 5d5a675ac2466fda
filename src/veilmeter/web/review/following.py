"""Boxes for the frames around and between those that a reviewer has drawn."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.geometry import Floats, intersections
from veilmeter.core.images import Image, to_grey
from veilmeter.execution import Runner, stop_if_cancelled
from veilmeter.execution.progress import progress_bar
from veilmeter.media import Source
from veilmeter.pipeline.gaps import without_gaps
from veilmeter.vision.follow import box_shift, camera_shift

#: A box is followed for at most this many frames each way, since the reviewer waits for it.
MAX_FRAMES = 900
#: A video decodes only forward, so it is read backward in blocks of this many pixels.
BLOCK_PIXELS = 10**8
FORWARD, BACKWARD = 1, -1


def beyond(start: Boxes, source: Source, way: int, most: int = MAX_FRAMES) -> Boxes:
    """Follow the one box of `start` one way, until its object is lost or gone."""
    frames = frames_from(int(start.frame[0]), source, way)[: most + 1]
    if len(frames) == 1:
        return start[:0]
    path = []
    with progress_bar("Following the box", len(frames) - 1, shown=False) as advance:
        for xywh in _follow(_greys(source, frames), start.xywh[0]):
            stop_if_cancelled()
            path.append(xywh)
            advance(1)
    found = held(start, frames[1 : len(path) + 1])
    return replace(found, xywh=np.reshape(path, (-1, 4)).round(2))


def between(keyframes: Boxes, source: Source) -> Boxes:
    """The rows between these boxes, as `apply` carries a box from one keyframe to the next."""
    ends = keyframes.with_all(track=0, origin=Origin.DRAWN)
    whole = without_gaps(ends, source, Runner(1), keyframes=True)
    return whole[whole.origin == Origin.FILLED].with_all(ignore=False)


def held(start: Boxes, frames: range) -> Boxes:
    """The one box of `start`, unmoved, in each of these frames."""
    copies = replace(start[np.zeros(len(frames), int)], frame=np.array(frames, np.int64))
    return copies.with_all(origin=Origin.FILLED, score=np.nan, ignore=False)


def frames_from(frame: int, source: Source, way: int) -> range:
    """From this frame to one end of its picture track."""
    camera = next(own for own in source.cameras if frame in own)
    return range(frame, camera.stop if way == FORWARD else camera.start - 1, way)


def _follow(pictures: Iterator[Image], xywh: Floats) -> Iterator[Floats]:
    for before, after in pairwise(pictures):
        shift = box_shift(before, after, xywh, camera_shift(before, after))
        if shift is None:
            return
        xywh = xywh + np.r_[shift, 0, 0]
        if not intersections(xywh, np.array([0, 0, *after.shape[::-1]], float)):
            return
        yield xywh


def _greys(source: Source, frames: range) -> Iterator[Image]:
    if frames.step == FORWARD:
        yield from map(to_grey, source.read(frames))
        return
    length = max(BLOCK_PIXELS // int(source.sizes[frames[0]].prod()), 1)
    for start in range(0, len(frames), length):
        block = frames[start : start + length]
        yield from reversed([to_grey(image) for image in source.read(block[::-1])])
