"""From the arguments of `evaluate` or a study to sequences, each with its targets and partners."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, count
from os import PathLike
from pathlib import Path

from pydantic import JsonValue

from veilmeter.annotations import BoxOptions
from veilmeter.api.arguments import box_options
from veilmeter.core.errors import InputError
from veilmeter.datasets.sequences import Entry, entries_of, shared_out
from veilmeter.execution import Runner
from veilmeter.jobs.evaluate import Partner, ScoredSequence
from veilmeter.jobs.evaluate.thermal import ThermalOptions, thermal_partners
from veilmeter.media import Source, open_source
from veilmeter.pipeline.scored import find_targets
from veilmeter.pipeline.search import TrackOptions
from veilmeter.results.evaluate import CUMULATIVE


@dataclass(frozen=True)
class PlannedSequence:
    """Opened and checked, so that a mistake in the last sequence shows before any long work."""

    name: str
    source: Source
    entry: Entry
    reading: BoxOptions
    thermal: Source | None
    lining_up: ThermalOptions

    @property
    def files(self) -> list[Path]:
        """The inputs, which no output may replace, and which must not change during a run."""
        entry = self.entry
        boxes = self.source.default_boxes if entry.boxes is None else entry.boxes
        named = _paths(boxes, entry.data_set, *entry.protected.values())
        footage = [*self.source.files, *(self.thermal.files if self.thermal else ())]
        return [*named, *self.registration_files, *footage]

    @property
    def registration_files(self) -> list[Path]:
        return _paths(self.lining_up.boxes, self.lining_up.homography, self.lining_up.point_pairs)

    @property
    def choices(self) -> dict[str, JsonValue]:
        """The options that chose its boxes and paired its frames, where any were given."""
        reading, frames = self.reading, self.reading.frames
        given: dict[str, JsonValue] = {
            "boxes_format": reading.format,
            "labels": list(reading.labels) if reading.labels else None,
            "min_score": reading.min_score,
            "frame_offset": reading.frame_offset or None,
            "frames": f"{frames[0]}:{frames[-1]}:{frames.step}" if frames else None,
            "fps": self.lining_up.fps,
            "thermal_fps": self.lining_up.thermal_fps,
        }
        return {name: value for name, value in given.items() if value is not None}

    def prepared(self, runner: Runner, faces: TrackOptions, *, whole_frame: bool) -> ScoredSequence:
        targets = find_targets(
            self.source,
            self.entry.boxes,
            self.reading,
            runner,
            whole_frame=whole_frame,
            faces=faces,
        )
        partners: list[Partner] = []
        if self.thermal is not None:
            partners += thermal_partners(
                targets, self.thermal, self.lining_up, self.reading, runner
            )
        for name, given in self.entry.protected.items():
            from veilmeter.jobs.evaluate.protected import (
                ProtectedFootage,  # brings in all of `audit`
            )

            partners.append(ProtectedFootage(name, given, targets, runner))
        return ScoredSequence(self.name, targets, tuple(partners))


def _paths(*given: object) -> list[Path]:
    return [Path(each) for each in given if isinstance(each, str | PathLike)]


def plan_sequences(
    asked: Entry, *, whole_frame: bool, refine: bool = False
) -> list[PlannedSequence]:
    """Raises `InputError` if the footage cannot be opened or the arguments do not fit it."""
    entries = entries_of(asked)
    opened = [open_source(entry.source) for entry in entries]
    names = _names(entries, opened)
    plans = [
        PlannedSequence(
            name,
            source,
            each,
            box_options(
                each.boxes_format,
                each.labels,
                each.min_score,
                each.frame_offset,
                each.frames,
                step=each.frame_step,
                reading=each.boxes_reading,
            ),
            None if each.thermal is None else open_source(each.thermal),
            ThermalOptions(
                each.thermal_boxes,
                each.homography,
                each.point_pairs,
                each.thermal_offset,
                each.fps,
                each.thermal_fps,
                refine,
            ),
        )
        for name, source, each in zip(names, opened, shared_out(asked, entries, names), strict=True)
    ]
    if not any(plan.thermal for plan in plans) and any(plan.lining_up.given for plan in plans):
        raise InputError("the options that line up a thermal camera need --thermal. Add it.")
    if not whole_frame:
        _check_boxes_alike([plan for plan in plans if plan.entry.data_set])
    return plans


def _names(entries: list[Entry], sources: list[Source]) -> list[str]:
    """A manifest's names as they are, and the footage's own with a number where they repeat."""
    taken = Counter([CUMULATIVE, *(entry.name for entry in entries if entry.name)])
    ((commonest, uses),) = taken.most_common(1)
    if uses > 1:
        raise InputError(f"the name {commonest!r} is taken. Give each sequence one of its own.")
    names = []
    for entry, source in zip(entries, sources, strict=True):
        numbered = (f"{source.name} ({copy})" for copy in count(2))
        names.append(
            entry.name or next(n for n in chain([source.name], numbered) if n not in taken)
        )
        taken[names[-1]] += 1
    return names


def _check_boxes_alike(plans: list[PlannedSequence]) -> None:
    """Tracked faces in one sequence must not slip into an average over labelled people."""
    bare = [p for p in plans if p.entry.boxes is None and p.source.default_boxes is None]
    if 0 < len(bare) < len(plans):
        raise InputError(
            f"{bare[0].name} has no boxes, unlike other sequences. Give it some (`veilmeter track` "
            "finds faces), or leave it out.",
            bare[0].entry.data_set,
        )
