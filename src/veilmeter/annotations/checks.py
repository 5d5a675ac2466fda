"""Checks that every reader's rows pass, with errors that name the row."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.annotations.limits import MAX_BOXES, MAX_FRAME, MAX_PIXEL
from veilmeter.boxes import Boxes
from veilmeter.errors import InputError


def check_count(count: int, path: Path) -> None:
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
) -> Boxes:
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
    boxes = Boxes.of(frame, xywh, np.maximum(track, -1), ignore=ignore, score=score)
    return replace(boxes, path=path, line=line)
