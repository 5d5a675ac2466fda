"""The one answer to "what is covered here?", for every command."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from veilmeter.annotations import boxes_for
from veilmeter.annotations.reading import in_range
from veilmeter.annotations.request import FootageFacts
from veilmeter.annotations.table import read_text
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import BoxOptions
from veilmeter.core.targets import Targets
from veilmeter.execution import Runner
from veilmeter.media import Source
from veilmeter.pipeline.gaps import without_gaps
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.search import Finder

BoxesLike: TypeAlias = str | PathLike[str] | Boxes
#: A box file, boxes made in code, or targets that are already tied to their footage.
Given: TypeAlias = Path | Boxes | Targets


def as_given(boxes: BoxesLike | Sequence[BoxesLike] | None) -> tuple[Given, ...]:
    """The `boxes` argument of a public call: none, one or several."""
    several: Any = boxes if isinstance(boxes, list | tuple) else () if boxes is None else [boxes]
    return tuple(each if isinstance(each, Boxes) else Path(each).absolute() for each in several)


def or_own_boxes(given: Sequence[Given], own: Path | None, finder: Finder) -> tuple[Given, ...]:
    """A MOT sequence's `own` file counts where the user names neither boxes nor kinds."""
    return (own.absolute(),) if own and not given and not finder.options.find else tuple(given)


def resolve_targets(
    source: Source,
    given: Sequence[Given],
    options: BoxOptions,
    finder: Finder | None,
    runner: Runner,
    *,
    cover: bool = True,
    may_be_empty: bool = False,
) -> Targets:
    """The union of the given boxes and, if they call for it, of what `finder` finds.

    Args:
        cover: add whatever else may hold a target, as flagged rows: the frames between sparse
            rows, and all that `boxes_for` adds. Only scoring does without.
        may_be_empty: take an empty box file at its word. Alone, it is more likely a mistake.

    Raises:
        VeilmeterError: the boxes do not fit the footage, or a model cannot be had.
    """
    finder = finder if finder and finder.is_needed(given) else None
    may_be_empty = may_be_empty or len(given) > 1 or finder is not None
    frames, parts = options.frames, []
    if cover and frames is not None:
        # A gap is filled from the rows on either side, which need not be on the chosen frames.
        options = replace(options, frames=range(len(source)))
    for each in given:
        targets, keyframed = read_given(each, source, options, cover, may_be_empty)
        parts.append(_filled(targets, keyframed, source, runner) if cover else targets)
    if finder:
        parts.append(finder.find(source, runner, frames))
    whole = Targets.joined(parts)
    return (
        whole
        if frames is None
        else replace(whole, boxes=whole.boxes[in_range(whole.boxes.frame, frames)])
    )


def read_given(
    given: Given, footage: FootageFacts, options: BoxOptions, cover: bool, may_be_empty: bool
) -> tuple[Targets, list[int] | None]:
    """Its targets in the footage's frames and pixels, and the tracks that hold only keyframes.

    In place of those is None if only the rows themselves can tell.
    """
    if isinstance(given, Targets):
        return given, []
    if isinstance(given, Boxes):
        boxes = boxes_for(given, footage, options, cover=cover) if given or given.regions else given
        return Targets(boxes, (given.path.name if given.path else "given",)), None
    if may_be_empty and is_blank(given):
        return Targets(sources=(given.name,)), []
    if not is_targets_file(given):
        return Targets(boxes_for(given, footage, options, cover=cover), (given.name,)), None
    from veilmeter.annotations.targets_file import parse_targets  # Its parser slows the start.

    targets, digest, keyframed = parse_targets(read_text(given), given)
    if digest and footage.files and digest != sha256(footage.files):
        raise InputError(
            f"was made for other footage than {footage.name}, or that has changed since. Find its "
            'targets again or, if the frames are the same, remove "sha256" from the file.',
            given,
        )
    if not targets.boxes:
        return targets, []
    # The options that number a file's frames are for other tools' files, which may be given too.
    chosen = BoxOptions(labels=options.labels, min_score=options.min_score, frames=options.frames)
    return replace(targets, boxes=boxes_for(targets.boxes, footage, chosen, cover=cover)), keyframed


def _filled(
    targets: Targets, keyframed: list[int] | None, source: Source, runner: Runner
) -> Targets:
    boxes = targets.boxes
    if keyframed is None:
        return replace(targets, boxes=without_gaps(boxes, source, runner))
    sparse = np.isin(boxes.track, keyframed)
    filled = without_gaps(boxes[sparse], source, runner, keyframes=True)
    if len(filled) == sparse.sum():
        return targets
    return replace(targets, boxes=Boxes.joined([boxes[~sparse], filled]).sorted())


def is_targets_file(path: Path) -> bool:
    """By its content, in whatever order another program has saved its keys."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"{" in file.read(64) and bool(
            re.search(rb'"kind"\s*:\s*"targets"', path.read_bytes())
        )


def is_blank(path: Path) -> bool:
    """As `track` and YOLO leave a box file where they found nothing."""
    return path.is_file() and path.stat().st_size < 64 and not path.read_bytes().strip()
