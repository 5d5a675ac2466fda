"""Turns a source, an output and boxes into items: what is read, covered with what, and written."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from time import time_ns

from veilmeter.annotations import BoxOptions
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.output import Inputs, private_folder
from veilmeter.media import Source, SourceLike, is_sequence_folder, open_source
from veilmeter.media.encoding import CONTAINERS
from veilmeter.media.folders import (
    VIDEO_SUFFIXES,
    image_folder,
    is_footage,
    visible_files,
)
from veilmeter.media.still import STILL_FORMATS
from veilmeter.pipeline.plan import footage_names, lone_boxes, match_boxes
from veilmeter.pipeline.scored import BoxesLike
from veilmeter.results.apply import FileOutcome


@dataclass(frozen=True)
class Item:
    """A video, a still or a sequence, which is written whole or not at all."""

    name: str
    source: Path | Source
    #: A file, a folder for a sequence's images, or None to keep the frames in memory.
    target: Path | None
    #: None to find the faces.
    boxes: Path | Boxes | None = None
    #: True where it is one of many, whose boxes may be none.
    in_batch: bool = False
    #: True where `boxes` are faces that were found.
    found: bool = False
    #: Why it cannot be done, where that is known before it is opened.
    problem: str | None = None
    #: The folder that the user named, where Veilmeter chose the target's name within it.
    folder: Path | None = None
    #: Its footage and box files, as they were when the run began.
    inputs: Inputs = field(default_factory=Inputs)

    @property
    def needs_faces(self) -> bool:
        return self.boxes is None and self.problem is None

    def outputs(self) -> list[Path]:
        """The files that are at its target now."""
        if self.target is None or not self.target.exists():
            return []
        if is_file_target(self.target) or not self.target.is_dir():
            return [self.target]
        source = self.source.path if isinstance(self.source, Source) else self.source
        home = self.target
        if source and is_sequence_folder(source):
            with suppress(InputError):
                home /= image_folder(source).resolve().name
        return (
            [f for f in visible_files(home) if f.parent == home and is_footage(f)]
            if home.is_dir()
            else []
        )


@dataclass(frozen=True)
class Plan:
    source: Path | Source
    out: Path | None
    items: list[Item]
    manifest: Path | None
    #: Whether the user chose the manifest's file.
    manifest_named: bool
    #: Every file that is read or left out, which no output may replace.
    inputs: list[Path]
    skipped: list[FileOutcome]

    @property
    def is_batch(self) -> bool:
        return self.items[0].in_batch

    @property
    def claimed_path(self) -> Path | None:
        """A lone file claims only itself, so that several runs can fill one folder."""
        return self.out if self.is_batch else self.items[0].target

    @property
    def resume_path(self) -> Path | None:
        """The path beside which a lone item keeps its chunks: outside a folder that it fills."""
        folder, target = self.items[0].folder, self.items[0].target
        if folder and target:
            return private_folder(folder) / f"{folder.resolve().name}-{target.name}"
        return target

    def stray_file(self) -> Path | None:
        """A file in a batch's output that belongs to no input, such as one of an earlier run."""
        if self.out is None or not self.is_batch:
            return None
        own = {self.manifest, *(item.target for item in self.items)}
        files = (file for file in self.out.rglob("[!.]*") if file.is_file())
        strays = (file for file in files if own.isdisjoint([file, *file.parents]))
        return next((file.relative_to(self.out) for file in strays), None)


def make_plan(
    source: SourceLike,
    out: str | PathLike[str] | None,
    boxes: BoxesLike | None,
    manifest: str | PathLike[str] | None,
    options: BoxOptions,
) -> Plan:
    """One item for a file, a sequence or arrays; else one for each of those in a nested folder."""
    began = time_ns()
    target, record = (None if path is None else Path(path).absolute() for path in (out, manifest))
    given = boxes if boxes is None or isinstance(boxes, Boxes) else Path(boxes).absolute()
    path = Path(source).absolute() if isinstance(source, str | PathLike) else None
    if path and target is None:
        raise InputError("needs a place for its output. Add -o.", path)
    if target and not is_file_target(target) and target.suffix.lower() in VIDEO_SUFFIXES:
        raise _unwritable(target)
    inputs = (
        [] if not isinstance(given, Path) else visible_files(given) if given.is_dir() else [given]
    )
    files, items = [], None
    if path and target and path.is_dir():
        record = record or (None if is_file_target(target) else default_manifest(target))
        files = _input_files(path, target, record)
        if not is_file_target(target) and not is_sequence_folder(path):
            items = _batch(path, files, target, given, options)
    if path and items:
        left_out = [file for file in files if not is_footage(file)]
    else:
        opened = open_source(path or source)
        items = [_lone_item(opened, target, given)]
        inputs += opened.files
        left_out = sorted(set(filter(is_footage, files)) - set(opened.files))
    skipped = [
        FileOutcome(input=file.relative_to(path or "").as_posix(), outcome="skipped")
        for file in left_out
    ]
    items = [replace(item, inputs=Inputs(_read_by(item, given), began)) for item in items]
    whole = path or items[0].source
    return Plan(whole, target, items, record, manifest is not None, inputs + files, skipped)


