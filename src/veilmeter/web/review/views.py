"""What the page is told, as JSON values."""

from functools import lru_cache
from typing import Any

import numpy as np

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.targets import Settled
from veilmeter.web.review.document import Document, Version
from veilmeter.web.review.draft import NO_BOXES, Draft, DraftTrack
from veilmeter.web.review.queue import Question
from veilmeter.web.review.session import Session

View = dict[str, Any]
_ORIGINS = [origin.name.lower() for origin in Origin]


def of_session(session: Session) -> View:
    # Read first, so that a page which sees it has seen all that it counts.
    changes, progress = session.changes, session.progress
    files = [_heading(each) for each in session.documents]
    return {
        "name": session.name,
        "folder": session.loader.is_batch,
        "changes": changes + sum(file["phase"] != "waiting" for file in files),
        "reviewer": session.reviewer,
        "progress": progress and progress._asdict(),
        "error": session.failure and str(session.failure),
        "files": files,
        "publishing": _publishing(session),
    }


def of_document(document: Document, margin: float) -> View:
    source = document.source
    version = document.version or Version(source, Draft())
    width, height = source.sizes[0].tolist()
    undo, redo = (next(reversed(own.copy()), [None])[0] for own in (document.undo, document.redo))
    return _heading(document) | {
        "revision": version.revision,
        "frames": len(source),
        "fps": source.fps,
        "width": width,
        "height": height,
        "pixel_shape": source.pixel_shape,
        "margin": margin,
        "searched": version.draft.rest.searched,
        "undo": undo,
        "redo": redo,
        "zones": version.draft.rest.zones,
        "tracks": [_track(each) for each in version.draft.tracks.values()],
        "queue": [_question(*each) for each in version.queue],
    }


def of_boxes(document: Document, first: int, last: int) -> View:
    source = document.source
    version, frames = document.version or Version(source, Draft()), slice(first, last + 1)
    tracks = version.draft.during(first, last)
    boxes = Boxes.joined([NO_BOXES, *(track.during(first, last) for track in tracks)]).sorted()
    columns = boxes.frame, boxes.track, boxes.xywh, boxes.origin, boxes.score.round(3)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return {
        "revision": version.revision,
        "sizes": source.sizes[frames].tolist(),
        "times": None if source.times is None else source.times[frames].tolist(),
        "boxes": [
            [frame, track, *xywh, _ORIGINS[origin], None if np.isnan(score) else score]
            for frame, track, xywh, origin, score in rows
        ],
    }


def _heading(document: Document) -> View:
    phase, version = document.phase, document.version
    return {
        "name": document.item.name,
        "phase": phase,
        "error": document.error,
        "revision": version.revision if version else 0,
        "tracks": len(version.draft.tracks) if version else 0,
        "zones": len(version.draft.rest.zones) if version else 0,
        "open": len(version.open_questions) if version else 0,
    }


def _publishing(session: Session) -> View:
    running, publisher = session.is_publishing, session.publisher
    result = publisher.verdict
    return {
        "running": running,
        "output": str(publisher.output),
        "exists": publisher.output.exists(),
        "error": session.publishing_error or None,
        "left_out": publisher.left_out,
        "verdict": result and result.verdict,
        "reasons": result.reasons if result else [],
        "scope": result.scope if result else [],
        "statement": result and result.statement,
        "report": publisher.audited and "report",
        "stale": bool(result) and publisher.is_stale,
    }


@lru_cache(2**14)
def _track(track: DraftTrack) -> View:
    drawn = track.boxes.frame[track.boxes.origin == Origin.DRAWN]
    return {
        "id": track.id,
        "kind": track.kind,
        "first": track.first,
        "last": track.last,
        "count": len(track.boxes),
        "visible": track.visible,
        "note": track.note,
        "drawn": Origin.FOUND not in track.origins,
        "score": track.score,
        # Where every box was given, none stands out.
        "keyframes": drawn.tolist() if len(track.origins) > 1 or len(drawn) == 1 else [],
        "spans": track.spans,
        "stamp": track.stamp,
    }


def _question(question: Question, answer: Settled | None) -> View:
    names = "id", "reason", "text", "first", "last", "frame", "box", "track"
    return {name: getattr(question, name) for name in names} | {
        "decisions": [{"id": id, "label": label} for id, label in question.decisions.items()],
        "settled": answer and {"decision": answer.decision, "note": answer.note},
    }
