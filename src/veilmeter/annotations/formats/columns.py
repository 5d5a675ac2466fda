"""CSV with a header that names its columns, such as supervision's CSVSink writes."""

from dataclasses import replace

from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import UNDECLARED, RowCollector, in_name_order, stills
from veilmeter.annotations.shapes import from_centre, from_corners
from veilmeter.annotations.table import TextTable
from veilmeter.core.errors import InputError

_LEFT = ("x_min", "xmin", "x1", "xtl", "left", "bb_left", "bbox_left", "bbox_x", "x")
_TOP = ("y_min", "ymin", "y1", "ytl", "top", "bb_top", "bbox_top", "bbox_y", "y")
_WIDTH = ("bb_width", "bbox_width", "bbox_w", "w", "width")
_HEIGHT = ("bb_height", "bbox_height", "bbox_h", "h", "height")
_RIGHT = ("x_max", "xmax", "x2", "xbr", "right", "bb_right")
_BOTTOM = ("y_max", "ymax", "y2", "ybr", "bottom", "bb_bottom")
_CENTRE_X = ("cx", "xc", "x_center", "x_centre", "xcenter", "center_x", "centre_x")
_CENTRE_Y = ("cy", "yc", "y_center", "y_centre", "ycenter", "center_y", "centre_y")
_LAYOUTS = (
    ("corners", (("x0",), ("y0",), ("x1",), ("y1",))),
    ("corners", (_LEFT, _TOP, _RIGHT, _BOTTOM)),
    ("size", (_LEFT, _TOP, _WIDTH, _HEIGHT)),
    ("centre", (_CENTRE_X, _CENTRE_Y, _WIDTH, _HEIGHT)),
)
FROM_ZERO = ("frame_index", "frame_idx")
FRAME = (*FROM_ZERO, "frame_number", "frame", "frame_id", "frame_no", "frame_num")
IMAGE = ("filename", "file_name", "image", "image_name", "image_path", "file")
_TRACK = ("tracker_id", "track_id", "track", "object_id", "id")
_LABEL = ("class_name", "label", "class", "category", "name", "class_id")
_SCORE = ("confidence", "score", "conf")
#: Any of these marks the header row.
NAMES = frozenset(_LEFT + _CENTRE_X + _RIGHT)


def find_layout(table: TextTable) -> tuple[str, list[int]] | None:
    """What the box's four columns mean, and where they are."""
    if table.header[7:10] == ("x", "y", "z"):  # MOT's place in the world is not its box.
        table = replace(table, header=table.header[:7])
    for kind, wanted in _LAYOUTS:
        found = [column for names in wanted if (column := table.column(*names)) is not None]
        if len(found) == 4:
            return kind, found
    return None


def with_commented_header(table: TextTable) -> TextTable:
    """Heed a header in a comment where it says that the box is not a corner and a size."""
    for remark in () if table.header else table.remarks:
        headed = replace(table, header=remark)
        layout = find_layout(headed)
        if layout and layout[0] != "size" and len(remark) == table.usual_width():
            return headed
    return table


def read(table: TextTable, request: ReadRequest) -> FileBoxes:
    layout = find_layout(table)
    if layout is None:
        raise InputError(
            "has no header that names a box. Name its columns x_min, y_min, x_max, y_max "
            "or left, top, width, height.",
            request.path,
        )
    kind, box_columns = layout
    frame, image = table.column(*FRAME), table.column(*IMAGE)
    others = [table.column(*names) for names in (_TRACK, _LABEL, _SCORE)]
    # Beside corners and a file name, these are the image's size.
    size = [table.column("width"), table.column("height")]
    sized = kind == "corners" and image is not None and table.column("x") is None
    places, frames, first = _frames(table, request, frame, image)
    rows = RowCollector(request.path)
    for number, (line, cells) in zip(frames, table, strict=True):
        width = len(table.header)
        if len(cells) > width or (len(cells) < width and not table.is_padded(line, width)):
            raise table.wrong_width(line, len(cells), width)
        cells += [""] * (width - len(cells))
        values = [table.number(cells[column], line) for column in box_columns]
        track, label, score = ("" if column is None else cells[column] for column in others)
        drawn_on = UNDECLARED
        if sized and size[0] is not None and size[1] is not None:
            drawn_on = table.number(cells[size[0]], line), table.number(cells[size[1]], line)
        rows.add(
            number,
            values
            if kind == "size"
            else (from_corners if kind == "corners" else from_centre)(*values),
            track=track,
            label=label,
            score=table.number(score, line) if score else None,
            drawn_on=drawn_on,
            line=line,
        )
    return stills(rows, places) if places else replace(rows.boxes(), first_frame=first)


def _frames(
    table: TextTable, request: ReadRequest, frame: int | None, image: int | None
) -> tuple[dict[str, int], list[float], int | None]:
    """The images' places if rows go by name, each row's frame, and what the first is called."""
    if frame is not None:
        numbers = table.numbers([frame])[:, 0]
        first = _first_frame(table.header[frame], numbers.min(), numbers.max(), request)
        return {}, (numbers - first).tolist(), first
    if image is not None:
        names = ["".join(cells[image : image + 1]) for _, cells in table]
        places = in_name_order(names)
        return places, [places[name] for name in names], None
    if request.frame_count == 1:
        return {}, [0] * len(table), None
    raise InputError(
        "has no column that says which frame a box is on. Add frame_index (from 0), "
        "frame_number (from 1) or filename.",
        request.path,
    )


def _first_frame(name: str, lowest: float, highest: float, request: ReadRequest) -> int:
    if request.options.boxes_format in ("csv-from-0", "csv-from-1"):
        return int(request.options.boxes_format[-1])
    if name in FROM_ZERO or lowest == 0:
        return 0
    if name == "frame_number" or highest == request.frame_count:
        return 1
    raise request.ambiguous(
        f"its column {name!r} could count from 0 or from 1",
        csv_from_0="the first frame is 0",
        csv_from_1="it is 1",
    )
