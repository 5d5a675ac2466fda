"""The targets of one piece of footage, held track by track so that an edit touches few."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from veilmeter.annotations.targets_file import dump_tracks, file_parts
from veilmeter.core.boxes import UNTRACKED, Boxes, Origin
from veilmeter.core.errors import InputError
from veilmeter.core.geometry import iou
from veilmeter.core.targets import Settled, Targets

#: Boxes without an id in nearby frames show the same thing from this overlap.
SAME_IOU = 0.3
NO_BOXES = Boxes.of(0, [])
_stamps = count()


@dataclass(frozen=True, eq=False)
class DraftTrack:
    """Never changed: an edit makes another, so whatever is worked out from one stays true."""

    id: int
    #: At least one, in frame order.
    boxes: Boxes
    visible: bool = False
    note: str = ""
    #: Unique to it, for the page's cache of crops.
    stamp: int = field(default_factory=_stamps.__next__, init=False)

    @classmethod
    def of(cls, id: int, *parts: Boxes, visible: bool = False, note: str = "") -> "DraftTrack":
        boxes = Boxes.joined(parts).with_all(track=id)
        return cls(id, boxes[np.argsort(boxes.frame, kind="stable")], visible, note)

    def holding(self, *parts: Boxes) -> "DraftTrack":
        """The same track with these boxes instead."""
        return DraftTrack.of(self.id, *parts, visible=self.visible, note=self.note)

    @cached_property
    def kind(self) -> str:
        return str(self.boxes.labels[0])

    @cached_property
    def first(self) -> int:
        return int(self.boxes.frame[0])

    @cached_property
    def last(self) -> int:
        return int(self.boxes.frame[-1])

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """The first and last of each run of frames that have a box."""
        frames = self.boxes.frame
        ends = np.flatnonzero(np.diff(frames) > 1)
        firsts, lasts = [self.first, *frames[ends + 1].tolist()], frames[ends].tolist()
        return list(zip(firsts, [*lasts, self.last], strict=True))

    @cached_property
    def origins(self) -> set[int]:
        return set(self.boxes.origin.tolist())

    @cached_property
    def score(self) -> float | None:
        """The best of any box."""
        best = float(np.fmax.reduce(self.boxes.score))
        return None if np.isnan(best) else best

    @cached_property
    def is_followed(self) -> bool:
        """Whether it was drawn and left to follow its object. A box file's gaps are flagged."""
        guessed = Origin.FILLED in self.origins or len(self.boxes) == 1
        drawn = self.origins - {Origin.FILLED} == {Origin.DRAWN}
        return guessed and drawn and not self.boxes.ignore.any()

    @cached_property
    def text(self) -> str:
        """Its entry in the file of targets."""
        notes = {self.id: self.note} if self.visible or self.note else {}
        return ",".join(dump_tracks(self.boxes, notes, visible=self.visible))

    def during(self, first: int, last: int) -> Boxes:
        return self.boxes[slice(*np.searchsorted(self.boxes.frame, [first, last + 1]))]

    def nearest(self, frame: int) -> Boxes:
        """The one box that is nearest in time."""
        row = int(np.abs(self.boxes.frame - frame).argmin())
        return self.boxes[row : row + 1]


@dataclass(frozen=True, eq=False)
class Draft:
    """One state of the targets. States share their unchanged tracks, so undo costs little."""

    tracks: Mapping[int, DraftTrack] = field(default_factory=dict)
    dismissed: Mapping[int, DraftTrack] = field(default_factory=dict)
    #: All else: it holds no boxes.
    rest: Targets = field(default_factory=Targets)

    @classmethod
    def of(cls, targets: Targets) -> "Draft":
        tracks = {
            id: DraftTrack(id, own, id in targets.visible, targets.visible.get(id, ""))
            for id, own in by_track(targets.boxes)
        }
        dismissed = {
            id: DraftTrack(id, own, note=targets.dismissal_notes.get(id, ""))
            for id, own in by_track(targets.dismissed)
        }
        rest = replace(targets, boxes=NO_BOXES, dismissed=NO_BOXES, visible={}, dismissal_notes={})
        return cls(tracks, dismissed, rest)

    def track(self, id: int) -> DraftTrack:
        if id not in self.tracks:
            raise InputError(f"There is no track {id}.")
        return self.tracks[id]

    @property
    def next_id(self) -> int:
        """Never one that an answer still names, which would then hold for a stranger."""
        return max([0, *self.tracks, *(each.track or 0 for each in self.rest.settled)]) + 1

    def during(self, first: int, last: int) -> list[DraftTrack]:
        """The tracks that have begun by `last` and not ended before `first`."""
        return [each for each in self.tracks.values() if each.first <= last and first <= each.last]

    def with_tracks(self, tracks: Iterable[DraftTrack]) -> "Draft":
        """With these added, or in place of those of their ids."""
        return replace(self, tracks={**self.tracks, **{each.id: each for each in tracks}})

    def without(self, ids: Iterable[int]) -> "Draft":
        gone = set(ids)
        return replace(self, tracks={id: t for id, t in self.tracks.items() if id not in gone})

    def with_dismissed(self, parts: Iterable[Boxes], note: str) -> "Draft":
        """Each part becomes a decision of its own."""
        ids = count(max([0, *self.dismissed]) + 1)
        added = {id: DraftTrack.of(id, own, note=note) for id, own in zip(ids, parts, strict=False)}
        return replace(self, dismissed={**self.dismissed, **added})

    def with_settled(self, answers: Iterable[Settled]) -> "Draft":
        return replace(self, rest=replace(self.rest, settled=(*self.rest.settled, *answers)))

    def file_parts(self, sha256: str | None) -> Iterator[str]:
        entries = ((each.text for each in own.values()) for own in (self.tracks, self.dismissed))
        return file_parts(self.rest, sha256, *entries)


def by_track(boxes: Boxes, apart: int = 1) -> Iterator[tuple[int, Boxes]]:
    """Each id with its rows, in frame order. Rows without an id get one for each chain."""
    boxes = boxes[np.argsort(boxes.frame, kind="stable")]
    ids, loose = boxes.track.copy(), boxes.track == UNTRACKED
    ids[loose] = _chains(boxes[loose], apart) + ids.max(initial=0) + 1
    boxes, order = replace(boxes, track=ids), np.argsort(ids, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(ids[order])) + 1) if boxes else ():
        yield int(ids[rows[0]]), boxes[rows]


def _chains(boxes: Boxes, apart: int) -> list[int]:
    """A number for each row, shared by those that overlap and are at most `apart` frames apart."""
    numbers, fresh, labels = [0] * len(boxes), count(), boxes.labels
    continued = np.zeros(len(boxes), bool)
    starts, ends = (np.searchsorted(boxes.frame, boxes.frame - back) for back in (apart, 0))
    for row, before in enumerate(map(slice, starts, ends)):
        free = ~continued[before] & (labels[before] == labels[row])
        with np.errstate(invalid="ignore"):  # Boxes without an area overlap nothing.
            overlaps = np.nan_to_num(iou(boxes.xywh[before], boxes.xywh[row])) * free
        if overlaps.max(initial=0) >= SAME_IOU:
            best = before.start + int(overlaps.argmax())
            numbers[row], continued[best] = numbers[best], True
        else:
            numbers[row] = next(fresh)
    return numbers
