"""What the page shows of the footage: frames as they are or will be, and crops of tracks."""

from dataclasses import replace
from functools import lru_cache
from threading import Lock

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.images import Image, resized, to_rgb
from veilmeter.media import Source
from veilmeter.media.canvas import ArrayCanvas
from veilmeter.pipeline.painting import Cover, Painter
from veilmeter.web.review.draft import NO_BOXES, Draft, DraftTrack

#: A crop's side in pixels, and in the longer sides of its box.
CROP_PIXELS, CROP_SIDES = 96, 1.4
JPEG_QUALITY = 88
#: Crops take turns, so that they leave a core to the frame that is looked at.
_cropping = Lock()


def published(image: Image, frame: int, source: Source, draft: Draft, cover: Cover) -> Image:
    """A copy of the frame, covered as `apply` will cover it."""
    tracks = draft.during(frame, frame)
    hidden = Boxes.joined([NO_BOXES, *(t.during(frame, frame) for t in tracks if not t.visible)])
    visible = Boxes.joined([NO_BOXES, *(track.boxes for track in tracks if track.visible)])
    painter = Painter(replace(cover, zones=draft.rest.zones), source, hidden.sorted(), visible)
    image = image.copy()
    painter.paint(frame, ArrayCanvas(image))
    return image


def jpeg(image: Image, width: int | None = None) -> bytes:
    """No wider than `width`."""
    if width and width < image.shape[1]:
        size = width, max(round(image.shape[0] * width / image.shape[1]), 1)
        # Averaging is slow unless it halves, and interpolation alone would alias beyond that.
        while image.shape[1] >= 2 * width and len(image) > 1:
            image = resized(image, (image.shape[1] // 2, len(image) // 2))
        image = np.asarray(cv2.resize(image, size))
    pixels = cv2.cvtColor(to_rgb(image), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def samples(track: DraftTrack, source: Source, count: int) -> Boxes:
    """A box from each of `count` equal parts of a track.

    One that is no guess is preferred, and then one that is soon after a keyframe of the video.
    """
    rows = track.boxes
    cost = (rows.origin == Origin.FILLED) * len(source)
    if (keyframes := source.keyframes) is not None:
        cost += rows.frame - keyframes[np.searchsorted(keyframes, rows.frame, "right") - 1]
    edges = np.arange(count + 1) * len(rows) // count
    parts = zip(edges, np.maximum(edges[1:], edges[:-1] + 1), strict=False)
    return rows[np.array([start + cost[start:stop].argmin() for start, stop in parts])]


def strip(boxes: Boxes, source: Source, side: int = CROP_PIXELS) -> bytes:
    """A JPEG of a square around each of these boxes, side by side. They are in frame order."""
    return _strip(source, tuple(boxes.frame.tolist()), boxes.xywh.tobytes(), side)


@lru_cache(1024)
def _strip(source: Source, frames: tuple[int, ...], xywh: bytes, side: int) -> bytes:
    start, sides = np.hsplit(np.frombuffer(xywh).reshape(-1, 4), 2)
    length = np.maximum(CROP_SIDES * sides.max(axis=1, keepdims=True), 1).round()
    squares = Boxes.of(frames, np.hstack([(start + (sides - length) / 2).round(), length, length]))
    with _cropping:
        cuts = source.regions(frames, _corners_within(squares, source))
        return jpeg(np.hstack([_in_square(cut, side) for cut in cuts]))


def _corners_within(boxes: Boxes, source: Source) -> NDArray[np.int64]:
    """Each holds a pixel, even of a box that lies outside its frame."""
    sizes = source.sizes[boxes.frame]
    start, end = np.hsplit(boxes.corners(sizes, outward=True), 2)
    start = np.minimum(start, sizes - 1)
    return np.hstack([start, np.maximum(end, start + 1)])


def _in_square(cut: Image, side: int) -> Image:
    height, width = (max(own * side // max(cut.shape[:2]), 1) for own in cut.shape[:2])
    square = np.zeros((side, side, 3), np.uint8)
    top, left = (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = to_rgb(resized(cut, (width, height)))
    return square
