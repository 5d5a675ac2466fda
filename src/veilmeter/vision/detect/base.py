"""What every detector takes and gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.geometry import intersections
from veilmeter.core.images import Image, Size

#: Two boxes with a larger IoU are one face.
SAME_FACE = 0.4
#: A box that has more of its area inside a surer one is a part of that face.
PART_OF_FACE, DOUBTFUL_PART = 0.8, 0.5
#: The share of its score with which a doubtful box competes.
DOUBTFUL_RANK = 0.75
_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Faces:
    """The faces in one picture, as parallel arrays in its pixels. Boxes are not clipped."""

    #: Left, top, width, height.
    xywh: NDArray[np.float64]
    #: From 0 to 1; 1 from a detector that gives no score.
    score: NDArray[np.float64]
    #: (faces, 5, 2): the eyes, the nose's tip and the mouth's corners, each pair from the
    #: left of the upright face. NaN from a detector that gives none.
    landmarks: NDArray[np.float64]

    @classmethod
    def of(cls, xywh: ArrayLike, score: ArrayLike = 1.0) -> Faces:
        rows = np.asarray(xywh, np.float64).reshape(-1, 4)
        return cls(rows, np.full(len(rows), score, np.float64), np.full((len(rows), 5, 2), np.nan))

    @classmethod
    def joined(cls, parts: Sequence[Faces]) -> Faces:
        if not parts:
            return cls.of([])
        return cls(
            np.concatenate([part.xywh for part in parts]),
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.landmarks for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.integer]) -> Faces:
        return Faces(self.xywh[rows], self.score[rows], self.landmarks[rows])

    def mapped(self, scale: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> Faces:
        """With each point at `point * scale + shift`; either may be one number, or x and y."""
        xywh = self.xywh.reshape(-1, 2, 2) * np.asarray(scale, np.float64)
        xywh[:, 0] += np.asarray(shift, np.float64)
        landmarks = self.landmarks * np.asarray(scale, np.float64) + np.asarray(shift, np.float64)
        return Faces(xywh.reshape(-1, 4), self.score, landmarks)

    def turned_back(self, quarter_turns: int, size: Size) -> Faces:
        """From a picture that was turned anticlockwise, and then had `size`, to the one before."""
        faces, (width, height) = self, size
        for _ in range(quarter_turns):
            (x, y, w, h), points = faces.xywh.T, faces.landmarks
            faces = Faces(
                np.column_stack([height - y - h, x, h, w]),
                faces.score,
                np.stack([height - points[..., 1], points[..., 0]], axis=-1),
            )
            width, height = height, width
        return faces

    def distinct(self, doubtful: ArrayLike = False) -> Faces:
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
    def __call__(self, image: Image) -> Faces:
        """Each face in an RGB or grey picture once, surest first."""

    def turns(self, image: Image, found: Faces) -> list[int]:
        """The anticlockwise quarter turns in which the picture is worth another search.

        `found` is this detector's answer to it. A detector that cannot tell gives none.
        """
        return []

    @abstractmethod
    def describe(self) -> dict[str, str | float | None]:
        """For a manifest: `detector`, `model`, `sha256` and the settings.

        `sha256` is None for a user's detector, whose weights are unknown.
        """
