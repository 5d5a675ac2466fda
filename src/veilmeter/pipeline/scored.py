"""The boxes to score in one sequence, whether given, found or whole frames."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.core.notes import note
from veilmeter.core.options.shared import BoxOptions, ScoringOptions
from veilmeter.core.targets import Targets
from veilmeter.execution import Runner, stop_if_cancelled
from veilmeter.media import Source
from veilmeter.pipeline.plan import Item
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.targets import resolve_targets


@dataclass(frozen=True)
class ScoredBoxes:
    """A source and its scored boxes, in frame order. Each has at least one pixel in its frame."""

    source: Source
    boxes: Boxes
    #: Each box's whole-pixel left, top, right and bottom.
    corners: NDArray[np.int64]
    #: A file's name, `whole frame`, `given` or `tracked faces`.
    boxes_from: str
    ignored: int = 0
    outside: int = 0

    @classmethod
    def of(cls, source: Source, boxes: Boxes, boxes_from: str) -> "ScoredBoxes":
        """Drop and count the sorted `boxes` that are flagged or have no pixel in their frame."""
        corners = boxes.corners(source.sizes[boxes.frame])
        inside = (corners[:, 2:] > corners[:, :2]).all(axis=1)
        kept = inside & ~boxes.ignore
        ignored, outside = int(boxes.ignore.sum()), int((~inside & ~boxes.ignore).sum())
        return cls(source, boxes[kept], corners[kept], boxes_from, ignored, outside)

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def sides(self) -> NDArray[np.int64]:
        """Each box's width and height in its frame."""
        return self.corners[:, 2:] - self.corners[:, :2]

    def fill_their_frames(self, rows: range) -> NDArray[np.bool_]:
        corners = self.corners[rows]
        frame_sizes = self.source.sizes[self.boxes.frame[rows]]
        return np.asarray((corners[:, 2:] - corners[:, :2] == frame_sizes).all(axis=1))

    def frames_of(self, rows: range) -> Iterator[tuple[int, Image]]:
        """Each of these rows with its frame, which is decoded once."""
        frames, counts = np.unique(self.boxes.frame[rows.start : rows.stop], return_counts=True)
        row = rows.start
        for image, count in zip(self.source.read(frames.tolist()), counts, strict=True):
            stop_if_cancelled()
            yield from ((each, image) for each in range(row, row + count))
            row += count


def chosen_frames(source: Source, frames: range | None) -> NDArray[np.int64]:
    """The frames of the source that lie in the range. Raises `InputError` if none does."""
    chosen = [frame for frame in range(len(source)) if frames is None or frame in frames]
    if not chosen:
        raise InputError(f"has only frames 0 to {len(source) - 1}. Change --frames.", source.path)
    return np.array(chosen, np.int64)


def targets_to_score(
    source: Source, item: Item, options: ScoringOptions, finder: Finder, runner: Runner
) -> Targets:
    """Each whole frame, or else the item's targets without what is only covered."""
    if (options.whole_frame or not item.boxes) and set(options.part(BoxOptions).changed()):
        note(
            "--labels, --min-score, --frame-offset and --boxes-format apply to box files, and not "
            f"to {'whole frames' if options.whole_frame else 'what is found'}."
        )
    if options.whole_frame:
        frames = chosen_frames(source, options.frames)
        xywh = np.hstack([np.zeros_like(source.sizes), source.sizes])
        return Targets(Boxes.of(frames, xywh[frames], 0), ("whole frame",))
    chosen_frames(source, options.frames)
    targets = resolve_targets(source, item.boxes, options, finder, runner, cover=False)
    if not (targets.boxes or item.boxes):
        raise InputError("nothing was found. Give --boxes or --whole-frame.", source.path)
    return targets


def scored_boxes(source: Source, targets: Targets) -> ScoredBoxes:
    """Raises `InputError` if no box is left to score."""
    boxes = targets.boxes
    if not len(boxes):
        mend = "Check --frames, --frame-offset, --labels and --min-score."
        raise InputError(f"no box of {source.name} is left to score. {mend}", boxes.path)
    scored = ScoredBoxes.of(source, boxes, targets.provenance)
    if not len(scored):
        width, height = source.sizes[0]
        raise InputError(
            f"no box to score lies inside a frame of {source.name} ({width}x{height}): "
            f"{scored.outside} are outside and {scored.ignored} are flagged to be ignored. "
            "Check the boxes with `veilmeter preview`.",
            boxes.path,
        )
    return scored
