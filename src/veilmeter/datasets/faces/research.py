"""The three data sets of Korshunov's paper, known by the names of their files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from veilmeter.annotations import read_table
from veilmeter.annotations.table import read_bytes, read_text
from veilmeter.annotations.xml import parse_xml
from veilmeter.core.errors import InputError, unknown_name
from veilmeter.datasets.faces.model import EyePixels, FacePicture, FaceSet, eye_pixels
from veilmeter.media.folders import visible_files

#: Grey, as in `00002fa010_930831`, and colour, as in `00545_940519_hl_a`.
FERET = re.compile(r"(\d{5})(?:([a-z]{2})\d{3}[a-z]*_\d{6}|_\d{6}_([a-z]{2})(?:_[a-z])?)", re.I)
SCFACE = re.compile(r"(\d{3})_(?:(frontal)|cam(\d)(?:_(\d))?|[lr]\d)", re.I)
#: The folder of a sequence, as in `P2E_S1_C1.2`.
CHOKEPOINT = re.compile(r"P\d[EL]_S\d_C\d(?:\.\d)?", re.I)
DISTANCES = {"far": "1", "mid": "2", "close": "3"}
_VISIBLE_CAMERAS = "12345"
_EYE_FILE = re.compile(r".*coords.*|(all|.*annotations?)\.txt", re.I)


def read_feret(folder: Path, files: list[Path], eyes: Path | None) -> FaceSet:
    """Read FERET. `fa` is the gallery and `fb` the probes, as in the paper."""
    face_set = FaceSet(folder.name, "feret", inputs=[folder])
    for file, match in _named(face_set, files, FERET):
        pose = (match[2] or match[3]).lower()
        if pose in ("fa", "fb"):
            face_set.pictures.append(FacePicture(file, match[1], pose == "fa"))
        else:
            face_set.leave_out("neither fa nor fb", file.name)
    return with_eyes(face_set, eyes or folder)


def read_scface(
    folder: Path, files: list[Path], eyes: Path | None, distance: str | None
) -> FaceSet:
    """Read SCface.

    The frontal mugshots are the gallery, and the five visible-light cameras the probes.
    """
    wanted = None if distance is None else DISTANCES.get(distance.lower(), distance)
    if distance is not None and wanted not in DISTANCES.values():
        raise unknown_name("distance", distance, DISTANCES)
    face_set = FaceSet(folder.name, "scface", inputs=[folder])
    for file, match in _named(face_set, files, SCFACE):
        person, frontal, camera, taken_at = match.groups()
        if not frontal and not (taken_at and camera in _VISIBLE_CAMERAS):
            face_set.leave_out("infrared or turned", file.name)
        elif frontal or wanted in (None, taken_at):
            face_set.pictures.append(FacePicture(file, person, bool(frontal)))
    if distance is None:
        face_set.notes.append(
            "SCface's three distances were measured together. The paper takes each on its own: "
            "add --distance far, mid or close."
        )
    return with_eyes(face_set, eyes or folder)


def _named(
    face_set: FaceSet, files: list[Path], pattern: re.Pattern[str]
) -> Iterator[tuple[Path, re.Match[str]]]:
    """The files that fit the pattern, each name once: these sets ship copies in several folders."""
    seen = set()
    for file in files:
        match = pattern.fullmatch(file.stem)
        if match is None:
            face_set.leave_out("not named as in this layout", file.name)
        elif file.stem.lower() in seen:
            face_set.leave_out("a second file of the same name", file.name)
        else:
            seen.add(file.stem.lower())
            yield file, match


def with_eyes(face_set: FaceSet, place: Path) -> FaceSet:
    """Add the eyes from a table of names and points, or from the eye files in a folder."""
    stems = [file.stem.lower() for file in face_set.files]
    known: dict[str, EyePixels] = {}
    wanted = set(stems)
    for file in visible_files(place) if place.is_dir() else [place]:
        if file.suffix.lower() == ".txt" and file.stem.lower() in wanted:
            known |= _colour_feret_eyes(file)
        elif file == place or _EYE_FILE.fullmatch(file.name):
            known |= read_eye_table(file)
            face_set.inputs.append(file)
    if len(wanted) < len(stems):
        raise InputError("names pictures that several people share. Use a CSV manifest.", place)
    if wanted.isdisjoint(known) and place not in face_set.inputs[:1]:
        raise InputError("has no eyes for any of the pictures. Check --eyes.", place)
    if unknown := len(wanted - known.keys()):
        face_set.notes.append(
            f"{unknown:,} of {len(stems):,} pictures have no annotated eyes, and were cut by their "
            "box. Give the set's coordinate file with --eyes."
        )
    pictures = zip(face_set.pictures, stems, strict=True)
    face_set.pictures = [replace(each, eyes=known.get(stem)) for each, stem in pictures]
    return face_set


def read_eye_table(path: Path) -> dict[str, EyePixels]:
    """FERET's `coords.3368` and SCface's annotations: a name, both eyes, then other points."""
    table = read_table(path)
    eyes = {}
    for line, cells in table:
        if len(cells) < max(5, table.usual_width()) and (len(cells) < 5 or line == table.lines[-1]):
            raise table.wrong_width(line, len(cells), max(5, table.usual_width()))
        points = [table.number(cell, line) for cell in cells[1:5]]
        eyes[Path(cells[0]).stem.lower()] = eye_pixels(points)
    return eyes


def _colour_feret_eyes(path: Path) -> dict[str, EyePixels]:
    pairs = re.findall(r"(?:left|right)_eye_coordinates\s*=\s*(\d+)\s+(\d+)", read_text(path), re.I)
    points = [float(number) for pair in pairs for number in pair]
    return {path.stem.lower(): eye_pixels(points)} if len(points) == 4 else {}


def read_chokepoint(folder: Path, files: list[Path], eyes: Path | None) -> FaceSet:
    """Read ChokePoint. A person's first sequence is their gallery, as its frames are alike."""
    place = eyes or folder
    truths = [f for f in visible_files(place) if f.suffix.lower() == ".xml"] or [place]
    frames = {(f.parent.name.upper(), int(f.stem)): f for f in files if f.stem.isdecimal()}
    sequences = {sequence for sequence, _ in frames}
    face_set = FaceSet(folder.name, "chokepoint", inputs=[folder])
    for truth in filter(Path.is_file, truths):
        named = CHOKEPOINT.search(truth.stem)
        root = parse_xml(read_bytes(truth), truth)
        sequence = (named[0] if named else root.value("name")).upper()
        if sequence not in sequences:
            continue
        sequences.remove(sequence)
        face_set.inputs.append(truth)
        for frame in root.all("frame"):
            for person in frame.all("person"):
                name = f"{sequence}/{frame.value('number')}"
                file = frames.get((sequence, int(frame.number("number"))))
                points = person.all("leftEye") + person.all("rightEye")
                if person.value("id").lower() in ("unknown", ""):
                    face_set.leave_out("of an unknown person", name)
                elif file is None:
                    face_set.leave_out("annotated, but not there", name)
                elif len(points) != 2:
                    raise person.error("it needs a leftEye and a rightEye")
                else:
                    found = eye_pixels([n for point in points for n in point.numbers("x", "y")])
                    face_set.pictures.append(FacePicture(file, person.value("id"), eyes=found))
    if not face_set.pictures:
        raise InputError(
            "has no ChokePoint XML that names people in these sequences. "
            "Give the ground truth's folder with --eyes.",
            place,
        )
    if sequences:
        face_set.notes.append(f"No XML names the people in {', '.join(sorted(sequences))}.")
    return _split_by_sequence(face_set)


def _split_by_sequence(face_set: FaceSet) -> FaceSet:
    face_set.pictures.sort(key=lambda each: each.name.upper())
    sequences = [file.parent.name for file in face_set.files]
    first = {p.person: s for p, s in reversed(list(zip(face_set.pictures, sequences, strict=True)))}
    split = [
        replace(each, in_gallery=first[each.person] == sequence)
        for each, sequence in zip(face_set.pictures, sequences, strict=True)
    ]
    if all(each.in_gallery for each in split):
        face_set.notes.append(
            "Each person is in one sequence only, so gallery and probes are frames of one walk. "
            "That helps any recogniser."
        )
        return face_set
    return replace(face_set, pictures=split)
