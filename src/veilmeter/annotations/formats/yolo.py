"""YOLO: a file for each image, with rows `class cx cy w h` in fractions of the image."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import FRACTIONS, RowCollector, in_name_order, stills
from veilmeter.annotations.shapes import Box, enclosing, from_centre, is_parallelogram
from veilmeter.annotations.table import TextTable, read_text
from veilmeter.core.errors import InputError
from veilmeter.core.notes import note

_CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "labels.txt")
_DATA_SETS = ("data.yaml", "data.yml", "dataset.yaml")
#: Text files in a folder of labels that describe no image.
NOT_LABELS = (*_CLASS_LISTS, "train.txt", "val.txt", "valid.txt", "test.txt", "readme.txt")


class _Row(NamedTuple):
    table: TextTable
    image: str
    line: int
    values: list[float]

    def error(self, cause: str) -> InputError:
        return InputError(f"{cause}. Mend or remove this row.", self.table.path, self.line)


def read(tables: Mapping[str, TextTable | None], request: ReadRequest) -> FileBoxes:
    """Read the labels in `tables`: each file's rows by its name, or None for an empty file."""
    found = [
        _Row(table, image, line, [table.number(cell, line) for cell in cells])
        for image, table in tables.items()
        if table is not None
        for line, cells in table
    ]
    kind = request.options.boxes_format
    if kind in (None, "yolo"):
        kind = _kind([row.values for row in found], request)
    polygon_ids = kind == "yolo-polygon" and _are_ids([row.values[-1] for row in found])
    widths = {image: table.usual_width() for image, table in tables.items() if table is not None}
    names, places, rows = (
        _class_names(request.path),
        in_name_order(tables),
        RowCollector(request.path),
    )
    seen, piled = set(), None
    for row in found:
        width = 0 if kind == "yolo-polygon" else widths[row.image]
        least = 6 if kind == "yolo-jde" else 5
        if len(row.values) < max(width, least) or 0 < width < len(row.values):
            raise row.table.wrong_width(row.line, len(row.values), max(width, least))
        box, score, track = _parts(row.values[1:], kind, polygon_ids)
        if not row.values[0].is_integer():
            raise row.error("the class is not a whole number")
        if not all(-1 <= value <= 2 for value in box) or min(box[2:]) < 0:
            raise row.error("the box is not in fractions of the image")
        if track is not None and track >= 0:
            piled = row if (row.image, row.values[0], track) in seen else piled
            seen.add((row.image, row.values[0], track))
        label = names.get(f"{row.values[0]:g}", f"{row.values[0]:g}")
        rows.add(
            places[row.image],
            box,
            track=track,
            label=label,
            score=score,
            drawn_on=FRACTIONS,
            line=row.line,
        )
    if piled:
        cause = (
            "a track id repeats, so many frames were saved to this one file and their numbers "
            "are lost. Run the tracker on the video file itself."
        )
        if request.footage is not None:
            raise InputError(cause, piled.table.path, piled.line)
        note(cause, piled.table.path, piled.line)
    return replace(stills(rows, places), class_names=names)


def _parts(
    values: list[float], kind: str | None, polygon_ids: bool
) -> tuple[Box, float | None, float | None]:
    """The box, score and track in what follows a row's class."""
    if kind == "yolo-jde":
        return from_centre(*values[1:5]), None, values[0]
    if kind == "yolo-polygon" and len(values) >= 6:
        track = values.pop() if polygon_ids else None
        score = values.pop() if len(values) % 2 else None
        return enclosing(values), score, track
    box, extra = from_centre(*values[:4]), values[4:]
    if kind == "yolo-pose" or not extra:
        return box, None, None
    if len(extra) == 2:
        return box, extra[0], extra[1]
    return (box, None, extra[0]) if kind == "yolo-track" else (box, extra[0], None)


def _are_ids(column: list[float]) -> bool:
    return all(value.is_integer() for value in column) and sum(column) > 1 and min(column) >= 1


def _kind(rows: list[list[float]], request: ReadRequest) -> str:
    long = [row for row in rows if len(row) > 7 or (len(row) == 7 and not row[6].is_integer())]
    if long:
        return _long_kind(long, request)
    six = [row for row in rows if len(row) == 6]
    if not six:
        return "yolo"
    if all(row[1].is_integer() for row in six):
        return "yolo-jde"
    whole = all(row[5].is_integer() for row in six)
    highest = max(row[5] for row in six)
    if whole == (highest > 1):
        return "yolo-track" if whole else "yolo-conf"
    raise request.ambiguous(
        "its sixth column could be either of two things",
        yolo_conf="a confidence",
        yolo_track="a track id",
    )


def _long_kind(rows: list[list[float]], request: ReadRequest) -> str:
    widths = {len(row) for row in rows}
    if max(widths) <= 11 and min(widths) >= 9 and all(is_parallelogram(row[1:9]) for row in rows):
        return "yolo-polygon"
    visibility = {value for row in rows for value in row[7::3]}
    if 2 in visibility and visibility <= {0, 1, 2}:
        return "yolo-pose"
    # Keypoints come in a fixed number; the last row proves nothing, as it may be cut short.
    if len({len(row) // 3 for row in rows[:-1] or rows}) > 1 and max(widths) - min(widths) > 1:
        return "yolo-polygon"
    raise request.ambiguous(
        "its long rows could be outlines or keypoints",
        yolo_polygon="the points of an outline",
        yolo_pose="a box, then keypoints",
    )


def _class_names(path: Path) -> dict[str, str]:
    """Each class number's name, from the nearest list."""
    folder = path.absolute() if path.is_dir() else path.absolute().parent
    # Ultralytics' file lies above labels/train, or above train/labels.
    for level, home in enumerate([folder, *folder.parents][:3]):
        for listing in (home / name for name in (_CLASS_LISTS if level < 2 else ()) + _DATA_SETS):
            if listing.is_file() and listing != path.absolute() and (names := _listed(listing)):
                return names
    return {}


def _listed(listing: Path) -> dict[str, str]:
    names: object = read_text(listing).splitlines()
    if listing.name in _DATA_SETS:
        import yaml

        try:
            # This loader builds no objects, and keeps a class called "no" as text.
            content = yaml.load(read_text(listing), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            note("is not YAML, so its class names are not used.", listing)
            return {}
        names = content.get("names") if isinstance(content, dict) else None
    if isinstance(names, list):
        names = dict(enumerate(names))
    pairs = names.items() if isinstance(names, dict) else ()
    return {str(number): name.strip() for number, name in pairs if isinstance(name, str)}
