"""Lists a folder's footage and gives each file its boxes, for `apply` and `audit` alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations import BoxOptions, boxes_for
from veilmeter.core.boxes import UNTRACKED, Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.images import Size
from veilmeter.media.folders import (
    default_boxes,
    image_folder,
    is_footage,
    is_image,
    is_sequence_folder,
    visible_files,
)
from veilmeter.media.orientation import Orientation
from veilmeter.media.still import STILL_FORMATS, Page, read_pages


class Matched(NamedTuple):
    #: None to find the faces.
    boxes: Path | Boxes | None
    #: Why it has none, though boxes were given.
    problem: str | None = None


def footage_names(folder: Path, files: list[Path]) -> list[Path]:
    """The footage's names within `folder`, with each MOT sequence's images as one."""
    sequences = {}
    for parent in {file.parent.parent for file in files} - {folder, folder.parent}:
        if is_sequence_folder(parent):
            try:
                sequences[image_folder(parent)] = parent
            except InputError:  # Opening the sequence reports it.
                sequences[parent / "img1"] = parent
    entries = (
        sequences.get(file.parent, file) if file.suffix.lower() in STILL_FORMATS else file
        for file in filter(is_footage, files)
    )
    return [entry.relative_to(folder) for entry in dict.fromkeys(entries)]


def match_boxes(
    folder: Path, names: Sequence[Path], given: Path | Boxes | None, options: BoxOptions
) -> list[Matched] | None:
    """Each name's boxes; None if tracks show the folder's stills to be one sequence."""
    if given is None:
        return [Matched(default_boxes(folder / name)) for name in names]
    if isinstance(given, Path) and given.is_dir():
        return list(map(_BoxFolder(given, names).match, names))
    if isinstance(given, Path) and is_blank(given):
        return [Matched(given)] * len(names)
    if (shares := _share_boxes(folder, names, given, options)) is None:
        return None
    alone = Matched(None, "the box file is for the stills. Give this one on its own.")
    return [Matched(shares[name]) if name in shares else alone for name in names]


def lone_boxes(given: Path | Boxes | None, name: Path) -> Path | Boxes | None:
    """Of a folder, the file of this name. Without one, it has a file a frame, as for YOLO."""
    if isinstance(given, Path) and given.is_dir():
        found = _BoxFolder(given, [name]).candidates(name)
        return found[0] if len(found) == 1 else given
    return given


def is_blank(path: Path) -> bool:
    """As `track` and YOLO leave a box file where they found nothing."""
    return path.is_file() and path.stat().st_size < 64 and not path.read_bytes().strip()


class _BoxFolder:
    """Matches `a/clip.mp4` with `a/clip.mp4.txt`, `a/clip.txt` or `clip.txt`, of any suffix."""

    def __init__(self, folder: Path, names: Iterable[Path]) -> None:
        self._folder = folder
        self._users = Counter(key for name in names for key in self._keys(name))
        self._files: dict[str, list[Path]] = defaultdict(list)
        for file in visible_files(folder):
            name = file.relative_to(folder)
            name = name.parent.parent if name.match("*/gt/gt.txt") else name.with_suffix("")
            if not is_footage(file):
                self._files[name.as_posix().casefold()].append(file)

    @staticmethod
    def _keys(name: Path) -> list[str]:
        ways = (name, name.with_suffix(""), Path(name.name), Path(name.stem))
        return list(dict.fromkeys(way.as_posix().casefold() for way in ways))

    def candidates(self, name: Path) -> list[Path]:
        """The files of the most exact name that belongs to no other footage."""
        full, *looser = self._keys(name)
        keys = [full, *(key for key in looser if self._users[key] == 1)]
        return next((self._files[key] for key in keys if key in self._files), [])

    def match(self, name: Path) -> Matched:
        found = self.candidates(name)
        if len(found) > 1:
            return Matched(None, f"{found[0].name} and {found[1].name} both fit it. Keep one.")
        if not found:
            return Matched(
                None,
                f"no file in {self._folder.name} holds its boxes alone. Add {name}.txt there; "
                "an empty file means that there is nothing to cover.",
            )
        return Matched(found[0])


@dataclass
class _Stills:
    """As much of a source as boxes are tied to."""

    name: str
    sizes: NDArray[np.int64]
    image_names: tuple[str, ...] | None
    orientations: list[Orientation]
    cameras: tuple[range, ...]
    times: NDArray[np.float64] | None = None
    fps: float | None = None


def _share_boxes(
    folder: Path, names: Sequence[Path], given: Path | Boxes, options: BoxOptions
) -> dict[Path, Boxes] | None:
    """Each still's rows of one box file; None if tracks show the stills to be one sequence."""
    # A numbered row counts the folder's own images, as in `track` and every other command.
    own_first = sorted(names, key=lambda name: len(name.parts) > 1)
    frames = [(name, page) for name in own_first for page in _pages(folder / name)]
    known = [page for _, page in frames if page]
    if not known:
        raise InputError(
            "one box file can serve only a folder of stills. Give a folder of box files, named "
            "like the videos.",
            folder,
        )
    stills = _Stills(
        folder.resolve().name,
        np.array([(page or known[0]).size for _, page in frames]),
        tuple(name.as_posix() for name, _ in frames),
        [page.orientation if page else Orientation() for _, page in frames],
        (range(len(frames)),),
    )
    boxes = boxes_for(given, stills, options, cover=True)
    if _follows_a_target(boxes) and len(frames[boxes.frame.max()][0].parts) == 1:
        return None
    shares, first = {}, 0
    for name, count in Counter(name for name, _ in frames).items():
        shares[name] = boxes_of_frames(boxes, first, count)
        first += count
    return shares


def _follows_a_target(boxes: Boxes) -> bool:
    """Ids alone do not tell, since `track` gives one to each face of unrelated photos."""
    visits = np.unique(np.c_[boxes.track, boxes.frame][boxes.track != UNTRACKED], axis=0)
    return len(np.unique(visits[:, 0])) < len(visits)


def boxes_of_frames(boxes: Boxes, first: int, count: int) -> Boxes:
    """The sorted rows of these frames, counted from the first of them."""
    own = boxes[slice(*np.searchsorted(boxes.frame, [first, first + count]))]
    return replace(own, frame=own.frame - first)


def page_sizes(file: Path) -> list[Size | None]:
    return [page.size if page else None for page in _pages(file)]


def _pages(file: Path) -> Sequence[Page | None]:
    """A damaged still keeps its place, so that the rest get their own boxes. It fails later."""
    try:
        return read_pages(file) if is_image(file) else []
    except InputError:
        return [None]
