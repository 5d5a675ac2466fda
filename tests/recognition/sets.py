"""Small face sets that are made at run time."""

import cv2
import numpy as np
from PIL import Image

import veilmeter


def made_up_people(people=8, pictures=4, size=(40, 48), colour=False, seed=0):
    """Each person is a smooth pattern, and each picture that pattern with some change and noise."""
    random = np.random.default_rng(seed)
    shape = (size[1], size[0], 3) if colour else size[::-1]

    def pictures_of_one():
        pattern = random.uniform(40, 215, (12, 10, *shape[2:]))
        takes = (pattern + random.uniform(-12, 12, pattern.shape) for _ in range(pictures))
        return [(cv2.resize(t, size) + random.normal(0, 4, shape)).astype(np.uint8) for t in takes]

    return {f"p{person}": pictures_of_one() for person in range(people)}


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def write_people(folder, people, change=lambda picture: picture, suffix=".png"):
    for person, pictures in people.items():
        for number, picture in enumerate(pictures, 1):
            save(folder / person / f"{number}{suffix}", change(picture))
    return folder


def no_face(image):
    return []


def thumbnail(face):
    """Stands in for a deep recogniser."""
    small = cv2.resize(face, (12, 12), interpolation=cv2.INTER_AREA).ravel()
    return small - small.mean()


def measure(folder, **options):
    quick = {"cropped": True, "filters": "blank", "recognizers": "pca", "detectors": no_face}
    return veilmeter.faces(folder, **quick | options)


def row_of(result, setting):
    return next(row for row in result.summary if row.setting == setting)


def rank1(row, recognizer, attacker="naive"):
    key = recognizer, attacker
    return next(each.rank1 for each in row.recognition if (each.recognizer, each.attacker) == key)
