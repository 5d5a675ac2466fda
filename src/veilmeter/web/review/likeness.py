"""Suggests which other tracks may show the same person or thing. Only the reviewer decides."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image, resized, to_rgb
from veilmeter.execution import stop_if_cancelled
from veilmeter.execution.progress import progress_bar
from veilmeter.media import Source
from veilmeter.web.review.draft import NO_BOXES, Draft, Track
from veilmeter.web.review.pictures import corners_within, samples

MOST_SUGGESTIONS = 12
#: Each track is known by this many of its boxes.
SAMPLES = 2
_looks: WeakKeyDictionary[Track, list[Floats]] = WeakKeyDictionary()


def similar(track: Track, draft: Draft, source: Source) -> list[tuple[int, float]]:
    """Covered tracks of its kind, each with a likeness from 0 to 1, best first."""
    others = [
        each
        for each in draft.tracks.values()
        if each.kind == track.kind and not each.visible and not _seen_together(track, each)
    ]
    others = [each for each in others if each is not track]
    _look_at([each for each in (track, *others) if each not in _looks], source)
    scores = {
        each.id: max(likeness(a, b) for a in _looks[track] for b in _looks[each]) for each in others
    }
    return sorted(scores.items(), key=lambda pair: -pair[1])[:MOST_SUGGESTIONS]


def _seen_together(a: Track, b: Track) -> bool:
    """Nobody is in two places at once. Guesses do not count: tracks run on past their targets."""
    if a.last < b.first or b.last < a.first:
        return False
    ours, theirs = (t.boxes.frame[t.boxes.origin != Origin.FILLED] for t in (a, b))
    return bool(np.isin(ours, theirs).any())


def _look_at(tracks: list[Track], source: Source) -> None:
    """All in one pass through the footage."""
    boxes = Boxes.joined(
        [NO_BOXES, *(samples(track, source, SAMPLES) for track in tracks)]
    ).sorted()
    looks: dict[int, list[Floats]] = {track.id: [] for track in tracks}
    with progress_bar("Comparing tracks", len(boxes), shown=False) as advance:
        cuts = source.regions(boxes.frame, corners_within(boxes, source))
        for id, cut in zip(boxes.track.tolist(), cuts, strict=True):
            stop_if_cancelled()
            looks[id].append(look(cut))
            advance(1)
    _looks.update({track: looks[track.id] for track in tracks})


def look(cut: Image) -> Floats:
    bands = np.split(resized(to_rgb(cut), (24, 24)), 3)
    counts = [cv2.calcHist([band], [0, 1, 2], None, [6] * 3, [0, 256] * 3) for band in bands]
    return np.asarray(np.sqrt(np.ravel(counts) / np.sum(counts)), float)


def likeness(a: Floats, b: Floats) -> float:
    return float(a @ b)
