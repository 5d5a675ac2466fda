"""CVAT XML 1.1, for video (tracks) and for images."""

import re
from dataclasses import replace

from veilmeter.annotations.matching import CVAT_FRAME
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import RowCollector, in_name_order
from veilmeter.annotations.shapes import Box, enclosing, from_centre, from_corners, turned
from veilmeter.annotations.xml import Node
from veilmeter.core.errors import InputError

_OUTLINES = ("polygon", "ellipse", "mask")
_SHAPES = ("box", *_OUTLINES, "polyline", "points", "cuboid", "skeleton")
_CUBOID = [f"{axis}{at}{face}" for face in "12" for at in ("tl", "bl", "tr", "br") for axis in "xy"]


def read(root: Node, request: ReadRequest) -> FileBoxes:
    tracks, images = root.all("track"), root.all("image")
    if tracks and len(root.all("meta/project/tasks/task")) > 1:
        cause = "holds the videos of a whole CVAT project. Export each task on its own."
        raise InputError(cause, request.path)
    # Outlines are targets only in a file without boxes, where they must be what was meant.
    targets = ("box",) if root.find("*/box") is not None else _OUTLINES
    rows = RowCollector(request.path)

    def add(shape: Node, frame: float, track: str, label: str, size: tuple[float, float]) -> None:
        if shape.tag in _SHAPES and shape.get("outside") != "1" and (box := _box(shape)):
            region = shape.tag not in targets
            rows.add(
                frame, box, track=track, label=label, region=region, drawn_on=size, line=shape.line
            )

    size = root.number("meta//original_size/width", 0), root.number("meta//original_size/height", 0)
    for position, track in enumerate(tracks):
        for shape in track.all("*[@frame]"):
            add(
                shape,
                shape.number("frame"),
                track.get("id", str(position)),
                track.get("label", ""),
                size,
            )
    names = [f"{image.value('subset')}/{image.value('name')}".lstrip("/") for image in images]
    places = in_name_order(names)
    # Exported "for images", a video has its frames named after their numbers.
    of_video = [re.fullmatch(CVAT_FRAME, image.value("name")) for image in images]
    numbered = all(of_video)
    if numbered:
        places = {name: int(match[1]) for name, match in zip(names, of_video, strict=True) if match}
        if len(set(places.values())) < len(images):
            raise InputError("repeats its frames. Export each task on its own.", request.path)
    for name, image in zip(names, images, strict=True):
        size = image.number("width", 0), image.number("height", 0)
        for shape in image.all("*"):
            add(shape, places[name], "", shape.get("label", ""), size)
    boxes = rows.boxes({place: name for name, place in places.items()} or None, numbered=numbered)
    step = re.search(r"step\s*=\s*(\d{1,6})", root.value("meta//frame_filter"))
    return replace(boxes, step=max(int(step[1]), 1) if step else 1, upright=True)


def _box(shape: Node) -> Box | None:
    match shape.tag:
        case "box":
            upright = from_corners(*shape.numbers("xtl", "ytl", "xbr", "ybr"))
        case "ellipse":
            x, y, across, down = shape.numbers("cx", "cy", "rx", "ry")
            upright = from_centre(x, y, 2 * across, 2 * down)
        case "mask":
            return shape.numbers("left", "top", "width", "height")
        case "cuboid":
            return enclosing(shape.numbers(*_CUBOID))
        case "skeleton":
            joints = [joint for joint in shape.all("points") if joint.get("outside") != "1"]
            return enclosing([v for joint in joints for v in _points(joint)]) if joints else None
        case _:
            return enclosing(_points(shape))
    return turned(upright, shape.number("rotation", 0), about_centre=True)


def _points(shape: Node) -> list[float]:
    try:
        pairs = [point.split(",") for point in shape.value("points").split(";")]
        return [float(value) for x, y in pairs for value in (x, y)]
    except ValueError:
        raise shape.error("points is not a list of x,y pairs") from None
