"""A small made-up sequence, in memory and on disk."""

import cv2
import numpy as np

from tests.pictures import picture
from veilmeter import Boxes
from veilmeter.annotations import write_mot


def clip(frames=30, tracks=3, seed=0):
    """Frames, and boxes that overlap, overhang the edge, are tiny, and skip some frames."""
    random = np.random.default_rng(seed)
    images = np.stack([picture("photo", 72, 96, seed=seed + frame) for frame in range(frames)])
    rows = [(f, t) for f in range(frames) for t in range(tracks) if f % 7 != 3 and (f + t) % 4]
    size = random.uniform(1, 45, (len(rows), 2))
    corner = random.uniform((1, 1), (94, 70), (len(rows), 2)) - size / 2
    frame, track = np.transpose(rows)
    return images, Boxes.of(frame, np.hstack([corner, size]).round(2), track + 1)


def mot_folder(folder, images, boxes):
    (folder / "img1").mkdir(parents=True)
    (folder / "gt").mkdir()
    for number, image in enumerate(images, 1):
        cv2.imwrite(str(folder / f"img1/{number:06}.png"), image[..., ::-1])
    write_mot(boxes, folder / "gt/gt.txt")
    return folder
