"""One object, one row a frame: OTB, LaSOT, VOT and GTOT."""

import math
import re
from dataclasses import replace

import numpy as np

from veilmeter.annotations.formats.columns import find_layout
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import RowCollector
from veilmeter.annotations.shapes import enclosing, from_corners
from veilmeter.annotations.table import TextTable
from veilmeter.core.errors import InputError

_STATUS_CODES = ([0], [1], [2])


def read(table: TextTable, request: ReadRequest) -> FileBoxes:
    rows, width = RowCollector(request.path), table.usual_width()
    quads: dict[int, list[float]] = {}
    is_vot = request.path.with_name("sequence").is_file()
    for frame, (line, cells) in enumerate(table):
        is_mask = cells[0].startswith("m")
        values = [table.number(cell, line) for cell in (cells[0].removeprefix("m"), *cells[1:])]
        if all(map(math.isnan, values)) or not any(values):
            continue
        if values in _STATUS_CODES:
            is_vot = True
        elif is_mask and len(values) >= 4:
            is_vot = True
            rows.add(frame, values[:4], track=0, line=line)
        elif len(values) == 4 == width:
            quads[frame] = values
        elif width > 4 and len(values) % 2 == 0 and len(values) >= min(width, 8):
            rows.add(frame, enclosing(values), track=0, line=line)
        else:
            raise table.wrong_width(line, len(values), 8 if width > 5 else 4)
    kind = request.options.boxes_format
    if quads and kind is None:
        sizes = "vot" if is_vot else "otb"
        kind = "corners" if _are_corners(table, list(quads.values()), request) else sizes
    shift = 1 if kind == "otb" else 0
    for frame, (x, y, third, fourth) in quads.items():
        box = (x - shift, y - shift, third, fourth)
        rows.add(
            frame,
            from_corners(*box) if kind == "corners" else box,
            track=0,
            line=int(table.lines[frame]),
        )
    _check_length(table, request)
    # Only with more rows than images can some be for images that are gone.
    return replace(
        rows.boxes(), first_frame=1 if len(table) > (request.frame_count or math.inf) else None
    )


def _are_corners(table: TextTable, quads: list[list[float]], request: ReadRequest) -> bool:
    layout = find_layout(table)
    if layout and layout[0] != "centre" and layout[1] == [0, 1, 2, 3]:
        return layout[0] == "corners"
    if layout:
        cause = "has no frame column, and its columns are not in a known order. Add the column."
        raise InputError(cause, request.path)
    name = request.path.stem.lower()
    if name in ("groundtruth_v", "groundtruth_i"):
        return True
    start, end = np.hsplit(np.array(quads), 2)
    # A share of the rows, since one reversed box may be a mistake in a file of corners.
    if re.fullmatch(r"groundtruth(_rect(\.\d)?)?", name) or (end < start).any(axis=1).mean() > 0.1:
        return False
    if request.frame_size and len(quads) >= 10 and (end >= start).all():
        edge = np.add(request.frame_size, 1)
        if (end <= edge).all() and (start + end > edge).any(axis=1).all():
            return True
    raise request.ambiguous(
        "its four columns could end in a size or in a corner",
        otb="left top width height, from 1",
        vot="the same, from 0",
        corners="left top right bottom",
    )


def _check_length(table: TextTable, request: ReadRequest) -> None:
    """Refuse a file with fewer rows than frames: with no frame numbers, they could lie anywhere."""
    frames = request.options.frames
    placed = request.options.frame_offset or (frames and frames[-1] < len(table))
    if request.frame_count and len(table) < request.frame_count and not placed:
        raise InputError(
            f"has {len(table)} rows, one a frame, for {request.frame_count} frames. "
            "If it is not truncated, say where it starts with --frame-offset, or give "
            f"--frames 0:{len(table) - 1}.",
            request.path,
            int(table.lines[-1]),
        )
