"""Inputs of awkward shapes, on which nothing was tuned. Each gives its footage and its boxes."""

import cv2
import numpy as np

from benchmarks.timing import data
from benchmarks.track import FACE, HEAD
from veilmeter import Boxes
from veilmeter.annotations import write_mot
from veilmeter.core.images import resized
from veilmeter.media import open_source
from veilmeter.media.writer import write_h264


def scene(size, frames, widths, columns):
    """London's smiling portraits drifting in a grid, over the footage of a car."""
    portraits = sorted(data("London").glob("*/*"))[1::2]
    heads = []
    for person, width in enumerate(widths):
        head = cv2.imread(str(portraits[person % len(portraits)]), cv2.IMREAD_COLOR_RGB)[HEAD]
        heads.append(
            resized(head, np.rint(np.array(head.shape[1::-1]) * width / FACE[2]).astype(int))
        )
    cell = np.array(size) / (columns, -(-len(heads) // columns))
    backdrops = list(open_source(data("VOT15-car1/video.mp4")).read(range(min(frames, 120))))

    def place(frame, person):
        drift = (1 + np.sin(frame / np.array([17, 23]) + person)) / 2
        room = cell - heads[person].shape[1::-1]
        return (cell * divmod(person, columns)[::-1] + room * drift).astype(int)

    def draw(frame):
        image = resized(backdrops[frame % len(backdrops)], size)
        for person, head in enumerate(heads):
            x, y = place(frame, person)
            image[y : y + head.shape[0], x : x + head.shape[1]] = head
        return image

    frame, person = np.divmod(np.arange(frames * len(heads)), len(heads))
    xywh = [
        FACE * widths[p] / FACE[2] + [*place(f, p), 0, 0]
        for f, p in zip(frame, person, strict=True)
    ]
    return map(draw, range(frames)), Boxes.of(frame, xywh, person + 1)


def video(folder, frames, boxes):
    write_h264(folder / "in.mp4", frames, 25, crf=20)
    write_mot(boxes, folder / "boxes.txt")
    return folder / "in.mp4", folder / "boxes.txt"


def stills(folder, frames, boxes):
    (folder / "in").mkdir()
    for number, image in enumerate(frames):
        cv2.imwrite(str(folder / f"in/{7 * number:05}.jpg"), image[..., ::-1])
    write_mot(Boxes.of(boxes.frame, boxes.xywh), folder / "boxes.txt")
    return folder / "in", folder / "boxes.txt"


def photo(folder):
    _, boxes = stills(folder, *scene((4000, 3000), 1, [600, 300, 150], 3))
    return folder / "in/00000.jpg", boxes


INPUTS = {
    "one 12 MP photo": photo,
    "10,000 small boxes": lambda to: video(to, *scene((800, 600), 100, [14, 16, 18, 20] * 25, 10)),
    "4K, 50 frames": lambda to: video(to, *scene((3840, 2160), 50, [300, 120, 60], 3)),
    "crowd of 60, 1080p": lambda to: video(to, *scene((1920, 1080), 50, [30, 50, 70] * 20, 12)),
    "2,000 stills": lambda to: stills(to, *scene((480, 360), 2000, [70], 1)),
}
