"""A made-up clip with known faces, and ways in which a tool might treat them."""

import av
import cv2
import numpy as np

from tests.pictures import PORTRAIT
from veilmeter.core.boxes import Boxes
from veilmeter.portrait import FACE

SIZE = 320, 240


def scene(size=SIZE, seed=0):
    random = np.random.default_rng(seed)
    shapes = random.integers(60, 200, (size[1] // 24, size[0] // 24, 3), np.uint8)
    return cv2.GaussianBlur(cv2.resize(shapes, size, interpolation=cv2.INTER_NEAREST), (0, 0), 1)


def clip(count=24, *, width=40, size=SIZE, step=4, pan=0, seed=0):
    """Frames in which the portrait walks across a scene, and its face's boxes."""
    scale = width / (FACE[2] - FACE[0])
    person = cv2.resize(PORTRAIT, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    left, top, right, bottom = (round(edge * scale) for edge in FACE)
    backdrop = scene((size[0] + pan * count, size[1]), seed)
    frames, boxes = [], []
    for frame in range(count):
        image = backdrop[:, pan * frame : pan * frame + size[0]].copy()
        x, y = 10 + step * frame, 8
        part = image[y : y + person.shape[0], x : x + person.shape[1]]
        part[:] = person[: part.shape[0], : part.shape[1]]
        frames.append(image)
        boxes.append((x + left, y + top, right - left, bottom - top))
    return frames, Boxes.of(range(count), boxes, 1)


def street(count=1, text="KX 4821 B", step=3):
    """Frames in which a number plate crosses a scene, and its boxes."""
    plate = np.full((30, 130, 3), 240, np.uint8)
    cv2.putText(plate, text, (6, 22), cv2.FONT_HERSHEY_DUPLEX, 0.7, (10, 10, 10), 2, cv2.LINE_AA)
    frames = [scene() for _ in range(count)]
    lefts = 20 + step * np.arange(count)
    for frame, left in zip(frames, lefts, strict=True):
        frame[190:220, left : left + 130] = plate
    return frames, Boxes.of(range(count), [(left, 190, 130, 30) for left in lefts], 1)


def treated(frames, boxes, treat=np.zeros_like, skip=()):
    """Copies with `treat` run on each box, except in the frames of `skip`."""
    frames = [frame.copy() for frame in frames]
    for frame, (left, top, width, height) in zip(boxes.frame, boxes.xywh.astype(int), strict=True):
        if frame not in skip:
            region = frames[frame][top : top + height, left : left + width]
            region[:] = treat(region.copy())
    return frames


def write(path, frames, fps=25, crf=23, **options):
    # With AVX-512, x264's macroblock tree gives other bytes from one run to the next.
    settings = {"crf": str(crf), "preset": "faster", "mbtree": "0"}
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libx264", fps, options=settings)
        codec = stream.codec_context
        codec.height, codec.width = frames[0].shape[:2]
        codec.pix_fmt, codec.thread_count = "yuv420p", 1
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.array(frame), "rgb24")))
        container.mux(stream.encode())
    return path


def mosaic(region, block):
    for y, x in np.ndindex(-(-region.shape[0] // block), -(-region.shape[1] // block)):
        cell = region[y * block : (y + 1) * block, x * block : (x + 1) * block]
        cell[:] = cell.mean(axis=(0, 1)).round()
    return region


def ellipse(region, inside=0):
    y, x = (np.linspace(-1, 1, length) for length in region.shape[:2])
    return np.where((np.hypot(x, y[:, None]) <= 1)[..., None], inside, region).astype(np.uint8)


def leaving(top, bottom, left=0, right=1):
    """A black fill that leaves these shares of the box as they were."""

    def treat(region):
        height, width = region.shape[:2]
        part = np.s_[
            int(top * height) : int(bottom * height), int(left * width) : int(right * width)
        ]
        covered = np.zeros_like(region)
        covered[part] = region[part]
        return covered

    return treat


def only_colour(region):
    planes = cv2.cvtColor(region, cv2.COLOR_RGB2YCrCb)
    planes[..., 0] = 128
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB)


def noise(region):
    return np.random.default_rng(int(region.sum())).integers(0, 256, region.shape, np.uint8)
