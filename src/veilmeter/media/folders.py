"""Folders: of images, of a MOT sequence, and of footage of any kind."""

import logging
import math
import os
import re
from collections.abc import Sequence
from configparser import ConfigParser
from configparser import Error as ConfigError
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.media.still import STILL_FORMATS, read_pages
from veilmeter.media.stills import StillSource
from veilmeter.media.window import Window

VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for family in (
        "mp4 m4v mov qt 3gp 3g2 lrv mkv webm avi wmv asf flv ogv mxf nut dv dav gif",
        "ts mts m2ts m2t mpg mpeg vob mod m2v h264 264 h265 265 hevc ivf mjpeg mjpg y4m",
    )
    for suffix in family.split()
)
_NUMBERED = re.compile(r"(.*?)([0-9]+)(\D*)", re.DOTALL)


def natural_key(path: Path) -> tuple[list[list[str | int]], str]:
    """Sorts `frame2` before `frame10`, whatever the letter case."""
    parts = (re.split(r"([0-9]+)", part.casefold()) for part in (*path.parent.parts, path.stem))
    runs = [[int(run) if odd % 2 else run for odd, run in enumerate(part)] for part in parts]
    return runs, str(path)


def visible_files(folder: Path) -> list[Path]:
    """The files in and under `folder`, in natural order, without hidden ones."""

    def refuse(error: OSError) -> NoReturn:
        raise InputError(f"{error.strerror}. Make it readable, or remove it.", error.filename)

    found: list[Path] = []
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        above = {parent.resolve() for parent in (Path(root), *Path(root).parents)}
        folders[:] = [
            name
            for name in folders
            if not _is_hidden(name) and Path(root, name).resolve() not in above  # A link loop.
        ]
        found += filter(_is_ordinary, (Path(root, name) for name in names))
    return sorted(found, key=natural_key)


