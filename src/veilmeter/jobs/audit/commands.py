"""The commands that mend an output, and how they are written for a terminal or for a report."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TypeAlias

from veilmeter.core.options.publishing import AuditOptions
from veilmeter.core.options.shared import BoxOptions, FindOptions
from veilmeter.core.shell import command_line
from veilmeter.jobs.audit.plan import AuditItem
from veilmeter.media.encoding import is_file_target

#: A command's words, among which every file is a `Path`.
Words: TypeAlias = list[str | Path]


def as_options(values: Mapping[str, object]) -> Words:
    """`{"labels": ["a", "b"], "pictures": True, "link": False}` as a command line gives them."""
    words: Words = []
    for name, value in values.items():
        words.append(f"--{'no-' * (value is False)}{name.replace('_', '-')}")
        if not isinstance(value, bool):
            words.append(",".join(map(str, value)) if isinstance(value, list) else str(value))
    return words


@dataclass(frozen=True)
class Invocation:
    """An audit as it was asked for. Its commands write only under names that are still free."""

    original: Path
    protected: Path
    out: Path | None
    boxes: Sequence[Path]
    options: AuditOptions

    @cached_property
    def folder(self) -> Path:
        """Where this audit's files are, or will be once it is repeated with an output folder."""
        return self.out or _free(_named(self.protected).with_name("audit"))

    @cached_property
    def mended(self) -> Path:
        if self.protected.is_dir():
            return _next_free(_named(self.protected))
        suffix = self.protected.suffix if is_file_target(self.protected) else ".mp4"
        return _next_free(self.protected.with_suffix(""), suffix)

    @cached_property
    def aside(self) -> Path:
        return _free(Path(f"{_named(self.protected)}-set-aside"))

    def audit(self, protected: Path, out: Path, accept: Iterable[str] = ()) -> Words:
        options = replace(self.options, accept=tuple(sorted({*self.options.accept, *accept})))
        given = [*_boxes(self.boxes), *as_options(options.changed())]
        return ["veilmeter", "audit", self.original, protected, *given, "-o", out]

    def audit_again(self, protected: Path, accept: Iterable[str] = ()) -> Words:
        return self.audit(protected, _next_free(_named(self.folder)), accept)

    def cover_output(self, boxes: str) -> Words:
        """Cover the output again, which keeps its covers, whichever tool or boxes made them."""
        options = [*_boxes([self.folder / boxes]), "--allow-empty"]
        return ["veilmeter", "apply", self.protected, "-o", self.mended, *options, *self._sound]

    def remake(self, item: AuditItem, folder: Path) -> Words:
        """Cover an item's original. One of many goes to its place in `folder`."""
        source, target, boxes = self.original, self.mended, self.boxes
        if item.in_batch:
            source, target = source / item.name, folder / item.name
            boxes = [given for given in item.boxes if isinstance(given, Path)]
            if source.is_file() and not is_file_target(target):
                target = target.with_suffix(".mp4")
        chosen = self.options.part(BoxOptions).changed() | self.options.part(FindOptions).changed()
        if self.options.keep_tracks:
            chosen["keep_tracks"] = list(self.options.keep_tracks)
        finding = [*_boxes(boxes), *as_options(chosen)]
        empty = ["--allow-empty"] * ("empty" in self.options.accept)
        return ["veilmeter", "apply", source, "-o", target, *finding, *empty, *self._sound]

    def set_aside(self, names: Iterable[str]) -> Iterator[Words]:
        """Move files out of the protected folder, keeping their subfolders so that none clash."""
        by_folder: dict[Path, list[Path]] = defaultdict(list)
        for name in names:
            by_folder[self.aside / Path(name).parent].append(self.protected / name)
        for folder, files in by_folder.items():
            yield ["mkdir", "-p", folder]
            yield ["mv", *files, folder]

    @property
    def _sound(self) -> Words:
        return ["--keep-audio"] if "audio" in self.options.accept else []


def _boxes(paths: Iterable[Path]) -> Words:
    return [word for path in paths for word in ("--boxes", path)]


def shared_folder(commands: Iterable[Words]) -> Path | None:
    """The innermost folder that holds all the commands' files: the most that can go unnamed.

    None if the files are so far apart that their paths would still name the user's home.
    """
    files = (word for words in commands for word in words if isinstance(word, Path))
    paths = [Path(os.path.normpath(file.absolute())) for file in files]
    if len({path.anchor for path in paths}) != 1:
        return None
    folder = Path(os.path.commonpath([path.parent for path in paths]))
    return None if folder in Path.home().parents or folder == folder.parent else folder


def relative_line(command: Words, folder: Path) -> str:
    words = (Path(os.path.relpath(w, folder)) if isinstance(w, Path) else w for w in command)
    return command_line(*words)


def _named(path: Path) -> Path:
    """The path with a last part that other names can be built on, which `.` and `..` lack."""
    return path.resolve() if path.name in ("", "..") else path


def _next_free(path: Path, suffix: str = "") -> Path:
    """The first of `path-2`, `path-3` and so on that does not exist."""
    names = (f"{path.name}-{number}{suffix}" for number in count(2))
    return next(free for free in map(path.with_name, names) if not os.path.lexists(free))


def _free(path: Path) -> Path:
    return _next_free(path) if os.path.lexists(path) else path
