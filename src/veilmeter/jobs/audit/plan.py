"""Decides which protected file is audited against which original."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike
from pathlib import Path

from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import BoxOptions
from veilmeter.core.output import LISTING
from veilmeter.datasets.naming import companions
from veilmeter.media import Source, SourceLike, is_sequence_folder, open_source
from veilmeter.media.folders import visible_files
from veilmeter.pipeline.plan import Item, folder_items, footage_names, lone_item, name_of
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.targets import Given
from veilmeter.vision.align.alignment import open_protected

#: Files that a protected folder may hold without an original.
_HARMLESS = (LISTING, ".ds_store", "seqinfo.ini")


@dataclass(frozen=True, kw_only=True)
class AuditItem(Item):
    """An original video, still or sequence, with what was made of it."""

    protected: Path | Source
    protected_name: str

    def paths(self) -> list[Path]:
        output = self.protected.files if isinstance(self.protected, Source) else [self.protected]
        return [*super().paths(), *output]


@dataclass(frozen=True)
class AuditPlan:
    """The pairs to audit, and the files that are in no pair."""

    items: list[AuditItem]
    batch: bool = False
    #: Originals that have no output, and files in the protected folder that have no original.
    missing: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)


def make_plan(
    original: SourceLike,
    protected: SourceLike,
    given: Sequence[Given],
    options: BoxOptions,
    finder: Finder,
    out: Path | None,
) -> AuditPlan:
    """One item for two files, sequences or arrays; for two folders, one for each protected file."""
    ours, theirs = (
        Path(each).absolute() if isinstance(each, str | PathLike) else None
        for each in (original, protected)
    )
    if out is not None and theirs and theirs.is_dir() and _is_inside(out, theirs):
        raise InputError("lies in the folder to be published. Choose another -o.", out)
    if ours and theirs and ours.is_dir() and theirs.is_dir() and not is_sequence_folder(ours):
        plan = _batch(ours, theirs, given, options, finder)
        if plan is not None:
            return plan
    source = open_source(original)
    output = open_protected(protected, source)
    item = lone_item(source, given, finder)
    return AuditPlan([AuditItem(**vars(item), protected=output, protected_name=name_of(output))])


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
    ours: Path, theirs: Path, given: Sequence[Given], options: BoxOptions, finder: Finder
) -> AuditPlan | None:
    """Pairs the files of two folders; None if the boxes show them to be one sequence."""
    nested = _is_inside(theirs, ours) and not ours.samefile(theirs)
    files = [file for file in visible_files(ours) if not (nested and _is_inside(file, theirs))]
    if (originals := folder_items(ours, files, given, options, finder)) is None:
        return None
    names = [Path(item.name) for item in originals]
    outputs = companions(names, footage_names(theirs, visible_files(theirs)))
    items = [
        AuditItem(**vars(item), protected=theirs / output, protected_name=output.as_posix())
        for item, name in zip(originals, names, strict=True)
        for output in chain.from_iterable(outputs[name])
    ]
    if not items:
        raise InputError(f"has no file named like one in {ours.name}. Check both paths.", theirs)
    missing = [name.as_posix() for name in names if not outputs[name]]
    return AuditPlan(
        items, True, missing, stray_files(theirs, (theirs / i.protected_name for i in items))
    )


def _is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())