def is_footage(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_SUFFIXES or file.suffix.lower() in STILL_FORMATS


def is_still(file: Path) -> bool:
    """By its name. A GIF counts as a video."""
    return file.suffix.lower() in STILL_FORMATS and file.suffix.lower() not in VIDEO_SUFFIXES


def is_image(file: Path) -> bool:
    """Whether it counts among a folder's images: a still, or a GIF that does not move."""
    known = file.suffix.lower() in STILL_FORMATS and not file.is_dir() and not _is_special(file)
    return known and (is_still(file) or len(read_pages(file)) == 1)


def footage_files(folder: Path) -> list[Path]:
    """The videos and stills in and under `folder`, in natural order, without hidden ones."""
    return [file for file in visible_files(folder) if is_footage(file)]


def is_sequence_folder(folder: Path) -> bool:
    """Whether it is laid out as a MOT sequence: with `seqinfo.ini`, or numbers in `img1/`."""
    if _child(folder, "seqinfo.ini"):
        return True
    images = _child(folder, "img1")
    return bool(images and images.is_dir() and any(f.stem.isdecimal() for f in images.iterdir()))


def open_folder(folder: Path, window: Window | None) -> StillSource:
    """A folder's own images, or those of a MOT sequence, as one sequence."""
    if is_sequence_folder(folder):
        return _open_sequence(folder, window)
    source = StillSource(folder, _images(folder), window)
    numbers = _numbers(source.files)
    # Photos skip numbers freely. Frames of a video mostly follow one another.
    if (gap := _first_gap(numbers)) and np.median(np.diff(numbers)) <= 2:
        source.note(f"frames may be missing: the numbers jump after {source.files[gap - 1].name}.")
    return source


def default_boxes(sequence: Path) -> Path | None:
    truth = _child(sequence, "gt")
    return truth and _child(truth, "gt.txt")


def image_folder(sequence: Path) -> Path:
    ini = _child(sequence, "seqinfo.ini")
    name = (_read_seqinfo(ini).get("imdir") if ini else None) or "img1"
    home = _child(sequence, name) or sequence / name
    if not home.is_dir():
        raise InputError(f"has no image folder {name!r}. Restore it, or mend imDir.", sequence)
    return home


def _open_sequence(folder: Path, window: Window | None) -> StillSource:
    ini = _child(folder, "seqinfo.ini")
    info = _read_seqinfo(ini) if ini else {}
    files = _images(image_folder(folder))
    suffix = "." + info.get("imext", "").lower().lstrip(".")
    files = [file for file in files if file.suffix.lower() == suffix] or files
    _check_numbering(files)
    source = StillSource(folder, files, window)
    source.default_boxes = default_boxes(folder)
    if rate := _positive(info, "frameRate", ini):
        source.fps, source.times = rate, np.arange(len(source)) / rate
    if (length := _positive(info, "seqLength", ini)) and length != len(source):
        source.note(f"seqinfo.ini says {length:.0f} frames, but there are {len(source)} images.")
    return source


def _check_numbering(files: Sequence[Path]) -> None:
    """Refuse a MOT sequence with a missing or stray image, which would move every later box."""
    numbers = _numbers(files)
    strays = [file for file in files if not file.stem.isdecimal()]
    if 0 < len(strays) < len(files):
        raise InputError("is not a numbered frame like the others. Move it away.", strays[0])
    gap = _first_gap(numbers)
    if not numbers or (numbers[0] <= 1 and not gap):
        return
    cause = (
        f"{files[gap - 1].name} is followed by {files[gap].name}"
        if gap
        else f"the first image is {files[0].name}"
    )
    raise InputError(
        f"{cause}, so boxes would land on the wrong frames. Restore the missing images, or give "
        "this folder itself as the source, where boxes can follow the images' numbers.",
        files[0].parent,
    )


def _images(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if _is_ordinary(file) and is_image(file)]
    if not files:
        raise InputError(
            "holds no images. Give a video, an image, a folder of images or a MOT sequence.", folder
        )
    return sorted(files, key=natural_key)


def _numbers(files: Sequence[Path]) -> list[int]:
    """Each file's number, where the names differ in nothing else."""
    matches = [match for file in files if (match := _NUMBERED.fullmatch(file.stem))]
    alike = len({(match[1], match[3]) for match in matches}) == 1
    return [int(match[2]) for match in matches] if alike and len(matches) == len(files) else []


def _first_gap(numbers: Sequence[int]) -> int | None:
    return next((i for i, (a, b) in enumerate(pairwise(numbers), 1) if b != a + 1), None)


def _read_seqinfo(path: Path) -> dict[str, str]:
    parser = ConfigParser(
        interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes=(";", "#")
    )
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    try:
        parser.read_file(["[Sequence]", *(line.strip() for line in lines)])
    except ConfigError as error:
        raise InputError("is not an INI file. Write lines such as frameRate=30.", path) from error
    info = {
        key: (value or "").strip("\"'")
        for section in parser.sections()
        if section.strip().lower() == "sequence"
        for key, value in parser[section].items()
    }
    known = {"name", "imdir", "framerate", "seqlength", "imext", "imwidth", "imheight"}
    if any(lines) and not info.keys() & known:
        raise InputError("has no [Sequence] keys. Save it as UTF-8, or remove it.", path)
    return info


def _positive(info: dict[str, str], key: str, path: Path | None) -> float | None:
    if not (text := info.get(key.lower())):
        return None
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise InputError(f"{key} is {text!r}. Write a number above 0, such as 30.", path)
    return value


def _child(folder: Path, name: str) -> Path | None:
    """The entry with this name in any letter case."""
    entries = folder.iterdir() if folder.is_dir() else ()
    return next((e for e in entries if e.name.lower() == name.lower() and not _is_special(e)), None)


def _is_ordinary(entry: Path) -> bool:
    """Neither hidden nor special. A special one is skipped with a warning."""
    if _is_hidden(entry.name):
        return False
    if special := _is_special(entry):
        logging.getLogger("veilmeter").warning("%s: skipped, as it is not a regular file.", entry)
    return not special


def _is_special(entry: Path) -> bool:
    """A pipe, socket or device, which could hang whoever opens it."""
    return not entry.is_file() and not entry.is_dir() and entry.exists()


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")
