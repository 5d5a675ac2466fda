"""Where each target is in the thermal camera, and its pixels there."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED, Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, to_grey
from veilmeter.execution import stop_if_cancelled
from veilmeter.jobs.evaluate.thermal.timing import UNPAIRED
from veilmeter.media import Source
from veilmeter.media.source import boxes_by_frame
from veilmeter.pipeline.scored import ScoredBoxes

#: A box may overhang the thermal view by a pixel and this share of its side. Past that, the two
#: cameras show different parts of the target.
OVERHANG = 0.02


@dataclass(frozen=True)
class ThermalView:
    """A thermal frame and box for each target."""

    source: Source
    #: `UNPAIRED` for a target that is not seen.
    frame: NDArray[np.int64]
    #: Whole-pixel left, top, right and bottom, which may overhang the frame.
    corners: NDArray[np.int64]

    @classmethod
    def of(cls, source: Source, frame: NDArray[np.int64], edges: NDArray[Any]) -> "ThermalView":
        """Round these edges half up, and leave out the boxes that are NaN or not in view."""
        start, end = np.hsplit(edges, 2)
        slack = 1 + OVERHANG * (end - start)
        size = source.sizes[frame]
        inside = ((start >= -slack) & (end <= size + slack) & (end > 0) & (start < size)).all(1)
        corners = np.floor(np.where(inside[:, None], edges, 0) + 0.5).astype(np.int64)
        corners[:, 2:] = np.maximum(corners[:, 2:], corners[:, :2] + 1)
        return cls(source, np.where(inside, frame, UNPAIRED), corners)

    @property
    def seen(self) -> NDArray[np.bool_]:
        return np.asarray(self.frame != UNPAIRED)

    def cuts(self, rows: NDArray[np.int64], margin: int = 0) -> Iterator[Image]:
        """The grey pixels of these seen targets, given in ascending order."""
        return cut_boxes(self.source, self.frame[rows], self.corners[rows], margin)


def cut_boxes(
    source: Source, frames: NDArray[np.int64], corners: NDArray[np.int64], margins: Any
) -> Iterator[Image]:
    """Each box with its margin in x and y, in grey. The frame's edge repeats outward."""
    wanted = corners + np.tile(np.broadcast_to(margins, (len(corners), 2)), 2) * [-1, -1, 1, 1]
    numbers, groups = boxes_by_frame(frames, wanted)
    for image, boxes in zip(source.read(numbers), groups, strict=True):
        stop_if_cancelled()
        grey = to_grey(image)
        for left, top, right, bottom in boxes:
            rows = grey.take(np.arange(top, bottom), axis=0, mode="clip")
            yield rows.take(np.arange(left, right), axis=1, mode="clip")


def matching_rows(
    targets: ScoredBoxes, frame: NDArray[np.int64], boxes: Boxes
) -> NDArray[np.int64]:
    """For each target, the thermal box of its track in its paired `frame`, or `UNPAIRED`."""
    ours, theirs = targets.boxes.track, boxes.track
    if _is_one_target(targets.boxes) and _is_one_target(boxes):
        ours, theirs = np.zeros_like(ours), np.zeros_like(theirs)
    rows = {
        key: row for row, key in enumerate(zip(boxes.frame.tolist(), theirs.tolist(), strict=True))
    }
    if UNTRACKED in ours or UNTRACKED in theirs or len(rows) < len(boxes):
        raise InputError(
            "its boxes cannot be matched to the visible ones. Give each target one track id, the "
            "same in both files, or use --homography or --point-pairs.",
            boxes.path,
        )
    keys = zip(frame.tolist(), ours.tolist(), strict=True)
    return np.array([rows.get(key, UNPAIRED) for key in keys], np.int64)


def _is_one_target(boxes: Boxes) -> bool:
    return len(np.unique(boxes.track)) == 1 and len(np.unique(boxes.frame)) == len(boxes)
