"""Lists the footage of a run, and gives each piece its boxes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED, Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import BoxOptions
from veilmeter.core.targets import Targets
from veilmeter.datasets.naming import companions
from veilmeter.execution import Runner
from veilmeter.media import Source
from veilmeter.media.folders import (
    default_boxes,
    image_folder,
    is_footage,
    is_image,
    is_sequence_folder,
    visible_files,
)
from veilmeter.media.orientation import Orientation
from veilmeter.media.still import STILL_FORMATS, StillPage, read_pages
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.targets import Given, is_blank, or_own_boxes, read_given, resolve_targets


@dataclass(frozen=True, kw_only=True)
class Item:
    """A video, a still or a sequence, with the boxes that were given for it."""

    #: Its path within the folder of a batch; else its own name.
    name: str
    source: Path | Source
    boxes: tuple[Given, ...] = ()
    #: Whether it is one of many. Its box file may then be empty.
    in_batch: bool = False
    #: Why it cannot be done, where that is known before it is opened.
    problem: str | None = None
    #: What was found in it already, where it was searched as a frame of a film.
    found: Targets | None = None

    def paths(self) -> list[Path]:
        """The files and folders that are read for it."""
        footage = self.source.files if isinstance(self.source, Source) else [self.source]
        return [*footage, *(given for given in self.boxes if isinstance(given, Path))]

    def needs_search(self, finder: Finder) -> bool:
        return self.problem is None and finder.is_needed(self.boxes)

    def targets(
        self,
        source: Source,
        options: BoxOptions,
        finder: Finder,
        runner: Runner,
        *,
        may_be_empty: bool = False,
    ) -> Targets:
        """What is to be covered in it. `source` is its opened footage."""
        given, search = ((*self.boxes, self.found), None) if self.found else (self.boxes, finder)
        may_be_empty = may_be_empty or self.in_batch
        return resolve_targets(source, given, options, search, runner, may_be_empty=may_be_empty)


AnyItem = TypeVar("AnyItem", bound=Item)


def name_of(source: Source) -> str:
    path = source.path
    return source.name if path is None else path.resolve().name if path.is_dir() else path.name


def lone_item(source: Source, given: Sequence[Given], finder: Finder) -> Item:
    """A folder of boxes gives the file of its name. Without one, it has a file a frame."""
    name = Path(name_of(source))

    def own(boxes: Given) -> Given:
        if not (isinstance(boxes, Path) and boxes.is_dir()):
            return boxes
        fitting = _box_files(boxes, [name])[name]
        return fitting[0] if len(fitting) == 1 else boxes

    boxes = or_own_boxes([own(each) for each in given], source.default_boxes, finder)
    return Item(name=str(name), source=source, boxes=boxes)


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


def folder_items(
    folder: Path, files: list[Path], given: Sequence[Given], options: BoxOptions, finder: Finder
) -> list[Item] | None:
    """An item for each video, still and MOT sequence; None if the boxes show it to be one film."""
    names = footage_names(folder, files)
    if not names:
        raise InputError("holds no videos or images. Check the path.", folder)
    columns = []
    for boxes in given:
        if (shares := _shared_out(boxes, folder, names, options)) is None:
            return None
        columns.append(shares)
    items = []
    for name, *shares in zip(names, *columns, strict=True):
        own = [share for share in shares if not isinstance(share, str)]
        items.append(
            Item(
                name=name.as_posix(),
                source=folder / name,
                boxes=or_own_boxes(own, default_boxes(folder / name), finder),
                in_batch=True,
                problem=next((share for share in shares if isinstance(share, str)), None),
            )
        )
    return items


def _shared_out(
    given: Given, folder: Path, names: list[Path], options: BoxOptions
) -> Sequence[Given | str] | None:
    """Each name's part of the boxes, or why it has none."""
    if isinstance(given, Path) and given.is_dir():
        return [_only(files, name, given) for name, files in _box_files(given, names).items()]
    if isinstance(given, Path) and is_blank(given):
        return [given] * len(names)
    # A numbered row counts the folder's own images first, as in `track` and every other command.
    own_first = sorted(names, key=lambda name: len(name.parts) > 1)
    frames = [(name, page) for name in own_first for page in pages_of(folder / name)]
    targets, _ = read_given(given, _Stills.of(folder, frames), options, True, False)
    boxes = targets.boxes
    if _is_film(boxes) and len(frames[boxes.frame.max()][0].parts) == 1:
        return None
    shares, first = {}, 0
    for name, count in Counter(name for name, _ in frames).items():
        shares[name] = targets.of_frames(range(first, first := first + count))
    alone = "the box file is for the stills. Give this one on its own."
    return [shares.get(name, alone) for name in names]


def _box_files(folder: Path, names: list[Path]) -> dict[Path, list[Path]]:
    files = (file.relative_to(folder) for file in visible_files(folder) if not is_footage(file))
    groups = companions(names, files).items()
    return {name: [folder / file for file in next(iter(own), [])] for name, own in groups}


def _only(files: list[Path], name: Path, folder: Path) -> Path | str:
    if len(files) > 1:
        return f"{files[0].name} and {files[1].name} both fit it. Keep one."
    missing = (
        f"no file in {folder.name} holds its boxes alone. Add {name}.txt there; an empty file "
        "means that there is nothing to cover."
    )
    return files[0] if files else missing


def _is_film(boxes: Boxes) -> bool:
    """Whether a track runs through several stills. Ids alone do not tell: photos get them too."""
    visits = np.unique(np.c_[boxes.track, boxes.frame][boxes.track != UNTRACKED], axis=0)
    return len(np.unique(visits[:, 0])) < len(visits) or (boxes.step > 1 and len(boxes) > 0)


def pages_of(file: Path) -> Sequence[StillPage | None]:
    """A damaged still keeps its place, so that the rest get their own boxes. It fails later."""
    try:
        return read_pages(file) if is_image(file) else []
    except InputError:
        return [None]


@dataclass
class _Stills:
    """A folder's stills, as the footage that one box file is tied to."""

    name: str
    files: tuple[Path, ...]
    sizes: NDArray[np.int64]
    image_names: tuple[str, ...] | None
    orientations: list[Orientation]
    cameras: tuple[range, ...]
    times: NDArray[np.float64] | None = None
    fps: float | None = None

    @classmethod
    def of(cls, folder: Path, frames: list[tuple[Path, StillPage | None]]) -> "_Stills":
        known = [page for _, page in frames if page]
        if not known:
            raise InputError(
                "one box file can serve only a folder of stills. Give a folder of box files, "
                "named like the videos.",
                folder,
            )
        return cls(
            folder.resolve().name,
            tuple(dict.fromkeys(folder / name for name, _ in frames if len(name.parts) == 1)),
            np.array([(page or known[0]).size for _, page in frames]),
            tuple(name.as_posix() for name, _ in frames),
            [page.orientation if page else Orientation() for _, page in frames],
            (range(len(frames)),),
        )
