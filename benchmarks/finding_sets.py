"""The labelled pictures of `benchmarks.finding`. Each set gives (picture, true boxes) pairs.

`half` is 0 for the even-numbered pictures in name order, on which the settings were chosen, and 1
for the odd-numbered ones.
"""

import csv
import json

import cv2
import numpy as np

from benchmarks.timing import data

STREETS = {
    "PETS09-S2L1": ("video.avi", "boxes.xml"),
    "TUD-Campus": ("img1", "gt/gt.txt"),
    "ETH-Sunnyday": ("img1", "gt/gt.txt"),
}
PERSON, VEHICLES = {1}, {3, 4, 6, 8}


def picture(path):
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def coco(half, classes, *, present=True):
    """The photos that show one of these classes, or those that show none."""
    labels = json.loads(data("COCO/boxes.json").read_text())
    for photo in sorted(labels["images"], key=lambda photo: photo["file_name"])[half::2]:
        rows = [
            row
            for row in labels["annotations"]
            if row["image_id"] == photo["id"] and row["category_id"] in classes
        ]
        if bool(rows) == present:
            true = np.reshape([row["bbox"] for row in rows if not row["iscrowd"]], (-1, 4))
            yield picture(data("COCO/images") / photo["file_name"]), true


def plates(half):
    with data("Plates/labels.tsv").open(newline="") as stream:
        rows = sorted(csv.DictReader(stream, delimiter="\t"), key=lambda row: row["image"])
    for row in rows[half::2]:
        true = np.array([[float(row[key]) for key in "xywh"]])
        yield picture(data("Plates/images") / row["image"]), true


def close_up(image, true):
    """The plate with half its height around it, enlarged to 800 pixels."""
    x, y, w, h = true[0].astype(int)
    left, top = max(x - h // 2, 0), max(y - h // 2, 0)
    part = image[top : y + h + h // 2, left : x + w + h // 2]
    scale = 800 / part.shape[1]
    return cv2.resize(part, None, fx=scale, fy=scale), (true - [left, top, 0, 0]) * scale


def tilted(image, true):
    """Turned by 30 degrees about the plate. The true box is the one around its middle line."""
    centre, turn = true[0, :2] + true[0, 2:] / 2, np.radians(30)
    matrix = cv2.getRotationMatrix2D(centre, np.degrees(turn), 1)
    size = true[0, 2] * np.array([np.cos(turn), np.sin(turn)])
    return cv2.warpAffine(image, matrix, image.shape[1::-1]), np.array(
        [[*centre - size / 2, *size]]
    )


def shares_covered(mask, true):
    """For each true box that reaches into the picture, the share that lies under the mask."""
    corners = np.maximum(np.rint(np.hstack([true[:, :2], true[:, :2] + true[:, 2:]])), 0).astype(
        int
    )
    parts = (mask[top:bottom, left:right] for left, top, right, bottom in corners)
    return [part.mean() for part in parts if part.size]
