"""Everything that is known about what to cover in one piece of footage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from veilmeter.core.boxes import UNTRACKED, Boxes

#: Left, top, width and height.
Zone: TypeAlias = tuple[float, ...]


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

        return replace(self, boxes=cut(self.boxes), dismissed=cut(self.dismissed))

    @classmethod
    def joined(cls, parts: Sequence["Targets"]) -> "Targets":
        """All of them. A part that uses an earlier one's ids gets higher ones."""
        whole, *others = parts
        for part in others:
            ids = whole.boxes.track[whole.boxes.track != UNTRACKED]
            own = part.boxes.track[part.boxes.track != UNTRACKED]
            shift = int(ids.max() + 1 - own.min()) if np.isin(own, ids).any() else 0
            track = np.where(part.boxes.track == UNTRACKED, UNTRACKED, part.boxes.track + shift)
            whole = cls(
                Boxes.joined([whole.boxes, replace(part.boxes, track=track)]).sorted(),
                whole.sources + part.sources,
                tuple(dict.fromkeys(whole.searched + part.searched)),
                {**whole.visible, **{id + shift: note for id, note in part.visible.items()}},
                tuple(dict.fromkeys(whole.zones + part.zones)),
                Boxes.joined([whole.dismissed, part.dismissed]).sorted(),
            )
        return whole
