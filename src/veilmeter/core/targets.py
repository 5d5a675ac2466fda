"""Everything that is known about what to cover in one piece of footage."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np

from veilmeter.core.boxes import UNTRACKED, Boxes

#: Left, top, width and height.
Zone: TypeAlias = tuple[float, ...]
#: Why a review asks about a place, likeliest mistake first.
Reason: TypeAlias = Literal["exposed", "doubt", "faceless", "gap", "end", "weak"]
Decision: TypeAlias = Literal["cover", "keep", "dismiss", "fine"]


@dataclass(frozen=True)
class Settled:
    """A reviewer's answer to one question of the queue. It waives nothing in an audit."""

    reason: Reason
    decision: Decision
    first: int
    last: int
    box: tuple[float, float, float, float]
    track: int | None = None
    note: str = ""
    #: The hash of the output whose audit raised the question, if one did.
    output: str = ""


def _no_boxes() -> Boxes:
    return Boxes.of(0, [])


@dataclass(frozen=True)
class Targets:
    """Boxes, with what people have decided about them. `track` and `apply` store this whole."""

    #: In frame order, as is `dismissed`.
    boxes: Boxes = field(default_factory=_no_boxes)
    #: Where they came from: a box file's name, `given`, or `tracked faces` and the like.
    sources: tuple[str, ...] = ()
    #: The kinds of target that were searched for.
    searched: tuple[str, ...] = ()
    #: The tracks that stay visible by consent, each with a note that may be empty.
    visible: Mapping[int, str] = field(default_factory=dict)
    #: Rectangles that are covered in every frame.
    zones: tuple[Zone, ...] = ()
    #: An audit's doubts that someone has looked at, and found to be nothing.
    dismissed: Boxes = field(default_factory=_no_boxes)
    #: By the id of rows in `dismissed`, which is one for each decision.
    dismissal_notes: Mapping[int, str] = field(default_factory=dict)
    settled: tuple[Settled, ...] = ()
    reviewer: str = ""
    #: The hashes of the box files that a review has taken in, so that it takes none twice.
    imported: tuple[str, ...] = ()
    #: The hash of the footage, as their file states it.
    made_for: str | None = None

    @property
    def hidden(self) -> Boxes:
        """The boxes that must be covered."""
        return self.boxes[~np.isin(self.boxes.track, list(self.visible))]

    @property
    def provenance(self) -> str:
        """Where they came from, such as `plates.txt and tracked faces`."""
        return " and ".join(self.sources)

    def with_zones(self, frame_count: int) -> Boxes:
        """The sorted boxes, and a flagged one for each zone in each frame."""
        frames = np.repeat(np.arange(frame_count), len(self.zones))
        zones = Boxes.of(frames, self.zones * frame_count, ignore=True)
        return Boxes.joined([self.boxes, zones]).sorted() if zones else self.boxes

    def of_frames(self, frames: range) -> "Targets":
        """Those of consecutive frames, counted from the first of them."""

        def cut(boxes: Boxes) -> Boxes:
            own = boxes[slice(*np.searchsorted(boxes.frame, [frames.start, frames.stop]))]
            return replace(own, frame=own.frame - frames.start)

        settled = tuple(
            replace(each, first=each.first - frames.start, last=each.last - frames.start)
            for each in self.settled
            if each.first in frames
        )
        return replace(self, boxes=cut(self.boxes), dismissed=cut(self.dismissed), settled=settled)

    @classmethod
    def joined(cls, parts: Sequence["Targets"]) -> "Targets":
        """All of them. A part that uses an earlier one's ids gets higher ones."""
        whole, *others = parts
        for part in others:
            boxes, shift = _after(whole.boxes, part.boxes, whole.visible, part.visible)
            dismissed, later = _after(whole.dismissed, part.dismissed)
            settled = (
                each if each.track is None else replace(each, track=each.track + shift)
                for each in part.settled
            )
            whole = cls(
                boxes,
                whole.sources + part.sources,
                tuple(dict.fromkeys(whole.searched + part.searched)),
                {**whole.visible, **_shifted(part.visible, shift)},
                tuple(dict.fromkeys(whole.zones + part.zones)),
                dismissed,
                {**whole.dismissal_notes, **_shifted(part.dismissal_notes, later)},
                (*whole.settled, *settled),
                ", ".join(dict.fromkeys(filter(None, [whole.reviewer, part.reviewer]))),
                whole.imported + part.imported,
                whole.made_for or part.made_for,
            )
        return whole


def _after(
    first: Boxes, second: Boxes, first_visible: Iterable[int] = (), visible: Iterable[int] = ()
) -> tuple[Boxes, int]:
    """The rows of both, and what was added to the ids of the second so that none is shared.

    A visible track holds its id even where it has no rows, or another would get its consent.
    """
    ids, own = (
        np.append(boxes.track[boxes.track != UNTRACKED], np.fromiter(held, np.int64))
        for boxes, held in ((first, first_visible), (second, visible))
    )
    shift = int(ids.max() + 1 - own.min()) if np.isin(own, ids).any() else 0
    track = np.where(second.track == UNTRACKED, UNTRACKED, second.track + shift)
    return Boxes.joined([first, replace(second, track=track)]).sorted(), shift


def _shifted(notes: Mapping[int, str], shift: int) -> dict[int, str]:
    return {id + shift: note for id, note in notes.items()}
