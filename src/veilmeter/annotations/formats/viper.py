"""ViPER XGTF, as in PEViD and i-LIDS: values that hold over spans of frames, counted from 1."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import RowCollector
from veilmeter.annotations.shapes import Box, enclosing, from_centre, turned
from veilmeter.annotations.xml import Node
from veilmeter.core.options.shared import MAX_FRAME

_SHAPES = ("bbox", "obox", "ellipse", "circle", "polygon")


def read(root: Node, request: ReadRequest) -> FileBoxes:
    rows = RowCollector(request.path)
    sources = [source for source in root.all("data/sourcefile") if source.all("object")]
    if not sources:
        return rows.boxes()
    source = sources[request.choose_video([source.value("filename") for source in sources])]
    size = _declared(source, "H-FRAME-SIZE"), _declared(source, "V-FRAME-SIZE")
    taken: set[str] = set()
    gaps: Counter[int] = Counter()
    for thing in source.all("object"):
        label, edges = thing.value("name"), _edges(thing)
        for attribute in thing.all("attribute"):
            shapes = [shape for shape in attribute.all("*") if shape.tag in _SHAPES]
            if not shapes:
                continue
            # Ids are unique only among the objects of one name.
            track = thing.value("id")
            track = f"{label} {len(taken)}" if track in taken else track
            taken.add(track)
            gaps.update(_steps(edges))
            for shape in shapes:
                box = _box(shape)
                for start, stop, listed in _pieces(_edges(shape) or edges, edges, shape):
                    rows.add(
                        start - 1,
                        box,
                        track=track,
                        label=label,
                        region=not listed,
                        drawn_on=size,
                        line=shape.line,
                        count=stop - start,
                    )
    return replace(rows.boxes(), step=max(gaps, key=gaps.__getitem__, default=1), first_frame=1)


def _declared(source: Node, name: str) -> float:
    values = source.all(f"file/attribute[@name='{name}']/*")
    return values[0].number("value", 0) if values else 0


def _edges(node: Node) -> list[int]:
    """Where the node's spans start and stop, in turn and ascending; stops are excluded."""
    spans = []
    for text in node.value("framespan").replace(",", " ").split():
        span = re.fullmatch(r"(\d{1,18})(?::(\d{1,18}))?", text)
        if span is None or int(span[1]) > int(span[2] or span[1]):
            raise node.error(f"{text[:40]!r} is not a span of frames such as 1:8")
        spans.append((int(span[1]), int(span[2] or span[1]) + 1))
    edges: list[int] = []
    for start, stop in sorted(spans):
        if stop > MAX_FRAME:
            raise node.error(f"a span goes past the limit of {MAX_FRAME:,} frames")
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], stop)
        else:
            edges += [start, stop]
    return edges


def _steps(edges: list[int]) -> list[int]:
    """The distances between lone frames, which show a file that annotates every n-th."""
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    if len(spans) < 3 or any(stop - start > 1 for start, stop in spans):
        return [1] * len(spans)
    return [later - earlier for earlier, later in pairwise(edges[::2])]


def _pieces(value: list[int], owner: list[int], shape: Node) -> Iterator[tuple[int, int, bool]]:
    """A value's spans, cut where its object's begin or end, and whether the object has each."""
    if not value:
        raise shape.error("framespan is missing")
    for start, stop in zip(value[::2], value[1::2], strict=True):
        first = bisect_right(owner, start)
        cuts = [start, *owner[first : bisect_right(owner, stop - 1)], stop]
        for passed, (begin, end) in enumerate(pairwise(cuts), first):
            yield begin, end, passed % 2 == 1 or not owner


def _box(shape: Node) -> Box:
    if shape.tag == "circle":
        x, y, radius = shape.numbers("x", "y", "radius")
        return from_centre(x, y, 2 * radius, 2 * radius)
    if shape.tag == "polygon":
        points = [value for point in shape.all("*") for value in point.numbers("x", "y")]
        if not points:
            raise shape.error("the polygon has no points")
        return enclosing(points)
    upright = shape.numbers("x", "y", "width", "height")
    return turned(upright, -shape.number("rotation", 0), about_centre=False)
