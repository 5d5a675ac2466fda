"""Covers one item: finds its boxes, decides whether it may be written, and writes it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.options.publishing import ApplyOptions
from veilmeter.core.output import Claim, record, staged_file, staged_folder
from veilmeter.core.targets import Targets
from veilmeter.execution import Runner
from veilmeter.filters import parse_setting
from veilmeter.jobs.apply.cameras import cameras_with_boxes
from veilmeter.jobs.apply.earlier import clashes
from veilmeter.jobs.apply.plan import ApplyItem
from veilmeter.jobs.apply.render import Rendering
from veilmeter.media import Source, open_source
from veilmeter.media.encoding import is_file_target
from veilmeter.media.stills import StillSource
from veilmeter.pipeline.consent import keeping_tracks
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.painting import Cover, Painter
from veilmeter.pipeline.search import Finder
from veilmeter.results.apply import FileOutcome
from veilmeter.vision.kinds import in_words, kinds_named


class Covered(NamedTuple):
    outcome: FileOutcome
    #: The text of its file of targets, if that was asked for.
    targets: str | None
    #: The covered frames, if the item has no target.
    frames: list[NDArray[Any]]


@dataclass(frozen=True)
class Covering:
    """The options of a run, with the cover and the search that they stand for."""

    options: ApplyOptions
    cover: Cover
    finder: Finder

    @classmethod
    def of(cls, options: ApplyOptions) -> "Covering":
        setting = parse_setting(options.filter)
        cover = Cover(setting, options.margin, options.ellipse, options.zones, options.seed)
        return cls(options, cover, Finder.of(options))

    def cover_item(
        self,
        item: ApplyItem,
        runner: Runner,
        claim: Claim | None,
        *,
        overwrite: bool,
        keep_targets: bool,
    ) -> Covered:
        """The caller has checked what lies at the target, and holds the run's `claim`."""
        with item.inputs.unchanged():
            source = open_source(item.source)
            targets = self._targets(item, source, runner)
            digest = sha256(source.files)
        text = None
        if keep_targets:
            from veilmeter.annotations.targets_file import dump_targets  # It slows the start.

            text = dump_targets(targets, digest)
        searched = self.finder.kinds if self.finder.is_needed(item.boxes) else ()
        boxes = targets.hidden
        if not searched:
            source, boxes = cameras_with_boxes(source, boxes)
        visible = targets.boxes[np.isin(targets.boxes.track, list(targets.visible))]
        painter = Painter(replace(self.cover, zones=targets.zones), source, boxes, visible)
        if boxes and not (searched or painter.boxes or targets.visible):
            cause = f"no box lies within a frame of {source.name}. Check the file."
            raise InputError(cause, targets.provenance)
        covered = np.unique(painter.boxes.frame)
        outcome = FileOutcome(
            input=item.name,
            outcome="covered" if painter.boxes or targets.zones else "empty",
            input_sha256=digest,
            boxes_from=targets.provenance,
            frames=len(source),
            frames_covered=len(source) if targets.zones else len(covered),
            boxes=len(painter.boxes),
        )
        reason = _reason_to_withhold(source, targets, covered, searched)
        if reason and not self.options.allow_empty:
            outcome.outcome, outcome.frames_covered = "withheld", 0
            outcome.reason = f"{reason}. Look at it; --allow-empty writes it all the same."
            if overwrite and _remove_earlier_output(item):
                outcome.reason += " Its output from an earlier run was removed."
            return Covered(outcome, text, [])
        rendering = Rendering(source, painter)
        outcome.output_sha256, frames = self._write(item, rendering, runner, claim, overwrite)
        outcome.output = _output_name(item)
        outcome.notes = [*source.notes, *rendering.notes, *_notes_on(targets, item, source)]
        outcome.detail_max, outcome.detail_max_frame = rendering.worst or (None, None)
        return Covered(outcome, text, frames)

    def _targets(self, item: ApplyItem, source: Source, runner: Runner) -> Targets:
        """The item's targets, with the zones and the visible tracks of the options."""
        options = self.options
        found = item.targets(source, options, self.finder, runner, may_be_empty=options.allow_empty)
        found = keeping_tracks(found, options.keep_tracks, source.path)
        zones = tuple(dict.fromkeys(found.zones + options.zones))
        return replace(found, zones=zones)

    def _write(
        self,
        item: ApplyItem,
        rendering: Rendering,
        runner: Runner,
        claim: Claim | None,
        overwrite: bool,
    ) -> tuple[str | None, list[NDArray[Any]]]:
        """The output's hash or, where the item has no target, the covered frames."""
        target, inputs, options = item.target, item.inputs, self.options
        if target is None:
            with inputs.unchanged():
                return None, list(rendering.arrays(range(len(rendering.source))))
        if not is_file_target(target):
            with staged_folder(
                target, overwrite=overwrite, inputs=inputs, claim=claim, kind="sequence"
            ) as stage:
                return sha256(rendering.to_folder(stage, target, runner)), []
        with staged_file(target, overwrite=overwrite, inputs=inputs, claim=claim) as stage:
            rendering.to_file(stage, target, runner, crf=options.crf, keep_audio=options.keep_audio)
            if item.folder:
                record(item.folder, "file", {target.relative_to(item.folder): stage})
            return sha256([stage]), []


def _notes_on(targets: Targets, item: ApplyItem, source: Source) -> Iterator[str]:
    if source.default_boxes and source.default_boxes.absolute() in item.boxes:
        yield (
            f"{item.name}: the targets came from its own gt/gt.txt, and nothing was searched for. "
            "--find faces,plates searches it instead."
        )
    if targets.visible:
        yield f"Left visible: track {', '.join(map(str, sorted(targets.visible)))}."


def _remove_earlier_output(item: ApplyItem) -> bool:
    """It would have been replaced. Left there, it would be published as this run's."""
    earlier = clashes(item)
    for file in earlier:
        file.unlink()
    return bool(earlier)


def _reason_to_withhold(
    source: Source, targets: Targets, covered: NDArray[np.int64], searched: tuple[str, ...]
) -> str | None:
    if targets.visible and not len(covered):
        return "--keep-tracks leaves nothing to cover"
    if not len(covered):
        sought = [kind.singular for kind in kinds_named(searched)]
        return (
            f"no {in_words(sought, 'or')} was found to cover"
            if sought
            else "it has no box to cover"
        )
    if isinstance(source, StillSource) and len(source.files) == 1:
        # A preview need not be marked as one, and boxes drawn on the picture would miss it.
        sizes = {tuple(size) for size in source.sizes[covered].tolist()}
        for page in source.pages:
            if page.size not in sizes:
                return f"page {page.number + 1} has a size of its own, and nothing to cover"
    return None


def _output_name(item: ApplyItem) -> str:
    if item.target is None:
        return "arrays"
    return Path(item.name).with_name(item.target.name).as_posix()
