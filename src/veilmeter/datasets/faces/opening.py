"""Tells a face set's layout, and splits it into gallery and probes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from veilmeter.core.errors import InputError, unknown_name
from veilmeter.core.images import Image, image_problem
from veilmeter.core.options.measuring import SetOptions
from veilmeter.datasets.faces import market, research
from veilmeter.datasets.faces.manifest import read_manifest
from veilmeter.datasets.faces.model import FacePicture, FaceSet, still_files
from veilmeter.media.folders import VIDEO_SUFFIXES
from veilmeter.media.still import STILL_FORMATS

#: A folder, a manifest, or each person's pictures as arrays or paths.
FacesLike: TypeAlias = str | PathLike[str] | Mapping[str, Iterable[Image | str | PathLike[str]]]
_WITH_EYE_FILES = "feret", "scface", "chokepoint"
LAYOUTS = ("folders", *_WITH_EYE_FILES, "market")
#: PCA's time grows with the cube of the gallery, and its memory with the square.
MAX_GALLERY = 6000
#: No recogniser of bodies needs PCA. This holds Market-1501's whole gallery.
MAX_GALLERY_OF_BODIES = 20_000


def open_face_set(given: FacesLike, options: SetOptions, *, bodies: bool = False) -> FaceSet:
    """The set's pictures, each marked as gallery or probe. No pixel is read yet.

    Raises:
        InputError: the set cannot be read, or has too few people or pictures.
    """
    for name, value, least in (("gallery", options.gallery, 1), ("people", options.people, 2)):
        if value is not None and value < least:
            raise InputError(f"--{name} must be at least {least}, not {value}.")
    if isinstance(given, Mapping):
        face_set = _from_mapping(given)
    else:
        face_set = _read(Path(given).expanduser().absolute(), options)
    if options.distance is not None and face_set.layout != "scface":
        raise InputError("--distance is for SCface only. Leave it out.")
    if options.probes is not None and face_set.layout in ("manifest", "given"):
        raise InputError("--probes goes with a gallery folder. Leave it out.")
    face_set.pictures = _split(face_set, options.gallery)
    require_people(face_set)
    if options.people is not None:
        _draw(face_set, options.people, options.seed)
    limit = MAX_GALLERY_OF_BODIES if bodies else MAX_GALLERY
    if (count := face_set.gallery_counts().total()) > limit:
        raise InputError(
            f"{face_set.name} has {count:,} gallery pictures, and the limit is {limit:,}. "
            "Choose fewer with --people or --gallery."
        )
    return face_set


def require_people(face_set: FaceSet) -> None:
    """Leave out the probes that nobody could name, and stop if no rate can be measured."""
    enrolled = face_set.gallery_counts()
    cameras = defaultdict[str, set[int | None]](set)
    for each in face_set.pictures:
        if each.in_gallery:
            cameras[each.person].add(each.camera)
    pictures, face_set.pictures = face_set.pictures, []
    for each in pictures:
        if each.person not in enrolled:
            face_set.leave_out("of someone with no gallery picture", each.name)
        elif not (each.in_gallery or each.camera is None or cameras[each.person] - {each.camera}):
            face_set.leave_out("of someone with no gallery picture by another camera", each.name)
        else:
            face_set.pictures.append(each)
    if len(enrolled) < 2:
        problem = (
            f"has {'only one person' if enrolled else 'nobody'} in its gallery, and recognition "
            "needs at least two people. Give a folder that holds a folder for each person"
        )
    elif all(each.in_gallery for each in face_set.pictures):
        problem = "has no probes. People need more pictures than go into the gallery (--gallery)"
    else:
        return
    causes = "".join(
        f" Left out as {cause}: {len(names):,}, such as {names[0]}."
        for cause, names in face_set.left_out.items()
    )
    raise InputError(f"{face_set.name} {problem}.{causes}")


def _from_mapping(given: Mapping[str, Iterable[Image | str | PathLike[str]]]) -> FaceSet:
    face_set = FaceSet("faces", "given")
    for person, pictures in given.items():
        for each in pictures:
            if isinstance(each, str | PathLike):
                face_set.pictures.append(FacePicture(Path(each).absolute(), str(person)))
            elif problem := image_problem(each):
                raise InputError(f"a picture of {person!r} {problem}.")
            else:
                face_set.pictures.append(FacePicture(each, str(person)))
    return face_set


def _read(path: Path, options: SetOptions) -> FaceSet:
    for each in (path, options.probes, options.eyes):
        if each is not None and not each.exists():
            raise InputError("does not exist. Check the path.", each)
    if path.suffix.lower() in {*STILL_FORMATS, *VIDEO_SUFFIXES} and path.is_file():
        raise InputError("is not a face set. Give a folder that holds one for each person.", path)
    face_set = read_manifest(path) if path.is_file() else _read_folder(path, options)
    if options.eyes is not None and face_set.layout not in _WITH_EYE_FILES:
        return research.with_eyes(face_set, options.eyes)
    return face_set


def _read_folder(folder: Path, options: SetOptions) -> FaceSet:
    files = still_files(folder)
    if not files:
        raise InputError("holds no pictures. Give a folder that holds one for each person.", folder)
    given_probes = options.probes and options.probes.absolute()
    layout = options.layout.lower() if options.layout else _layout(files, folder, given_probes)
    if layout not in LAYOUTS:
        raise unknown_name("layout", layout, LAYOUTS)
    face_set = FaceSet(folder.resolve().name, "gallery and probes", inputs=[folder])
    parts = {child.name.lower(): child for child in folder.iterdir() if child.is_dir()}
    gallery, probes = parts.get("gallery"), parts.get("probes") or parts.get("probe")
    if given_probes is not None:
        gallery, probes = folder, given_probes
        face_set.inputs.append(probes)
        files += still_files(probes)
    if layout == "market":
        return market.read_market(folder, files, given_probes)
    if layout == "feret":
        return research.read_feret(folder, files, options.eyes)
    if layout == "scface":
        return research.read_scface(folder, files, options.eyes, options.distance)
    if layout == "chokepoint":
        return research.read_chokepoint(folder, files, options.eyes)
    if gallery and probes:
        for part in (gallery, probes):
            for file in still_files(part):
                # A picture outside any person's folder is named after its person.
                person = file.stem if file.parent == part else file.relative_to(part).parts[0]
                face_set.pictures.append(FacePicture(file, person.casefold(), part is gallery))
        return face_set
    face_set.layout = "folders"
    for file in files:
        if file.parent == folder:
            face_set.leave_out("in no person's folder", file.name)
        else:
            face_set.pictures.append(FacePicture(file, file.relative_to(folder).parts[0]))
    return face_set


def _layout(files: list[Path], folder: Path, probes: Path | None) -> str:
    """The data set whose names most of the files have."""
    counts = {
        "feret": sum(bool(research.FERET.fullmatch(file.stem)) for file in files),
        "scface": sum(bool(research.SCFACE.fullmatch(file.stem)) for file in files),
        "chokepoint": sum(bool(research.CHOKEPOINT.fullmatch(file.parent.name)) for file in files),
        "market": sum(bool(market.MARKET.fullmatch(file.stem)) for file in files),
    }
    # Without queries, its crops may have been sorted into a folder for each person.
    counts["market"] *= bool(probes) or any(
        market.in_gallery(f, folder, None) is False for f in files
    )
    # Names such as 001_frontal are common outside SCface too.
    counts["scface"] *= any("_cam" in file.stem.lower() for file in files)
    return next((name for name, count in counts.items() if 2 * count > len(files)), "folders")


def _split(face_set: FaceSet, wanted: int | None) -> list[FacePicture]:
    """Each person's first pictures are the gallery. Where the layout says, `wanted` only trims."""
    totals, taken = Counter(each.person for each in face_set.pictures), Counter[str]()
    pictures = []
    for each in face_set.pictures:
        if each.in_gallery is None:
            room = taken[each.person] < (wanted or max(1, totals[each.person] // 2))
            each = replace(each, in_gallery=room)
        elif each.in_gallery and taken[each.person] == wanted:
            continue
        taken[each.person] += bool(each.in_gallery)
        pictures.append(each)
    return pictures


def _draw(face_set: FaceSet, count: int, seed: int) -> None:
    probed = sorted({each.person for each in face_set.pictures if not each.in_gallery})
    if count > len(probed):
        face_set.notes.append(f"--people asks for {count}, but only {len(probed)} have probes.")
    drawn = {
        probed[index] for index in np.random.default_rng(seed).permutation(len(probed))[:count]
    }
    face_set.pictures = [each for each in face_set.pictures if each.person in drawn]
    require_people(face_set)
