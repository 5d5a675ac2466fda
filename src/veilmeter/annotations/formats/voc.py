"""Pascal VOC and ImageNet VID: a file for each image, with corners from 1, ends included."""

from collections.abc import Iterable

from veilmeter.annotations.matching import image_stem
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import RowCollector, in_name_order, stills
from veilmeter.annotations.shapes import from_corners
from veilmeter.annotations.xml import Node
from veilmeter.core.errors import InputError


def read(roots: Iterable[tuple[str, Node]], request: ReadRequest) -> FileBoxes:
    """Read the objects in `roots`, which has each file's name and content."""
    known = {image_stem(name) for name in (request.footage and request.footage.image_names) or ()}
    named = []
    for name, root in roots:
        if root.tag != "annotation":
            raise InputError("is not a Pascal VOC file. Give it alone as --boxes.", root.path)
        # <filename> goes stale when images are renamed, so the file's own name comes first.
        stated = root.value("filename")
        use_stated = image_stem(name) not in known and image_stem(stated) in known
        named.append((stated if use_stated else name, root))
    rows, places = RowCollector(request.path), in_name_order(name for name, _ in named)
    for name, root in named:
        size = root.number("size/width", 0), root.number("size/height", 0)
        for thing in root.all("object") + root.all("object/part"):
            left, top, right, bottom = thing.numbers(
                "bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax"
            )
            if not (left <= right and top <= bottom and abs(left + top + right + bottom) < 1e9):
                raise thing.error("the corners are out of order or not finite")
            rows.add(
                places[name],
                from_corners(left - 1, top - 1, right, bottom),
                track=thing.value("trackid"),
                label=thing.value("name"),
                region=thing.tag == "part",
                drawn_on=size,
                line=thing.line,
            )
    return stills(rows, places)
