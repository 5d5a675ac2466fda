"""MOTChallenge rows: `frame, id, left, top, width, height, ...`, counted from 1."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.fitting import is_turned
from veilmeter.annotations.numbering import image_numbers
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import FootageFacts, ReadRequest
from veilmeter.annotations.rows import checked_boxes
from veilmeter.annotations.table import TextTable, read_bytes, read_text
from veilmeter.core.boxes import Boxes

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
#: Comments that `write_mot` puts above the rows, where these cannot tell the whole story.
_AS_SHOWN = "veilmeter: frames count the images in order and pixels are upright"
_CLASS = re.compile(r"veilmeter class (\d+): (.*)")


def read(table: TextTable, request: ReadRequest) -> FileBoxes:
    values = table.numbers()
    width = values.shape[1]
    if width < 6:
        raise table.wrong_width(int(table.lines[0]), width, 6)
    seventh = values[:, 6] if width > 6 else np.ones(len(values))
    ignore, score = np.zeros(len(values), bool), np.where(seventh == _NO_SCORE, np.nan, seventh)
    is_ground_truth = _are_flags(seventh)
    if width == 11 and _are_flags(values[:, 10]) and (values[:, 8:10] == -1).all():
        ignore = values[:, 10] == 0
    elif is_ground_truth:
        ignore, score = seventh == 0, np.full(len(values), np.nan)
    xywh = values[:, 2:6] - (1, 1, 0, 0)
    boxes = checked_boxes(
        table.path, table.lines, values[:, 0] - 1, values[:, 1], xywh, ignore=ignore, score=score
    )
    label = None
    if width > 7 and (names := _class_names(table, width, is_ground_truth)) is not None:
        numbers, rows = np.unique(values[:, 7], return_inverse=True)
        names[-1] = ""
        label = np.array([names.get(n, f"{n:g}") for n in numbers.tolist()], object)[rows]
    size, as_shown = _declared_size(request.path), _AS_SHOWN in table.comments
    # CVAT exports nine columns. So does MOT17, whose halves fit a step, but it comes as images.
    of_images = request.footage is not None and request.footage.image_names is not None
    from_cvat = not of_images or table.path.with_name("labels.txt").is_file()
    return replace(
        boxes,
        label=label,
        drawn_on=np.broadcast_to(size, (len(boxes), 2)) if size else None,
        first_frame=None if as_shown else 1,
        upright=as_shown,
        may_skip=width == 9 and is_ground_truth and from_cvat,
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


def _class_names(table: TextTable, width: int, is_ground_truth: bool) -> dict[float, str] | None:
    """The names of the numbers in column 8; None if it holds no classes."""
    if own := [match for line in table.comments if (match := _CLASS.fullmatch(line))]:
        return {int(match[1]): match[2] for match in own}
    if width > 9:
        return None
    listing = table.path.with_name("labels.txt")
    known: tuple[str, ...] = _CLASSES if is_ground_truth else ()
    if listing.is_file() and listing != table.path:
        known = tuple(name.strip() for name in read_text(listing).splitlines())
    return dict(enumerate(known, 1))


def write_mot(boxes: Boxes, path: str | PathLike[str], footage: FootageFacts | None = None) -> None:
    """Write MOT's ten columns, to a millionth of a pixel. Stage `path` first.

    Column 7 holds the scores, or else the flags. Where it cannot tell the whole story,
    the flags follow in an 11th column. Column 8 holds the classes, which comments name.
    A comment also settles the reading, if the boxes' `footage` would leave it in doubt.
    """
    comments = []
    if boxes and footage and footage.image_names and (image_numbers(footage) or is_turned(footage)):
        comments.append(_AS_SHOWN)
    labels = set(boxes.labels) - {""}
    # Faces or people alone are the ordinary cases, which stay free of comments for other tools.
    is_plain = labels in ({"faces"}, {"people"})
    classes = {} if is_plain else {n: i for i, n in enumerate(sorted(labels), 1)}
    comments += [f"veilmeter class {i}: {' '.join(name.split())}" for name, i in classes.items()]
    flags = ~boxes.ignore
    scores = np.nan_to_num(boxes.score, nan=_NO_SCORE)
    scored = not np.isnan(boxes.score).all()
    columns = [boxes.frame + 1, boxes.track, np.round(boxes.xywh + np.array([1, 1, 0, 0]), 6)]
    columns += [scores if scored else flags, np.array([classes.get(n, -1) for n in boxes.labels])]
    pattern = "%d,%d" + ",%.15g" * 5 + ",%d,-1,-1"
    if scored and (boxes.ignore.any() or _are_flags(scores)):
        columns.append(flags)
        pattern += ",%d"
    values = np.column_stack(columns)
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"# {comment}\n" for comment in comments)
        for start in range(0, len(values), _ROWS_PER_WRITE):
            block = values[start : start + _ROWS_PER_WRITE]
            file.write((pattern + "\n") * len(block) % tuple(block.ravel().tolist()))
