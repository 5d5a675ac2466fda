"""Collects what a reader finds, and checks it with errors that name the row."""

import math
import re
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.annotations.limits import MAX_BOXES, MAX_PIXEL
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.shapes import Box
from veilmeter.core.boxes import UNTRACKED
from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import MAX_FRAME

#: `drawn_on` for coordinates that are fractions of the frame.
FRACTIONS = (1.0, 1.0)
UNDECLARED = (math.nan, math.nan)
_STILL = (0.0, 0.0, 0.0, 0.0)


class RowCollector:
    """Boxes, added one at a time or in runs of frames."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # For each run: 0 count, 1 frame, 2 track, 3 score, 4 ignore, 5 region, 6 line,
        # 7-10 box, 11-14 change, 15-16 drawn_on. Flat, as tuples would take far more memory.
        self._numbers = array("d")
        self._labels: list[str] = []
        self._named_tracks: dict[int, str] = {}
        self._total = 0

    def add(
        self,
        frame: float,
        box: Box,
        *,
        track: float | str | None = None,
        label: str = "",
        score: float | None = None,
        ignore: bool = False,
        region: bool = False,
        drawn_on: tuple[float, float] = UNDECLARED,
        line: int = 0,
        count: int = 1,
        change: Box = _STILL,
    ) -> None:
        """Add a box on `count` frames in a row; `change` is added to it from each to the next."""
        self._total += count
        check_count(self._total, self.path)
        if isinstance(track, str):
            track = self._track_number(track)
        track = UNTRACKED if track is None else track
        score = math.nan if score is None else score
        self._numbers.extend(
            (count, frame, track, score, ignore, region, line, *box, *change, *drawn_on)
        )
        self._labels.append(label)

    def _track_number(self, name: str) -> float | None:
        if re.fullmatch(r"-?\d{1,15}([.,]0*)?", name):
            return float(name.replace(",", "."))
        if name and name.lower() not in ("nan", "none"):
            self._named_tracks[len(self._labels)] = name
        return None

    def boxes(self, images: Mapping[int, str] | None = None, *, numbered: bool = True) -> FileBoxes:
        runs = np.frombuffer(self._numbers).reshape(-1, 17)
        if self._named_tracks:
            _, ranks = np.unique(
                np.array([*self._named_tracks.values()], object), return_inverse=True
            )
            runs[list(self._named_tracks), 2] = runs[:, 2].max() + 1 + ranks
        counts = runs[:, 0].astype(np.int64)
        run = np.repeat(np.arange(len(runs)), counts)
        step = np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
        boxes = checked_boxes(
            self.path,
            runs[run, 6].astype(np.int64) if runs[:, 6].any() else None,
            runs[run, 1] + step,
            runs[run, 2],
            runs[run, 7:11] + step[:, None] * runs[run, 11:15],
            ignore=runs[run, 4] + runs[run, 5] > 0,
            score=runs[run, 3],
        )
        declared = np.where((runs[:, 15:] >= 1) & (runs[:, 15:] <= MAX_PIXEL), runs[:, 15:], np.nan)
        return replace(
            boxes,
            label=np.array(self._labels, object)[run],
            drawn_on=None if np.isnan(declared).all() else declared[run],
            images=images,
            numbered=numbered,
            region=runs[run, 5] > 0,
        )


def in_name_order(names: Iterable[str]) -> dict[str, int]:
    """Each name's place, with `2` before `10`."""
    ordered = sorted(set(names), key=lambda n: (re.sub(r"\d+", lambda m: m[0].zfill(20), n), n))
    return {name: place for place, name in enumerate(ordered)}


def stills(rows: RowCollector, places: Mapping[str, int]) -> FileBoxes:
    """The boxes of a set of stills, whose frames are the places from `in_name_order`."""
    return rows.boxes({place: name for name, place in places.items()}, numbered=False)


def check_count(count: int, path: Path | None) -> None:
    if count > MAX_BOXES:
        raise InputError(f"has over {MAX_BOXES:,} boxes, which is the limit. Split it.", path)


def checked_boxes(
    path: Path,
    line: NDArray[np.int64] | None,
    frame: NDArray[np.float64],
    track: NDArray[np.float64],
    xywh: NDArray[np.float64],
    *,
    ignore: ArrayLike = False,
    score: ArrayLike = np.nan,
) -> FileBoxes:
    """Boxes from a file's numbers, once they are known to make sense."""
    check_count(len(frame), path)
    faults = {
        "a coordinate is NaN or infinite": ~np.isfinite(xywh),
        "the box has a negative width or height": xywh[:, 2:] < 0,
        f"a coordinate is past the limit of {MAX_PIXEL:,} pixels": np.abs(xywh) > MAX_PIXEL,
        "the frame is not a whole number": frame != np.floor(frame),
        f"the frame is past the limit of {MAX_FRAME:,}": np.abs(frame) > MAX_FRAME,
        "the track id is not a whole number of at most 15 digits": (track != np.floor(track))
        | (np.abs(track) >= 1e15),
    }
    for cause, bad in faults.items():
        if bad.any():
            row = np.argwhere(bad)[0, 0]
            if line is not None:
                raise InputError(f"{cause}. Mend or remove this row.", path, int(line[row]))
            raise InputError(f"{cause} (box {row + 1} of the file). Mend or remove it.", path)
    boxes = FileBoxes.of(frame, xywh, np.maximum(track, -1), ignore=ignore, score=score)
    return replace(boxes, path=path, line=line)
