"""Decides which protected file is audited against which original."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from veilmeter.annotations import BoxOptions
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.output import LISTING
from veilmeter.media import Source, SourceLike, is_sequence_folder, open_source
from veilmeter.media.folders import visible_files
from veilmeter.pipeline.plan import footage_names, lone_boxes, match_boxes
from veilmeter.pipeline.scored import BoxesLike
from veilmeter.vision.align.alignment import open_protected

#: Files that a protected folder may hold without an original.
_HARMLESS = (LISTING, ".ds_store", "seqinfo.ini")


@dataclass(frozen=True)
class Item:
    """An original video, still or sequence, and what was made of it."""

    original_name: str
    protected_name: str
    original: Path | Source
    protected: Path | Source
    #: None to find the faces.
    boxes: Path | Boxes | None = None
    #: Why it cannot be audited, where that is known before it is opened.
    problem: str | None = None
    in_batch: bool = False

    @property
    def note_subject(self) -> str:
        return self.original_name if self.in_batch else ""

    def files(self) -> list[Path]:
        """All that its audit reads."""
        found: list[Path] = []
        for given in (self.original, self.protected, self.boxes):
            if isinstance(given, Source):
                found += given.files
            elif isinstance(given, Path):
                found += visible_files(given) if given.is_dir() else [given]
        if self.boxes is None and isinstance(self.original, Source):
            found += filter(None, [self.original.default_boxes])
        return found


@dataclass(frozen=True)
class Plan:
    items: list[Item]
    batch: bool = False
    #: Originals that have no output, and files in the protected folder that have no original.
    missing: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)


def make_plan(
    original: SourceLike,
    protected: SourceLike,
    boxes: BoxesLike | None,
    options: BoxOptions,
    out: Path | None,
) -> Plan:
    """One item for two files, sequences or arrays; for two folders, one for each protected file."""
    given = boxes if boxes is None or isinstance(boxes, Boxes) else Path(boxes).absolute()
    ours, theirs = (
        Path(each).absolute() if isinstance(each, str | PathLike) else None
        for each in (original, protected)
    )
    if out is not None and theirs and theirs.is_dir() and _is_inside(out, theirs):
        raise InputError("lies in the folder to be published. Choose another -o.", out)
    if ours and theirs and ours.is_dir() and theirs.is_dir() and not is_sequence_folder(ours):
        plan = _batch(ours, theirs, given, options)
        if plan is not None:
            return plan
    source = open_source(original)
    output = open_protected(protected, source)
    name = _name(source)
    return Plan([Item(name, _name(output), source, output, lone_boxes(given, Path(name)))])


def stray_files(folder: Path, used: Iterable[Path]) -> list[str]:
    """What else is in the folder, hidden or not: it would be published unchecked."""
    taken = {path.absolute() for path in used}
    return sorted(
        file.relative_to(folder).as_posix()
        for file in {*folder.rglob("*"), *visible_files(folder)}
        if not file.is_dir()
        and file.name.lower() not in _HARMLESS
        and taken.isdisjoint([file.absolute(), *file.absolute().parents])
    )


def _batch(
    ours: Path, theirs: Path, boxes: Path | Boxes | None, options: BoxOptions
) -> Plan | None:
    """None if the boxes show the folder to be one sequence."""
    nested = _is_inside(theirs, ours) and not ours.samefile(theirs)
    names = [name for name in _footage(ours) if not (nested and _is_inside(ours / name, theirs))]
    if not names:
        raise InputError("holds no videos or images. Check the path.", ours)
    if (matched := match_boxes(ours, names, boxes, options)) is None:
        return None
    boxes_of = dict(zip(names, matched, strict=True))
    origins = _origins(names, _footage(theirs))
    items = [
        Item(
            origin.as_posix(),
            name.as_posix(),
            ours / origin,
            theirs / name,
            *boxes_of[origin],
            True,
        )
        for name, origin in origins.items()
    ]
    if not items:
        raise InputError(f"has no file named like one in {ours.name}. Check both paths.", theirs)
    made = set(origins.values())
    missing = [name.as_posix() for name in names if name not in made]
    return Plan(items, True, missing, stray_files(theirs, (theirs / name for name in origins)))


def _origins(originals: list[Path], outputs: list[Path]) -> dict[Path, Path]:
    """`a/clip.mov` is the original of `a/clip.mov`, `a/clip.mp4` and `a/clip_anonymized.mp4`."""
    known: dict[str, set[Path]] = defaultdict(set)
    for name in originals:
        for key in (name, name.with_suffix("")):
            known[key.as_posix().casefold()].add(name)
    exact, found = set(originals), {}
    for name in outputs:
        stem = name.with_suffix("").as_posix().casefold()
        bare = re.sub(r"[-_. ][a-z]+$", "", stem)
        keys = name.as_posix().casefold(), stem, bare + name.suffix.casefold(), bare
        fits = {name} if name in exact else next((known[k] for k in keys if k in known), set())
        if len(fits) == 1:
            (found[name],) = fits
    return found


def _footage(folder: Path) -> list[Path]:
    return footage_names(folder, visible_files(folder))


def _name(source: Source) -> str:
    path = source.path
    return source.name if path is None else path.resolve().name if path.is_dir() else path.name


def _is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())
