"""Finds the probes that are a gallery picture over again, perhaps resized or saved anew."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, resized, to_grey
from veilmeter.datasets.faces import FacePicture, FaceSet
from veilmeter.execution import Arrays, Runner, stop_if_cancelled
from veilmeter.jobs.faces.pictures import read_picture
from veilmeter.media.window import Window
from veilmeter.vision.recognize.base import euclidean_matcher

#: A copy's thumbnail differs by at most this share of its contrast. JPEG at quality 20 gives 0.05,
#: and the two closest of ORL's pictures 0.12.
SAME_PICTURE = 0.08
_SIDE, _SKETCH, _BLOCK = 24, 32, 64
_DIRECTIONS = np.random.default_rng(0).choice([-1.0, 1.0], (_SIDE**2, _SKETCH))


def sketch(image: Image) -> NDArray[np.float64]:
    """A few numbers that keep the distances between thumbnails, but show no picture."""
    small = _thumbnail(image).ravel()
    return np.asarray((small - small.mean()) @ _DIRECTIONS / (_SIDE * _SKETCH**0.5))


def find_copies(face_set: FaceSet, seen: Arrays, window: Window | None, runner: Runner) -> set[int]:
    """The rows of such probes. The sketches point to a suspect, and the pixels decide."""
    pictures, sketches = face_set.pictures, seen["sketch"]
    if all(each.camera is not None for each in pictures):
        return set()  # A copy has the same camera, and so is never matched with its probe.
    in_gallery, readable = np.array([each.in_gallery for each in pictures]), seen["digest"] != ""
    gallery, probes = (np.flatnonzero(readable & side) for side in (in_gallery, ~in_gallery))
    enrolled = set(seen["digest"][gallery])
    exact = {row for row in probes.tolist() if seen["digest"][row] in enrolled}
    match, chunks = euclidean_matcher(sketches[gallery]), []
    for at in range(0, len(probes) if len(gallery) else 0, _BLOCK):
        rows = probes[at : at + _BLOCK]
        nearest = gallery[match(sketches[rows]).argmax(axis=1)]
        apart = np.linalg.norm(sketches[rows] - sketches[nearest], axis=1)
        near = apart <= 2 * SAME_PICTURE * np.linalg.norm(sketches[rows], axis=1)
        if near.any():
            chunks.append(np.column_stack([rows, nearest, seen["corners"][nearest]])[near].tolist())
    if not chunks:
        return exact
    confirm = partial(_confirmed, pictures, window)
    return exact.union(*runner.map(confirm, chunks, label="Finding copies"))


def _confirmed(
    pictures: list[FacePicture], window: Window | None, suspects: Sequence[Sequence[int]]
) -> list[int]:
    """The rows of the copies. A suspect is a probe's row, then a gallery picture's and corners."""
    copies = []
    for row, other, left, top, right, bottom in suspects:
        stop_if_cancelled()
        probe, known = (read_picture(pictures[each].source, window) for each in (row, other))
        probe = resized(probe, (known.shape[1], known.shape[0]))
        # The face on its own too: a fixed camera's pictures differ nowhere else.
        face = np.s_[top:bottom, left:right]
        if right > left and _alike(probe, known) and _alike(probe[face], known[face]):
            copies.append(row)
    return copies


def _alike(a: Image, b: Image) -> bool:
    ours, theirs = _thumbnail(a), _thumbnail(b)
    return bool(np.sqrt(((ours - theirs) ** 2).mean()) <= SAME_PICTURE * theirs.std())


def _thumbnail(image: Image) -> NDArray[np.float64]:
    return resized(to_grey(image), (_SIDE, _SIDE)).astype(np.float64)
