"""What every detector takes and gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.geometry import intersections
from veilmeter.core.images import Image, Size
from veilmeter.media import Source

#: Two boxes with a larger IoU are one face.
SAME_FACE = 0.4
#: A box that has more of its area inside a surer one is a part of that face.
PART_OF_FACE, DOUBTFUL_PART = 0.8, 0.5
#: The share of its score with which a doubtful box competes.
DOUBTFUL_RANK = 0.75
_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Detections:
    """The targets in one picture, as parallel arrays in its pixels. Boxes are not clipped."""

    #: Left, top, width, height.
    xywh: NDArray[np.float64]
    #: From 0 to 1; 1 from a detector that gives no score.
    score: NDArray[np.float64]
    #: (rows, 5, 2): a face's eyes, the nose's tip and the mouth's corners, each pair from the
    #: left of the upright face. NaN from a detector that gives none.
    landmarks: NDArray[np.float64]
    #: The name of each row's kind. A detector of one kind may leave it "".
    kind: NDArray[np.object_]

    @classmethod
    def of(cls, xywh: ArrayLike, score: ArrayLike = 1.0, kind: ArrayLike = "") -> Detections:
        """Detections without landmarks; a single score or kind stands for every row."""
        rows = np.asarray(xywh, np.float64).reshape(-1, 4)
        count = len(rows)
        landmarks = np.full((count, 5, 2), np.nan)
        return cls(rows, np.full(count, score, np.float64), landmarks, np.full(count, kind, object))

    @classmethod
    def joined(cls, parts: Sequence[Detections]) -> Detections:
        if not parts:
            return cls.of([])
        return cls(
            np.concatenate([part.xywh for part in parts]),
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.landmarks for part in parts]),
            np.concatenate([part.kind for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.integer]) -> Detections:
        return Detections(self.xywh[rows], self.score[rows], self.landmarks[rows], self.kind[rows])

    def of_kind(self, name: str) -> Detections:
        """The rows of this kind."""
        return self[self.kind == name]

    def named(self, name: str) -> Detections:
        """With this kind in each row that has none."""
        return replace(self, kind=np.where(self.kind == "", name, self.kind))

    def mapped(self, scale: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> Detections:
        """With each point at `point * scale + shift`; either may be one number, or x and y."""
        xywh = self.xywh.reshape(-1, 2, 2) * np.asarray(scale, np.float64)
        xywh[:, 0] += np.asarray(shift, np.float64)
        landmarks = self.landmarks * np.asarray(scale, np.float64) + np.asarray(shift, np.float64)
        return replace(self, xywh=xywh.reshape(-1, 4), landmarks=landmarks)

    def turned_back(self, quarter_turns: int, size: Size) -> Detections:
        """From a picture that was turned anticlockwise, and then had `size`, to the one before."""
        found, (width, height) = self, size
        for _ in range(quarter_turns):
            (x, y, w, h), points = found.xywh.T, found.landmarks
            found = replace(
                found,
                xywh=np.column_stack([height - y - h, x, h, w]),
                landmarks=np.stack([height - points[..., 1], points[..., 0]], axis=-1),
            )
            width, height = height, width
        return found

    def distinct(self, doubtful: ArrayLike = False) -> Detections:
        """The surest box of each face, surest first. `doubtful` rows yield more readily."""
        rank = self.score * np.where(doubtful, DOUBTFUL_RANK, 1)
        # Shifted, since OpenCV drops a score of 0.
        kept = np.array(
            cv2.dnn.NMSBoxes(self.xywh.tolist(), (rank + 1).tolist(), 0, SAME_FACE), int
        )
        own = self.xywh[:, 2] * self.xywh[:, 3] * np.where(doubtful, DOUBTFUL_PART, PART_OF_FACE)
        boxes, is_part = self.xywh[kept], np.zeros(len(kept), bool)
        for start in range(0, len(kept), _AT_ONCE):
            rows = slice(start, start + _AT_ONCE)
            within = intersections(boxes[rows, None], boxes[: rows.stop]) > own[kept[rows], None]
            is_part[rows] = np.tril(within, start - 1).any(axis=1)
        kept = kept[~is_part]
        return self[kept[np.argsort(-self.score[kept], kind="stable")]]


class Detector(ABC):
    """Picklable, and safe to call from several threads."""

    @abstractmethod
    def __call__(self, image: Image) -> Detections:
        """Each target in an RGB or grey picture once, surest first."""

    def helped(self, image: Image, known: Detections) -> Detections:
        """The same, given what was found in the picture of the kinds that its own kind `needs`."""
        return self(image)

    def fitted(self, source: Source) -> Detector:
        """The detector for one piece of footage. Most detectors are the same for all."""
        return self

    @property
    def kinds(self) -> Collection[str]:
        """What it finds when it is given as `--detector`."""
        return ("faces",)

    @property
    def is_repeatable(self) -> bool:
        """Whether `describe` settles its answers, so that those of an earlier run can be kept."""
        return self.describe().get("sha256") is not None

    def turns(self, image: Image, found: Detections) -> list[int]:
        """The anticlockwise quarter turns in which the picture is worth another search.

        `found` is this detector's answer to it. A detector that cannot tell gives none.
        """
        return []

    @abstractmethod
    def describe(self) -> dict[str, str | float | None]:
        """For a manifest: `detector`, `model`, `sha256` and the settings.

        `sha256` is None for a user's detector, whose weights are unknown.
        """
