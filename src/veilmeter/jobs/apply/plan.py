"""Turns a source, an output and boxes into items: what is read, covered with what, and written."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from time import time_ns

from veilmeter.core.errors import InputError
from veilmeter.core.options.publishing import ApplyOptions
from veilmeter.core.output import Inputs, private_folder
from veilmeter.media import Source, SourceLike, is_sequence_folder, open_source
from veilmeter.media.encoding import CONTAINERS, is_file_target
from veilmeter.media.folders import (
    VIDEO_SUFFIXES,
    image_folder,
    is_footage,
    visible_files,
)
from veilmeter.pipeline.plan import Item, folder_items, lone_item
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.targets import Given
from veilmeter.results.apply import FileOutcome


@dataclass(frozen=True, kw_only=True)
class ApplyItem(Item):
    """An item with the place of its output, which is written whole or not at all."""

    #: A file, a folder for a sequence's images, or None to keep the frames in memory.
    target: Path | None
    #: The folder that the user named, where Veilmeter chose the target's name within it.
    folder: Path | None
    #: Its footage and box files, as they were when the run began.
    inputs: Inputs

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
    items: list[ApplyItem]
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
        """The path beside which finished chunks are kept: outside any folder that is filled."""
        if self.is_batch:
            return self.out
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
        strays = (
            f for f in files if own.isdisjoint([f, *f.parents]) and not _is_record(f, self.manifest)
        )
        return next((file.relative_to(self.out) for file in strays), None)


def make_plan(
    source: SourceLike,
    out: str | PathLike[str] | None,
    given: Sequence[Given],
    options: ApplyOptions,
    finder: Finder,
) -> Plan:
    """One item for a file, a sequence or arrays; else one for each of those in a nested folder."""
    began = time_ns()
    target = None if out is None else Path(out).absolute()
    manifest = options.manifest and options.manifest.absolute()
    path = Path(source).absolute() if isinstance(source, str | PathLike) else None
    if path and target is None:
        raise InputError("needs a place for its output. Add -o.", path)
    if target and not is_file_target(target) and target.suffix.lower() in VIDEO_SUFFIXES:
        raise _unwritable(target)
    box_paths = [each for each in given if isinstance(each, Path)]
    inputs = [f for each in box_paths for f in (visible_files(each) if each.is_dir() else [each])]

    def placed(item: Item, target: Path | None, folder: Path | None) -> ApplyItem:
        # Where one file holds the boxes of many items, each has only its own rows.
        read = Inputs([*item.paths(), *filter(Path.is_file, box_paths)], began)
        return ApplyItem(**vars(item), target=target, folder=folder, inputs=read)

    files, many = [], None
    if path and target and path.is_dir():
        manifest = manifest or (None if is_file_target(target) else default_manifest(target))
        files = _input_files(path, target, manifest)
        if not is_file_target(target) and not is_sequence_folder(path):
            if target.exists() and not target.is_dir():
                cause = "is a file, but a folder is to be written. Choose another -o."
                raise InputError(cause, target)
            many = folder_items(path, files, given, options, finder)
    if path and target and many:
        names = _target_names([Path(item.name) for item in many], path)
        items = [placed(item, target / n, target) for item, n in zip(many, names, strict=True)]
        left_out = [file for file in files if not is_footage(file)]
    else:
        opened = open_source(path or source)
        items = [placed(lone_item(opened, given, finder), *_lone_target(opened, target))]
        inputs += items[0].paths()
        left_out = sorted(set(filter(is_footage, files)) - set(opened.files))
    skipped = [
        FileOutcome(input=file.relative_to(path or "").as_posix(), outcome="skipped")
        for file in left_out
    ]
    named = options.manifest is not None
    return Plan(path or items[0].source, target, items, manifest, named, inputs + files, skipped)


def _unwritable(target: Path) -> InputError:
    return InputError(
        f"is not a kind of file that can be written. End -o with {', '.join(CONTAINERS)}, or for "
        "a still with .jpg, .png, .tif, .webp or .heic; or name a folder that exists.",
        target,
    )


def default_manifest(out: Path) -> Path:
    """Not in the output, which gets published: it names withheld files and identifies originals."""
    return private_folder(out) / f"{out.resolve().name}.manifest.json"


def targets_stem(manifest: Path) -> str:
    """How the names begin under which targets are kept beside a manifest."""
    return f"{manifest.stem.removesuffix('.manifest')}.targets"


def _is_record(file: Path, manifest: Path | None) -> bool:
    """Whether it is this manifest, or holds the targets that are kept with it."""
    if manifest is None or file.suffix != ".json" or not file.is_relative_to(manifest.parent):
        return False
    first = file.relative_to(manifest.parent).parts[0]
    return file == manifest or first.startswith(targets_stem(manifest))


def _lone_target(source: Source, target: Path | None) -> tuple[Path | None, Path | None]:
    """Where it is written, and the folder that the user named if they left the name open."""
    path = source.path
    if not (path and path.is_file() and target) or is_file_target(target):
        return target, None
    if not target.is_dir():
        raise _unwritable(target)
    return target / _target_names([Path(path.name)], path.parent)[0], target


def _input_files(folder: Path, out: Path, manifest: Path | None) -> list[Path]:
    if out.resolve() == folder.resolve():
        raise InputError("the output would replace the input. Choose another -o.", out)
    # An output folder within the input holds earlier output, not more input.
    inner, record = (
        folder / os.path.relpath(path.resolve(), folder.resolve())
        for path in (out, manifest or out)
    )
    files = (file for file in visible_files(folder) if not file.is_relative_to(inner))
    return [file for file in files if not _is_record(file, record)]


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
