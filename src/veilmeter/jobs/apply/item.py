"""Covers one item: finds its boxes, decides whether it may be written, and writes it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations import BoxOptions, boxes_for
from veilmeter.core.boxes import TRACKED_FACES, UNTRACKED, Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.output import Claim, record, staged_file, staged_folder
from veilmeter.execution import Runner
from veilmeter.jobs.apply.cameras import cameras_with_boxes
from veilmeter.jobs.apply.earlier import clashes
from veilmeter.jobs.apply.plan import Item, is_file_target
from veilmeter.jobs.apply.render import Rendering
from veilmeter.media import Source, open_source
from veilmeter.media.stills import StillSource
from veilmeter.pipeline.gaps import without_gaps
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.painting import Cover, Painter
from veilmeter.pipeline.plan import is_blank
from veilmeter.pipeline.search import TrackOptions, find_faces
from veilmeter.results.apply import FileOutcome

MAX_CRF = 51


@dataclass(frozen=True)
class ApplyOptions:
    cover: Cover
    box_options: BoxOptions
    faces: TrackOptions
    #: Tracks that stay visible.
    keep_tracks: tuple[int, ...] = ()
    keep_audio: bool = False
    crf: int | None = None
    allow_empty: bool = False

    def __post_init__(self) -> None:
        if self.crf is not None and not 0 <= self.crf <= MAX_CRF:
            raise InputError(f"--crf must be from 0 (lossless) to {MAX_CRF}, not {self.crf}.")


def cover_item(
    item: Item,
    options: ApplyOptions,
    runner: Runner,
    *,
    claim: Claim | None,
    overwrite: bool,
    before_release: Callable[[FileOutcome], None] = lambda outcome: None,
) -> tuple[FileOutcome, list[NDArray[Any]]]:
    """The outcome, and the covered frames if the item has no target.

    The caller has checked what lies at the target, and holds the `claim` on the run's output.
    `before_release` is called with the outcome just before the output appears.
    """
    with item.inputs.unchanged():
        source, boxes, origin = _targets(item, options, runner)
        input_sha256 = sha256(source.files)
    painter = Painter(options.cover, source, _without_kept(boxes, options.keep_tracks, source))
    if boxes and origin != TRACKED_FACES and not painter.boxes and not options.keep_tracks:
        raise InputError(f"no box lies within a frame of {source.name}. Check the file.", origin)
    covered = np.unique(painter.boxes.frame)
    outcome = FileOutcome(
        input=item.name,
        outcome="covered" if painter.boxes or options.cover.zones else "empty",
        input_sha256=input_sha256,
        boxes_from=origin,
        frames=len(source),
        frames_covered=len(source) if options.cover.zones else len(covered),
        boxes=len(painter.boxes),
    )
    if not options.allow_empty and (reason := _reason_to_withhold(source, boxes, covered, origin)):
        reason += ". Look at it; --allow-empty writes it all the same."
        if overwrite and _remove_earlier_output(item):
            reason += " Its output from an earlier run was removed."
        update = {"outcome": "withheld", "reason": reason, "frames_covered": 0}
        return outcome.model_copy(update=update), []
    rendering = Rendering(source, painter)

    def finish(written: list[Path]) -> None:
        outcome.output_sha256, outcome.notes = sha256(written), [*source.notes, *rendering.notes]
        outcome.detail_max, outcome.detail_max_frame = rendering.worst or (None, None)
        outcome.output = _output_name(item)
        before_release(outcome)

    target, inputs = item.target, item.inputs
    if target is None:
        with inputs.unchanged():
            frames = list(rendering.arrays(range(len(source))))
        finish([])
        return outcome, frames
    if is_file_target(target):
        with staged_file(target, overwrite=overwrite, inputs=inputs, claim=claim) as stage:
            rendering.to_file(stage, target, runner, crf=options.crf, keep_audio=options.keep_audio)
            if item.folder:
                record(item.folder, "file", {target.relative_to(item.folder): stage})
            finish([stage])
    else:
        with staged_folder(
            target, overwrite=overwrite, inputs=inputs, claim=claim, kind="sequence"
        ) as stage:
            finish(rendering.to_folder(stage, target, runner))
    return outcome, []


def _targets(item: Item, options: ApplyOptions, runner: Runner) -> tuple[Source, Boxes, str]:
    """The footage to write, its boxes, and where they came from."""
    source, given = open_source(item.source), item.boxes
    if given is None:
        return source, find_faces(source, runner, options.faces), TRACKED_FACES
    if item.found and isinstance(given, Boxes):
        return source, given, TRACKED_FACES
    path = given.path if isinstance(given, Boxes) else given
    origin = path.name if path else "given"
    if isinstance(given, Boxes) and (item.in_batch or not (given or given.regions)):
        return *cameras_with_boxes(source, given), origin
    if isinstance(given, Path) and (item.in_batch or options.allow_empty) and is_blank(given):
        return *cameras_with_boxes(source, Boxes.of(0, [])), origin
    boxes = boxes_for(given, source, options.box_options, cover=True)
    source, boxes = cameras_with_boxes(source, boxes)
    return source, without_gaps(boxes, len(source)), origin


def _without_kept(boxes: Boxes, kept: tuple[int, ...], source: Source) -> Boxes:
    tracks = set(np.unique(boxes.track).tolist()) - {UNTRACKED}
    if unknown := sorted(set(kept) - tracks):
        raise InputError(
            f"has no track {unknown[0]} to leave visible. Take the ids from the box file, which "
            "`veilmeter track` writes.",
            source.path,
        )
    return boxes[~np.isin(boxes.track, kept)]


def _remove_earlier_output(item: Item) -> bool:
    """It would have been replaced. Left there, it would be published as this run's."""
    earlier = clashes(item)
    for file in earlier:
        file.unlink()
    return bool(earlier)


def _reason_to_withhold(
    source: Source, boxes: Boxes, covered: NDArray[np.int64], origin: str
) -> str | None:
    if boxes and not len(covered):
        return "--keep-tracks leaves nothing to cover"
    if not len(covered):
        return "no face was found to cover" if origin == TRACKED_FACES else "it has no box to cover"
    if isinstance(source, StillSource) and len(source.files) == 1:
        # A preview need not be marked as one, and boxes drawn on the picture would miss it.
        sizes = {tuple(size) for size in source.sizes[covered].tolist()}
        for page in source.pages:
            if page.size not in sizes:
                return f"page {page.number + 1} has a size of its own, and nothing to cover"
    return None


def _output_name(item: Item) -> str:
    if item.target is None:
        return "arrays"
    return Path(item.name).with_name(item.target.name).as_posix()
