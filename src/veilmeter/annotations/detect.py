"""Tells a box file's format from its content, and calls the reader."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from veilmeter.annotations.formats import columns, idl, kitti, mot, single, yolo
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.shapes import is_parallelogram
from veilmeter.annotations.table import (
    TextTable,
    as_text,
    has_content,
    is_number,
    parse_table,
    read_bytes,
    read_text,
)
from veilmeter.core.errors import InputError, unknown_name

_XML_ROOTS = {"annotations": "cvat", "annotation": "voc", "viper": "viper", "dataset": "cvml"}
# MOT's documentation writes its header as "<frame>, <id>, ...".
_XML_START = re.compile(rb"<(?!frame>)")
_JSON = ("coco", "label-studio")
_TABLES = {
    "mot": mot.read,
    "kitti": kitti.read,
    **dict.fromkeys(("otb", "vot", "corners"), single.read),
    **dict.fromkeys(("csv", "csv-from-0", "csv-from-1"), columns.read),
}
_YOLO = ("yolo", "yolo-conf", "yolo-track", "yolo-jde", "yolo-polygon", "yolo-pose")
#: The values of `--boxes-format`.
FORMATS = (*_TABLES, *_YOLO, *_XML_ROOTS.values(), *_JSON, "idl")


def read_any(request: ReadRequest) -> FileBoxes:
    path, asked = request.path, request.options.boxes_format
    if asked is not None and asked not in FORMATS:
        raise unknown_name("box format", asked, FORMATS)
    if path.is_dir():
        return _read_folder(request)
    content = read_bytes(path)
    start = content[:4096].lstrip()
    if asked in _XML_ROOTS.values() or (asked is None and _XML_START.match(start)):
        return _read_xml(content, request)
    text = as_text(content, path)
    del content
    if asked in _JSON or (asked is None and start.startswith((b"{", b"["))):
        return _read_json(text, request)
    if asked == "idl" or (asked is None and idl.SIGNATURE.search(text[:100_000])):
        return idl.read(text, request)
    table = columns.with_commented_header(parse_table(text, path, names=columns.NAMES))
    kind = asked or _table_kind(table, request)
    if kind in _YOLO:
        return yolo.read({path.name: table}, request)
    return _TABLES[kind](table, request)


# The XML and JSON readers are imported when needed, as their parsers slow the start.
def _reader(kind: str) -> Any:
    return import_module(f"veilmeter.annotations.formats.{kind.replace('-', '_')}").read


def _read_xml(content: bytes, request: ReadRequest) -> FileBoxes:
    from veilmeter.annotations.xml import parse_xml

    root = parse_xml(content, request.path)
    kind = _XML_ROOTS.get(root.tag)
    if kind is None or request.options.boxes_format not in (None, kind):
        wanted = request.options.boxes_format or "CVAT, Pascal VOC, ViPER or CVML"
        cause = f"starts with <{root.tag[:40]}>, so it is not {wanted}. Check the file and format."
        raise InputError(cause, request.path)
    boxes: FileBoxes = _reader(kind)(
        [(request.path.name, root)] if kind == "voc" else root, request
    )
    return boxes


def _read_json(text: str, request: ReadRequest) -> FileBoxes:
    from veilmeter.annotations.json import parse_json

    data = parse_json(text, request.path)
    first = data[0] if isinstance(data, list) and data else data
    keys = set(first) if isinstance(first, dict) else set()
    kind = request.options.boxes_format
    if isinstance(data, dict) and data.get("kind") == "targets":
        from veilmeter.annotations.targets_file import parse_targets

        return FileBoxes.gathered(parse_targets(text, request.path).targets.boxes)
    if kind is None and keys & {"images", "image_id", "categories"}:
        kind = "coco"
    elif kind is None and (keys & {"data", "result", "annotation_id"} or '"sequence"' in text):
        kind = "label-studio"
    if kind is None or not keys:
        raise InputError("has no boxes in COCO's or Label Studio's form. Check it.", request.path)
    boxes: FileBoxes = _reader(kind)(data, request)
    return boxes


def _read_folder(request: ReadRequest) -> FileBoxes:
    folder, asked = request.path, request.options.boxes_format
    files = {
        path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if path.name.lower() not in yolo.NOT_LABELS
        and not path.name.startswith(".")
        and (path.is_file() or not path.exists())  # A pipe would never end; a dead link must fail.
    }
    xml, texts = (
        {name: path for name, path in files.items() if path.suffix.lower() == suffix}
        for suffix in (".xml", ".txt")
    )
    if xml and texts and asked is None:
        raise request.ambiguous("holds two kinds of file", voc="its .xml", yolo="its .txt")
    if xml and asked in (None, "voc"):
        from veilmeter.annotations.formats import voc
        from veilmeter.annotations.xml import parse_xml

        return voc.read(((n, parse_xml(read_bytes(p), p)) for n, p in xml.items()), request)
    if texts and asked in (None, *_YOLO):
        return yolo.read({name: _table_or_none(path) for name, path in texts.items()}, request)
    raise InputError("is a folder without YOLO or Pascal VOC files. Name the box file.", folder)


def _table_or_none(path: Path) -> TextTable | None:
    text = read_text(path)
    return parse_table(text, path) if any(map(has_content, text.split("\n"))) else None


def _table_kind(table: TextTable, request: ReadRequest) -> str:
    """A table's format. Most rows decide, so that the reader can name a bad one."""
    sample, width = table.sample(), table.usual_width()
    rows = [
        [float(cell.replace(",", ".")) for cell in cells]
        for cells in sample
        if len(cells) > 1 and all(map(is_number, cells))
    ]

    def mostly(votes: list[bool]) -> bool:
        return 2 * sum(votes) > len(votes)

    layout = columns.find_layout(table)
    placed = table.column(*columns.FRAME, *columns.IMAGE) is not None
    if not placed and mostly([_is_yolo(row) for row in rows]):
        return "yolo"
    if width in (17, 18) and mostly([len(c) > 2 and not is_number(c[2]) for c in sample]):
        is_kitti = layout is None or layout[1] == [6, 7, 8, 9]
        return "kitti" if is_kitti else "csv"
    # A header changes nothing in a file that is laid out as MOT or as one object.
    like_mot = layout == ("size", [2, 3, 4, 5]) and table.header[0] not in columns.FROM_ZERO
    if like_mot and table.column(*columns.FRAME) == 0 and 2 * len(rows) > len(sample):
        return "mot" if table.numbers([0]).min() > 0 and _is_mot_header(table.header) else "csv"
    if layout and (placed or width not in (4, 8) or (request.frame_count == 1 and len(table) > 1)):
        return "csv"
    if (
        width == 4
        or width == 1
        or any(cells[0].startswith("m") and is_number(cells[0][1:]) for cells in sample)
    ):
        return "otb"
    if layout is None and columns.NAMES.intersection(table.header[2:6]):
        return "csv"  # It names some of the box's columns, so its reader can ask for the rest.
    if width == 8:
        eights = [row for row in rows if len(row) == 8]
        if mostly([is_parallelogram(row) or not row[0].is_integer() for row in eights]):
            return "vot"
        if request.path.stem.lower() == "groundtruth":
            return "vot"
        if not mostly([abs(row[6]) <= 1 for row in eights]):
            raise request.ambiguous("has eight columns", mot="frame, id, box", vot="four corners")
    if width >= 6:
        return "mot"
    raise InputError(
        f"has {width} columns, which fits no known box format. If it is not truncated, add a "
        "header such as frame_index,left,top,width,height.",
        request.path,
        int(table.lines[0]),
    )


def _is_mot_header(header: tuple[str, ...]) -> bool:
    """Whether a header can be MOT's, whose seventh column is a flag or score and never a class."""
    return not any(word in name for name in header[6:7] for word in ("class", "label", "categ"))


def _is_yolo(row: list[float]) -> bool:
    box = row[2:6] if len(row) == 6 and row[1].is_integer() else row[1:5]
    fractions = all(-0.5 <= value <= 1.5 for value in box) and any(value % 1 for value in box)
    return len(row) >= 5 and row[0].is_integer() and fractions
