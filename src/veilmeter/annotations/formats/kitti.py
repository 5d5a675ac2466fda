"""KITTI tracking: `frame id type ...`, with the box's corners in columns 7 to 10."""

from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import RowCollector
from veilmeter.annotations.shapes import from_corners
from veilmeter.annotations.table import TextTable


def read(table: TextTable, request: ReadRequest) -> FileBoxes:
    rows, width = RowCollector(request.path), max(table.usual_width(), 17)
    for line, cells in table:
        if len(cells) != width:
            raise table.wrong_width(line, len(cells), width)
        frame, track, *corners = (table.number(cell, line) for cell in cells[:2] + cells[6:10])
        unlabelled = cells[2].lower() == "dontcare"
        rows.add(
            frame,
            from_corners(*corners),
            track=track,
            label="" if unlabelled else cells[2],
            score=table.number(cells[17], line) if width > 17 else None,
            region=unlabelled,
            line=line,
        )
    return rows.boxes()
