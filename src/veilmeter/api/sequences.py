"""From the arguments of `evaluate` or a study to sequences, each with its targets and partners."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, count
from os import PathLike
from pathlib import Path

from pydantic import JsonValue

from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import FrameOptions
from veilmeter.core.targets import Targets
from veilmeter.datasets.sequences import Entry, entries_of, shared_out
from veilmeter.execution import Runner
from veilmeter.jobs.evaluate import Partner, ScoredSequence
from veilmeter.jobs.evaluate.thermal import thermal_partners
from veilmeter.media import Source, open_source
from veilmeter.pipeline.plan import Item, lone_item
from veilmeter.pipeline.scored import scored_boxes, targets_to_score
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.targets import as_given
from veilmeter.results.evaluate import CUMULATIVE


@dataclass(frozen=True)
class PlannedSequence:
    """Opened and checked, so that a mistake in the last sequence shows before any long work."""

    name: str
    source: Source
    entry: Entry
    item: Item
    finder: Finder
    thermal: Source | None

    @property
    def files(self) -> list[Path]:
        """The inputs, which no output may replace, and which must not change during a run."""
        named = _paths(self.entry.data_set, *self.entry.protected.values())
        thermal = self.thermal.files if self.thermal else ()
        return [*named, *self.registration_files, *self.item.paths(), *thermal]

    @property
    def registration_files(self) -> list[Path]:
        return _paths(*self.entry.registrations)

    @property
    def choices(self) -> dict[str, JsonValue]:
        """The options that chose its boxes and paired its frames, where any were given."""
        rates = {"fps": self.entry.fps, "thermal_fps": self.entry.thermal_fps}
        given = {name: rate for name, rate in rates.items() if rate is not None}
        return self.entry.part(FrameOptions).changed() | given

    def targets(self, runner: Runner) -> Targets:
        return targets_to_score(self.source, self.item, self.entry, self.finder, runner)

    def prepared(self, runner: Runner) -> ScoredSequence:
        scored = scored_boxes(self.source, self.targets(runner))
        partners: list[Partner] = []
        if self.thermal is not None:
            partners += thermal_partners(scored, self.thermal, self.entry, self.entry, runner)
        for name, given in self.entry.protected.items():
            from veilmeter.jobs.evaluate.protected import ProtectedFootage  # It slows the start.

            partners.append(ProtectedFootage(name, given, scored, runner))
        return ScoredSequence(self.name, scored, tuple(partners))


def _paths(*given: object) -> list[Path]:
    return [Path(each) for each in given if isinstance(each, str | PathLike)]


def plan_sequences(asked: Entry) -> list[PlannedSequence]:
    """Raises `InputError` if the footage cannot be opened or the arguments do not fit it."""
    entries, finder = entries_of(asked), Finder.of(asked)
    opened = [open_source(entry.source) for entry in entries]
    names = _names(entries, opened)
    suffixes = (each.path.suffix if each.path and each.path.is_file() else "" for each in opened)
    files = [Path(name + suffix) for name, suffix in zip(names, suffixes, strict=True)]
    plans = []
    for name, source, entry in zip(names, opened, shared_out(asked, entries, files), strict=True):
        if entry.whole_frame and (entry.boxes is not None or entry.find):
            raise InputError("give either --boxes or --whole-frame, not both.")
        if len(entry.registrations) > 1:
            raise InputError("give only one of --thermal-boxes, --homography and --point-pairs.")
        item = lone_item(source, as_given(entry.boxes), finder)
        thermal = None if entry.thermal is None else open_source(entry.thermal)
        plans.append(PlannedSequence(name, source, entry, item, finder, thermal))
    if not any(plan.thermal for plan in plans) and any(plan.entry.lines_up for plan in plans):
        raise InputError("the options that line up a thermal camera need --thermal. Add it.")
    if not asked.whole_frame:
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
    bare = [p for p in plans if not p.item.boxes]
    if 0 < len(bare) < len(plans):
        raise InputError(
            f"{bare[0].name} has no boxes, unlike other sequences. Give it some (`veilmeter track` "
            "finds faces), or leave it out.",
            bare[0].entry.data_set,
        )
