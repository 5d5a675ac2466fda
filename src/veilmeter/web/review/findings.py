"""Turns an audit's exposures and doubts into questions of the queue."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.targets import Decision, Reason
from veilmeter.results.audit import FileAudit, Sighting
from veilmeter.web.review.draft import by_track
from veilmeter.web.review.queue import Question, box_of

#: What an audit sees in one place again within this many frames is the same thing.
APART = 5
_WORDS: Mapping[Reason, tuple[str, Mapping[Decision, str]]] = {
    "exposed": (
        "The audit found this exposed",
        {"cover": "Cover it", "keep": "It may stay visible"},
    ),
    "doubt": (
        "The audit doubts this",
        {"cover": "Cover it", "dismiss": "It is nothing", "keep": "It may stay visible"},
    ),
}


def questions_of(audit: FileAudit, first_frame: int = 0) -> Iterator[Question]:
    """One for each thing, however many frames show it.

    Args:
        first_frame: where the audited file begins, if it is one image of a sequence.
    """
    output = audit.protected_sha256 or audit.name
    # An audit by an older Veilmeter lists only what it found, doubts included.
    exposed = audit.exposures or [each for each in audit.found if each not in audit.doubtful]
    yield from _questions("exposed", exposed, first_frame, output)
    yield from _questions("doubt", audit.doubtful, first_frame, output)


def _questions(
    reason: Reason, seen: Sequence[Sighting], first_frame: int, output: str
) -> Iterator[Question]:
    rows = sorted({(e.original_frame + first_frame, e.xywh, e.kind) for e in seen})
    frames, xywh, kinds = ([row[column] for row in rows] for column in range(3))
    boxes = replace(Boxes.of(frames, xywh, origin=Origin.FOUND), label=np.array(kinds, object))
    words, decisions = _WORDS[reason]
    for _, own in by_track(boxes, APART):
        length, middle = len(own), len(own) // 2
        kind = f" ({own.labels[0]})" if own.labels[0] else ""
        yield Question(
            reason,
            f"{words}{kind} in {length:,} frame{'s' * (length > 1)}.",
            int(own.frame[0]),
            int(own.frame[-1]),
            int(own.frame[middle]),
            box_of(own.xywh[middle]),
            decisions,
            rank=-length,
            boxes=own,
            output=output,
        )
