"""What the steps of linking share: their settings, and how far apart two boxes are."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import Floats

Rows: TypeAlias = NDArray[np.int64]

#: How many times larger or smaller a target may become between two detections.
GROWTH = 1.8
#: Within this many of its sizes, a detection is in the very place of another.
SAME_PLACE = 0.25


@dataclass(frozen=True)
class Linking:
    """Lengths are in frames."""

    #: The score that starts a track, and the lower one that does in a shot that has such a target.
    #: There a false alarm costs a patch; in a shot without, it would pass the footage as covered.
    sure: float
    likely: float
    #: The longest gap within a track, and between two tracks.
    short_gap: int
    long_gap: int
    extend: int
    #: From one search to the next.
    step: int = 1
    #: Whether what lies below a box belongs to its look, as clothes do to a face.
    clothes: bool = False
    #: A detection with a lower score is ignored.
    weak: float = 0.0
    #: For a detector that is sure too easily. Under this score a box may be a second answer for the
    #: target of a surer one, and is ignored if it is under `least_sides` in width or height.
    certain: float = 0.0
    least_sides: tuple[float, float] = (0, 0)
    #: The longest gap after which a target that looks the same gets its id back.
    reunion: int = 0
    #: Whether an id may stray from its target, so that the way by position is covered as well.
    strays: bool = True

    @property
    def trusted(self) -> float:
        """The score from which a box is a target of its own."""
        return max(self.sure, self.certain)

    @property
    def patience(self) -> int:
        """The most frames from one detection of a track to the next."""
        return self.short_gap + 2 * self.step - 1

    @property
    def overhang(self) -> int:
        """How far a track reaches beyond its detections: to the next search, and `extend` more."""
        return self.extend + self.step - 1

    def is_clear(self, scores: Floats) -> NDArray[np.bool_]:
        """Whether a target itself was seen. A guess, as of a hidden head, scores just `sure`."""
        return scores > self.sure


def shots_of(frames: Rows, shot_starts: Rows) -> Rows:
    """The number of each frame's shot."""
    return np.searchsorted(shot_starts, frames, "right") - 1


def groups(keys: Rows) -> list[Rows]:
    """The rows that have each key, from the lowest key up."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def places_of(xywh: Floats) -> Floats:
    """Centre x, centre y and size."""
    return np.column_stack([xywh[:, :2] + xywh[:, 2:] / 2, np.sqrt(xywh[:, 2] * xywh[:, 3])])


def distances(expected: Floats, seen: Floats) -> Floats:
    """Between each pair of places, in their sizes; infinite where the sizes are too unlike."""
    a, b = expected[:, None], seen[None]
    larger, smaller = np.maximum(a[..., 2], b[..., 2]), np.minimum(a[..., 2], b[..., 2])
    apart = np.sqrt((a[..., 0] - b[..., 0]) ** 2 + (a[..., 1] - b[..., 1]) ** 2) / larger
    return np.where(larger <= GROWTH * smaller, apart, np.inf)


def cheapest_pairs(costs: Floats) -> Iterator[tuple[int, int]]:
    """Rows and columns, each at most once, from the lowest finite cost up."""
    rows, columns = np.nonzero(np.isfinite(costs))
    order = np.argsort(costs[rows, columns], kind="stable")
    used_rows, used_columns = set(), set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in used_rows and column not in used_columns:
            used_rows.add(row)
            used_columns.add(column)
            yield row, column
