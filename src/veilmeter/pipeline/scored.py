"""The boxes to score in one sequence, whether given, found or whole frames."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations import BoxOptions, boxes_for
from veilmeter.core.boxes import TRACKED_FACES, Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.core.notes import note
from veilmeter.execution import Runner, stop_if_cancelled
from veilmeter.media import Source
from veilmeter.pipeline.search import TrackOptions, find_faces

BoxesLike: TypeAlias = str | PathLike[str] | Boxes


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


def find_targets(
    source: Source,
    given: BoxesLike | None,
    options: BoxOptions,
    runner: Runner,
    *,
    whole_frame: bool = False,
    faces: TrackOptions | None = None,
) -> ScoredBoxes:
    """The given boxes, else the source's own box file, else its tracked faces.

    Raises:
        InputError: the boxes do not fit the source, or none is left to score.
    """
    if whole_frame and given is not None:
        raise InputError("give either --boxes or --whole-frame, not both.")
    wanted = chosen_frames(source, options.frames)
    given = source.default_boxes if given is None else given
    if (whole_frame or given is None) and replace(options, frames=None) != BoxOptions():
        note(
            "--labels, --min-score, --frame-offset and --boxes-format apply to box files, and not "
            f"to {'whole frames' if whole_frame else TRACKED_FACES}."
        )
    if whole_frame:
        xywh = np.hstack([np.zeros_like(source.sizes), source.sizes])
        boxes, origin = Boxes.of(np.arange(len(source)), xywh, 0), "whole frame"
    elif given is None:
        boxes, origin = find_faces(source, runner, faces, options.frames), TRACKED_FACES
        if not len(boxes):
            raise InputError("no face was found. Give --boxes or --whole-frame.", source.path)
    else:
        boxes = boxes_for(given, source, options)
        origin = "given" if isinstance(given, Boxes) else Path(given).name
    boxes = boxes[np.isin(boxes.frame, wanted)]
    if not len(boxes):
        mend = "Check --frames, --frame-offset, --labels and --min-score."
        raise InputError(f"no box of {source.name} is left to score. {mend}", boxes.path)
    targets = ScoredBoxes.of(source, boxes, origin)
    if not len(targets):
        width, height = source.sizes[0]
        raise InputError(
            f"no box to score lies inside a frame of {source.name} ({width}x{height}): "
            f"{targets.outside} are outside and {targets.ignored} are flagged to be ignored. "
            "Check the boxes with `veilmeter preview`.",
            boxes.path,
        )
    return targets