def _read_by(item: Item, given: Path | Boxes | None) -> list[Path]:
    footage = item.source.files if isinstance(item.source, Source) else [item.source]
    # Where one file holds the boxes of many items, each has only its own rows.
    boxes = given if isinstance(item.boxes, Boxes) else item.boxes
    return [*footage, boxes] if isinstance(boxes, Path) else [*footage]


def is_file_target(target: Path) -> bool:
    suffix = target.suffix.lower()
    return suffix in CONTAINERS or suffix in STILL_FORMATS


def _unwritable(target: Path) -> InputError:
    return InputError(
        f"is not a kind of file that can be written. End -o with {', '.join(CONTAINERS)}, or for "
        "a still with .jpg, .png, .tif, .webp or .heic; or name a folder that exists.",
        target,
    )


def default_manifest(out: Path) -> Path:
    """Not in the output, which gets published: it names withheld files and identifies originals."""
    return private_folder(out) / f"{out.resolve().name}.manifest.json"


def _lone_item(source: Source, target: Path | None, boxes: Path | Boxes | None) -> Item:
    path = source.path
    name = Path(path.resolve().name if path and path.is_dir() else path.name if path else "array")
    folder = None
    if path and path.is_file() and target and not is_file_target(target):
        if not target.is_dir():
            raise _unwritable(target)
        folder, target = target, target / _target_names([name], path.parent)[0]
    boxes = lone_boxes(boxes, name)
    boxes = source.default_boxes if boxes is None else boxes
    return Item(str(name), source, target, boxes, folder=folder)


def _input_files(folder: Path, out: Path, manifest: Path | None) -> list[Path]:
    if out.resolve() == folder.resolve():
        raise InputError("the output would replace the input. Choose another -o.", out)
    # An output folder within the input holds earlier output, not more input.
    inner, record = (
        folder / os.path.relpath(path.resolve(), folder.resolve())
        for path in (out, manifest or out)
    )
    files = (file for file in visible_files(folder) if not file.is_relative_to(inner))
    return [file for file in files if file != record or file.suffix != ".json"]


def _batch(
    folder: Path, files: list[Path], out: Path, boxes: Path | Boxes | None, options: BoxOptions
) -> list[Item] | None:
    """An item for each video, still and MOT sequence; None if the folder is one sequence."""
    if out.exists() and not out.is_dir():
        raise InputError("is a file, but a folder is to be written. Choose another -o.", out)
    names = footage_names(folder, files)
    if not names:
        raise InputError("holds no videos or images. Check the path.", folder)
    if (matched := match_boxes(folder, names, boxes, options)) is None:
        return None
    return [
        Item(name.as_posix(), folder / name, out / target, own, True, problem=problem, folder=out)
        for name, target, (own, problem) in zip(
            names, _target_names(names, folder), matched, strict=True
        )
    ]


def _target_names(names: Sequence[Path], folder: Path) -> list[Path]:
    """The same names, but `.mp4` for the kinds of video that are read and not written."""
    stems = Counter(str(name.with_suffix("")).casefold() for name in names)
    taken = {str(name).casefold() for name in names}

    def renamed(name: Path) -> Path:
        alone = stems[str(name.with_suffix("")).casefold()] == 1
        new = str(name.with_suffix("") if alone else name) + ".mp4"
        while new.casefold() in taken:
            new += ".mp4"
        taken.add(new.casefold())
        return Path(new)

    return [n if is_file_target(n) or (folder / n).is_dir() else renamed(n) for n in names]
