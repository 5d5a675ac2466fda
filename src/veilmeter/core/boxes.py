"""Boxes around targets: the one type that every reader, tracker and job shares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.errors import InputError

UNTRACKED = -1


class Origin(IntEnum):
    """How a box came about."""

    #: Given by a person, a file or a program.
    DRAWN = 0
    FOUND = 1
    #: Between other boxes of its track, or beyond its ends.
    FILLED = 2


@dataclass(frozen=True, eq=False)
class Boxes:
    """Rows in parallel arrays. Frames and pixels count from 0, and boxes are not clipped.

    Build one with `Boxes.of(frame, xywh)`. Indexing with a mask, indices or a slice selects rows.
    """

    frame: NDArray[np.int64]
    #: `UNTRACKED` where the file gives no id.
    track: NDArray[np.int64]
    #: Left, top, width, height.
    xywh: NDArray[np.float64]
    #: Flagged rows are not scored, but are still covered.
    ignore: NDArray[np.bool_]
    #: The detector's confidence, NaN where there is none.
    score: NDArray[np.float64]
    #: Each row's `Origin`.
    origin: NDArray[np.int8]
    #: The file that the rows came from, for messages.
    path: Path | None = field(default=None, kw_only=True)
    #: Each row's class as text, or its kind if it was found; "" where it has none.
    label: NDArray[np.object_] | None = field(default=None, kw_only=True)
    #: Crowds, outlines and the like, which are no targets but may hold people.
    regions: Boxes | None = field(default=None, kw_only=True)
    #: Only every `step`-th frame was annotated.
    step: int = field(default=1, kw_only=True)

    @classmethod
    def of(
        cls,
        frame: ArrayLike,
        xywh: ArrayLike,
        track: ArrayLike = UNTRACKED,
        *,
        ignore: ArrayLike = False,
        score: ArrayLike = np.nan,
        origin: ArrayLike = Origin.DRAWN,
    ) -> Self:
        """Boxes from array-likes; a single value stands for every row."""
        rows = np.asarray(xywh, np.float64).reshape(-1, 4)
        if not np.isfinite(rows).all():
            raise InputError("a box has a NaN or infinite coordinate")
        count = len(rows)
        return cls(
            np.full(count, frame, np.int64),
            np.full(count, track, np.int64),
            rows,
            np.full(count, ignore, np.bool_),
            np.full(count, score, np.float64),
            np.full(count, origin, np.int8),
        )

    @staticmethod
    def joined(parts: Sequence[Boxes]) -> Boxes:
        """The rows of one or more `Boxes` of the same footage, in turn."""
        names = ("frame", "track", "xywh", "ignore", "score", "origin")
        columns: list[Any] = [np.concatenate([getattr(p, name) for p in parts]) for name in names]
        labelled = any(part.label is not None for part in parts)
        label = np.concatenate([part.labels for part in parts]) if labelled else None
        return Boxes(*columns, label=label)

    def with_all(self, **values: object) -> Self:
        """With these columns set to one value in every row."""
        types = {name: object if name == "label" else getattr(self, name).dtype for name in values}
        columns: dict[str, Any] = {n: np.full(len(self), values[n], types[n]) for n in values}
        return replace(self, **columns)

    @property
    def labels(self) -> NDArray[np.object_]:
        """As `label`, but never None."""
        return np.full(len(self), "", object) if self.label is None else self.label

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.integer]) -> Self:
        columns = {column.name: getattr(self, column.name) for column in fields(self)}
        chosen: dict[str, Any] = {
            name: v[rows] for name, v in columns.items() if isinstance(v, np.ndarray)
        }
        return replace(self, **chosen)

    def sorted(self) -> Self:
        """In one order whatever the file's was: by frame, then position, size and track."""
        if len(self) < 2:
            return self
        # One float key orders nearly all rows, several times faster than sorting on six keys.
        left = self.xywh[:, 0] - self.xywh[:, 0].min()
        key = self.frame + left / (2 * left.max() + 1)
        order = np.argsort(key)
        same = np.diff(key[order]) == 0
        tied = np.append(same, False) | np.append(False, same)
        rows = np.sort(order[tied])
        keys = (self.ignore[rows], self.track[rows], *self.xywh[rows].T[::-1], self.frame[rows])
        order[tied] = rows[np.lexsort(keys)]
        return self[order]

    def corners(self, frame_sizes: ArrayLike, *, outward: bool = False) -> NDArray[np.int64]:
        """Whole-pixel left, top, right, bottom (ends excluded), clipped to the frame.

        `frame_sizes` is one (width, height), or one for each row. Edges round half up for
        scoring, and `outward` for covering.
        """
        start, end = self.xywh[:, :2], self.xywh[:, :2] + self.xywh[:, 2:]
        if outward:
            edges = np.hstack([np.floor(start), np.ceil(end)])
        else:
            edges = np.floor(np.hstack([start, end]) + 0.5)
        return np.asarray(np.clip(edges, 0, np.tile(frame_sizes, 2)), np.int64)
