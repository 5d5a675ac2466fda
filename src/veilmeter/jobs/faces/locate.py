"""Finds each picture's face, and settles which pictures are measured."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, to_rgb
from veilmeter.datasets.faces import FacePicture, FaceSet
from veilmeter.datasets.faces.opening import require_people
from veilmeter.execution import Arrays, Runner, fingerprint, stop_if_cancelled
from veilmeter.jobs.faces.copies import find_copies, sketch
from veilmeter.jobs.faces.pictures import read_picture, shared_window
from veilmeter.jobs.faces.search import find_subject
from veilmeter.media.window import Window
from veilmeter.vision.detect import Detector, ViolaJones
from veilmeter.vision.recognize.base import USUAL_EYES

_CHUNK = 16
NO_CAMERA = -1


@dataclass(frozen=True)
class Located:
    """The pictures that are measured, as parallel arrays."""

    pictures: list[FacePicture]
    window: Window | None
    #: Numbered from 0.
    person: NDArray[np.intp]
    in_gallery: NDArray[np.bool_]
    camera: NDArray[np.intp]
    #: Each picture's width and height.
    size: NDArray[np.int64]
    #: Of the face's box; all 0 for a probe whose face nothing could place.
    corners: NDArray[np.int64]
    #: (picture, detector, 4): where each detector found the clear face; NaN if it did not.
    detected: NDArray[np.float64]
    #: (picture, 2, 2), in pixels; NaN if unknown.
    eyes: NDArray[np.float64]
    #: The eyes are the data set's.
    annotated: NDArray[np.bool_]
    #: The first detector found it, or its box was given: an automatic system would filter it.
    found: NDArray[np.bool_]
    colour: bool
    cropped: bool
    #: Changes with any of the above and any pixel.
    identity: str

    @property
    def people(self) -> int:
        return int(self.person.max()) + 1

    @property
    def sides(self) -> NDArray[np.int64]:
        return self.corners[:, 2:] - self.corners[:, :2]

    @property
    def gallery(self) -> NDArray[np.intp]:
        """The gallery's rows, person by person and camera by camera."""
        rows = np.flatnonzero(self.in_gallery)
        return rows[np.lexsort((self.camera[rows], self.person[rows]))]

    @property
    def probes(self) -> NDArray[np.intp]:
        """The rows of the probes that are filtered."""
        return np.flatnonzero(~self.in_gallery & self.found)

    @property
    def missed(self) -> NDArray[np.intp]:
        return np.flatnonzero(~self.in_gallery & ~self.found)

    @property
    def eye_distance(self) -> NDArray[np.float64]:
        """In pixels; from the box's width where the eyes are unknown, and 0 without a box."""
        measured = np.linalg.norm(self.eyes[:, 1] - self.eyes[:, 0], axis=1)
        usual = self.sides[:, 0] * np.ptp(USUAL_EYES[:, 0])
        return np.asarray(np.where(np.isnan(measured), usual, measured))


def locate(
    face_set: FaceSet, detectors: Sequence[Detector], cropped: bool, runner: Runner
) -> Located:
    """Look at every picture once. Those that cannot be used move to the set's `left_out`.

    Raises:
        InputError: too few are left to measure a rate.
    """
    pictures, window = face_set.pictures, shared_window(face_set.files)
    described = [detector.describe() for detector in detectors]

    def key(rows: range) -> str | None:
        own = pictures[rows.start : rows.stop]
        there = all(not isinstance(p.source, Path) or p.source.is_file() for p in own)
        if not there or any(each["sha256"] is None for each in described):
            return None
        return fingerprint("locate", own, window, described, cropped)

    chunks = [range(len(pictures))[at : at + _CHUNK] for at in range(0, len(pictures), _CHUNK)]
    work = _Locator(pictures, window, detectors, cropped)
    files = [file for file in face_set.files if file.is_file()]
    parts = list(runner.resumable(work, chunks, key, label="Finding faces", files=files))
    seen = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    rows = _usable(face_set, seen, find_copies(face_set, seen, window, runner))
    seen = {name: values[rows] for name, values in seen.items()}
    person = np.unique([each.person for each in face_set.pictures], return_inverse=True)[1]
    in_gallery = np.array([each.in_gallery for each in face_set.pictures])
    camera = np.array([NO_CAMERA if p.camera is None else p.camera for p in face_set.pictures])
    if not (seen["found"] & ~in_gallery).any():
        raise _no_faces(face_set, "probe")
    if stray := sum(each.eyes is not None for each in face_set.pictures) - seen["annotated"].sum():
        face_set.notes.append(
            f"In {stray:,} pictures the annotated eyes lie outside the face or the picture, and "
            "were not used. Check that they were marked on pictures of this size."
        )
    return Located(
        face_set.pictures,
        window,
        person,
        in_gallery,
        camera,
        **{
            name: seen[name]
            for name in ("size", "corners", "detected", "eyes", "annotated", "found")
        },
        colour=bool(seen["colour"].any()),
        cropped=cropped,
        identity=fingerprint(seen, person, in_gallery, camera, cropped),
    )


