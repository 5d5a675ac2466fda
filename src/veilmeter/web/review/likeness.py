"""Suggests which other tracks may show the same person or thing. Only the reviewer decides."""

from weakref import WeakKeyDictionary

import numpy as np

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.geometry import Floats
from veilmeter.execution import stop_if_cancelled
from veilmeter.execution.progress import progress_bar
from veilmeter.media import Source
from veilmeter.vision.appearance import looks_of, unlikeness
from veilmeter.vision.kinds import KINDS
from veilmeter.web.review.draft import Draft, DraftTrack
from veilmeter.web.review.pictures import samples

MOST_SUGGESTIONS = 12
#: Each track is known by this many of its boxes.
SAMPLES = 3
_looks: WeakKeyDictionary[DraftTrack, Floats] = WeakKeyDictionary()


def similar(track: DraftTrack, draft: Draft, source: Source) -> list[tuple[int, float]]:
    """Covered tracks of its kind, each with a likeness from 0 to 1, best first."""
    alike = (each for each in draft.tracks.values() if each.kind == track.kind)
    others = [t for t in alike if t is not track and not (t.visible or _seen_together(track, t))]
    if not others:
        return []
    _look_at([each for each in (track, *others) if each not in _looks], source)
    (distances,) = unlikeness(_looks[track][None], np.array([_looks[each] for each in others]))
    nearest = np.argsort(distances)[:MOST_SUGGESTIONS].tolist()
    return [(others[row].id, 1 - float(distances[row])) for row in nearest]


def _seen_together(a: DraftTrack, b: DraftTrack) -> bool:
    """Nobody is in two places at once. Guesses do not count: tracks run on past their targets."""
    if a.last < b.first or b.last < a.first:
        return False
    ours, theirs = (t.boxes.frame[t.boxes.origin != Origin.FILLED] for t in (a, b))
    return bool(np.isin(ours, theirs).any())


def _look_at(tracks: list[DraftTrack], source: Source) -> None:
    """All in one pass through the footage. They are of one kind."""
    if not tracks:
        return
    clothes = tracks[0].kind in KINDS and KINDS[tracks[0].kind].clothes
    boxes = Boxes.joined([samples(track, source, SAMPLES) for track in tracks]).sorted()
    frames, starts = np.unique(boxes.frame, return_index=True)
    looks = []
    with progress_bar("Comparing tracks", len(frames), shown=False) as advance:
        images = source.read(frames.tolist())
        for image, xywh in zip(images, np.split(boxes.xywh, starts[1:]), strict=True):
            stop_if_cancelled()
            looks.append(looks_of(image, xywh, clothes=clothes))
            advance(1)
    rows = np.concatenate(looks)
    _looks.update({track: rows[boxes.track == track.id].mean(axis=0) for track in tracks})
