"""ETH's IDL: `"name": (x1, y1, x2, y2):score, ...;` for each image."""

import re

from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import RowCollector, in_name_order, stills
from veilmeter.annotations.shapes import enclosing
from veilmeter.annotations.table import has_content
from veilmeter.core.errors import InputError

SIGNATURE = re.compile(r'^[ \t]*"[^"\n]+"\s*:\s*\(', re.MULTILINE)
_NUMBER = r"\s*+([-+]?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?)\s*+"
_BOX = re.compile(rf"\({_NUMBER},{_NUMBER},{_NUMBER},{_NUMBER}\)(?:\s*+:{_NUMBER})?")
_RECORD = re.compile(r'"([^"]+)"\s*+:?(.*)[;.]')


def read(text: str, request: ReadRequest) -> FileBoxes:
    records: list[tuple[int, str, str]] = []
    for line, row in enumerate(text.split("\n"), 1):
        is_title = not records and not re.search(r'"|\(.*\d', row[:200])
        if is_title or not has_content(row):
            continue
        record = _RECORD.fullmatch(row.strip())
        if record is None or _BOX.sub("", record[2]).strip(", \t"):
            cause = 'the row is damaged or truncated. Write it as "name": (x1, y1, x2, y2), ...;'
            raise InputError(cause, request.path, line)
        records.append((line, record[1], record[2]))
    rows, places = RowCollector(request.path), in_name_order(name for _, name, _ in records)
    for line, name, listed in records:
        for *corners, score in _BOX.findall(listed):
            # Real files often swap the corners.
            box = enclosing([float(value) for value in corners])
            rows.add(places[name], box, score=float(score) if score else None, line=line)
    return stills(rows, places)
