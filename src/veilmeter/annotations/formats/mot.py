"""MOTChallenge rows: `frame, id, left, top, width, height, ...`, counted from 1."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.request import Footage, Request
from veilmeter.annotations.rows import checked_boxes
from veilmeter.annotations.table import Table, read_bytes, read_text
from veilmeter.boxes import Boxes

_CLASSES = (
    "pedestrian",
    "person on vehicle",
    "car",
    "bicycle",
    "motorbike",
    "non-motor vehicle",
    "static person",
    "distractor",
    "occluder",
    "occluder on the ground",
    "occluder full",
    "reflection",
    "crowd",
)
_NO_SCORE = -1
_ROWS_PER_WRITE = 50_000


def read(table: Table, request: Request) -> Boxes:
    values = table.numbers()
    width = values.shape[1]
    if width < 6:
        raise table.wrong_width(int(table.lines[0]), width, 6)
    seventh = values[:, 6] if width > 6 else np.ones(len(values))
    ignore, score = np.zeros(len(values), bool), np.where(seventh == _NO_SCORE, np.nan, seventh)
    is_ground_truth = _are_flags(seventh)
    if width == 11 and _are_flags(values[:, 10]) and (values[:, 7:10] == -1).all():
        ignore = values[:, 10] == 0
    elif is_ground_truth:
        ignore, score = seventh == 0, np.full(len(values), np.nan)
    xywh = values[:, 2:6] - (1, 1, 0, 0)
    boxes = checked_boxes(
        table.path, table.lines, values[:, 0] - 1, values[:, 1], xywh, ignore=ignore, score=score
    )
    label = _labels(values[:, 7], request.path, is_ground_truth) if width in (8, 9) else None
    size = _declared_size(request.path)
    return replace(
        boxes, label=label, drawn_on=np.broadcast_to(size, (len(boxes), 2)) if size else None
    )


def _declared_size(path: Path) -> list[float]:
    """The frame size in the `seqinfo.ini` of the sequence that holds this `gt` or `det` file."""
    info = path.parent.parent / "seqinfo.ini"
    if path.parent.name not in ("gt", "det") or not info.is_file():
        return []
    found = dict(re.findall(rb"im(width|height) *= *([1-9]\d*)", read_bytes(info).lower()))
    return [float(found[b"width"]), float(found[b"height"])] if len(found) == 2 else []


def _are_flags(column: NDArray[np.float64]) -> bool:
    return bool(((column == 0) | (column == 1)).all())


def _labels(classes: NDArray[np.float64], path: Path, is_ground_truth: bool) -> NDArray[np.object_]:
    listing = path.with_name("labels.txt")
    known: tuple[str, ...] = _CLASSES if is_ground_truth else ()
    if listing.is_file() and listing != path:
        known = tuple(name.strip() for name in read_text(listing).splitlines())
    names: dict[float, str] = {-1: "", **dict(enumerate(known, 1))}
    numbers, rows = np.unique(classes, return_inverse=True)
    return np.array([names.get(n, f"{n:g}") for n in numbers.tolist()], object)[rows]


def write_mot(boxes: Boxes, path: str | PathLike[str], footage: Footage | None = None) -> None:
    """Write MOT's ten columns, to a millionth of a pixel. Stage `path` with `output.py`.

    Column 7 holds the scores, or else the flags. Where it cannot tell the whole story,
    the flags follow in an 11th column.
    """
    flags = ~boxes.ignore
    scores = np.nan_to_num(boxes.score, nan=_NO_SCORE)
    scored = not np.isnan(boxes.score).all()
    columns = [boxes.frame + 1, boxes.track, np.round(boxes.xywh + np.array([1, 1, 0, 0]), 6)]
    columns.append(scores if scored else flags)
    pattern = "%d,%d" + ",%.15g" * 5 + ",-1,-1,-1"
    if scored and (boxes.ignore.any() or _are_flags(scores)):
        columns.append(flags)
        pattern += ",%d"
    values = np.column_stack(columns)
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        for start in range(0, len(values), _ROWS_PER_WRITE):
            block = values[start : start + _ROWS_PER_WRITE]
            file.write((pattern + "\n") * len(block) % tuple(block.ravel().tolist()))