def _no_faces(face_set: FaceSet, which: str) -> InputError:
    return InputError(
        f"no face was found in any {which} of {face_set.name}. If each picture is a cropped face, "
        "add --cropped; else try --detectors yunet, or give the boxes in a manifest."
    )


def _usable(face_set: FaceSet, seen: Arrays, copies: set[int]) -> list[int]:
    """Leave pictures out of the set, and return the rows of the rest."""
    row_of = {each: row for row, each in enumerate(face_set.pictures)}
    readable = seen["digest"] != ""
    placed = seen["corners"][:, 2] > 0
    if readable.any() and not placed.any():
        raise _no_faces(face_set, "picture")
    face_set.pictures = []
    for each, row in row_of.items():
        if not readable[row]:
            face_set.leave_out("unreadable", each.name)
        elif each.in_gallery and not placed[row]:
            face_set.leave_out("a gallery picture with no face found", each.name)
        elif seen["crowded"][row]:
            face_set.leave_out("showing several faces, none of them the main one", each.name)
        elif row in copies:
            face_set.leave_out("a probe that is in the gallery too", each.name)
        else:
            face_set.pictures.append(each)
    require_people(face_set)
    return [row_of[each] for each in face_set.pictures]


@dataclass(frozen=True)
class _Locator:
    """Finds the face in each picture of a chunk."""

    pictures: list[FacePicture]
    window: Window | None
    detectors: Sequence[Detector]
    cropped: bool

    def __call__(self, rows: range) -> Arrays:
        seen = [self._look_at(self.pictures[row]) for row in rows]
        return {name: np.array([each[name] for each in seen]) for name in seen[0]}

    def _look_at(self, picture: FacePicture) -> dict[str, object]:
        stop_if_cancelled()
        try:
            image = read_picture(picture.source, self.window)
        except InputError:
            nothing = np.zeros((32, 32), np.uint8)
            return self._describe(picture, nothing) | {"digest": ""}
        return self._describe(picture, image)

    def _describe(self, picture: FacePicture, image: Image) -> dict[str, object]:
        size = image.shape[1::-1]
        if picture.eyes is not None and not _within(picture.eyes, (0, 0, *size)):
            picture = replace(picture, eyes=None)
        box = (0, 0, *size) if self.cropped else picture.box
        given = None if box is None else np.array(box, float)
        # Only the probes' detection is reported, so a gallery picture with a box needs just eyes.
        for_eyes = given is not None and picture.in_gallery
        detectors = [d for d in self.detectors if not (for_eyes and isinstance(d, ViolaJones))]
        subject = find_subject(image, detectors, given, picture.eyes)
        undetected = np.full((len(self.detectors), 4), np.nan)
        corners = Boxes.of(0, np.nan_to_num(subject.box)).corners(size)[0]
        placed = (corners[2:] > corners[:2]).all()
        annotated = picture.eyes is not None and _within(picture.eyes, corners.tolist())
        eyes = np.reshape(picture.eyes or (), (2, 2)) if annotated else subject.eyes
        rgb = np.ascontiguousarray(to_rgb(image))
        return {
            # Of the pixels, so that a copy in another lossless format is known too.
            "digest": f"{size}{hashlib.sha256(rgb.data).hexdigest()}",
            "sketch": sketch(image),
            "crowded": subject.rivalled and given is None,
            "colour": image.ndim == 3 and bool((image[..., 1:] != image[..., :1]).any()),
            "size": size,
            "corners": corners * placed,
            "detected": undetected if for_eyes else subject.detected,
            "eyes": eyes if _within(eyes.ravel().tolist(), corners.tolist()) else eyes * np.nan,
            "annotated": annotated,
            "found": placed and (given is not None or np.isfinite(subject.detected[0, 0])),
        }


def _within(eyes: Sequence[float], corners: Sequence[int]) -> bool:
    """Whether both eyes lie in a box, and apart."""
    left, top, right, bottom = corners
    across = left <= eyes[0] <= eyes[2] - 1 < right
    return across and top <= min(eyes[1], eyes[3]) and max(eyes[1], eyes[3]) <= bottom
