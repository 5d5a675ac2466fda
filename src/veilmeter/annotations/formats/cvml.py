"""CVML, as in PETS and CAVIAR: each frame lists boxes by their centres."""

from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import RowCollector
from veilmeter.annotations.shapes import from_centre
from veilmeter.annotations.xml import Node


def read(root: Node, request: ReadRequest) -> FileBoxes:
    rows = RowCollector(request.path)
    for frame in root.all("frame"):
        for thing in frame.all("objectlist/object") + frame.all("grouplist/group"):
            is_group = thing.tag == "group"
            for box in thing.all("box"):
                centre = ("xc", "yc") if box.value("xc") else ("x", "y")
                rows.add(
                    frame.number("number"),
                    from_centre(*box.numbers(*centre, "w", "h")),
                    track=("group " if is_group else "") + thing.value("id"),
                    region=is_group,
                    line=box.line,
                )
    return rows.boxes()
