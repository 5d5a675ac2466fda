"""Turns the detections of one kind into tracks, with a second look at the footage.

How a target looks is taken here and not in the search, whose results are stored for resuming.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

import numpy as np

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image, to_grey
from veilmeter.execution import Runner, stop_if_cancelled
from veilmeter.media import Source
from veilmeter.pipeline.following import CHUNK_FRAMES, Gap, paths
from veilmeter.vision.appearance import looks_of
from veilmeter.vision.follow import box_shift, camera_shift
from veilmeter.vision.link.chains import chained
from veilmeter.vision.link.filling import filled, one_a_frame
from veilmeter.vision.link.identities import Observation, identities
from veilmeter.vision.link.owners import by_owner
from veilmeter.vision.link.rules import Linking, Rows, groups, shots_of

#: Beyond a track's ends, its target is followed for at most this many steps between searches.
FOLLOWED_STEPS = 2


def tracked(
    found: Boxes,
    source: Source,
    runner: Runner,
    shot_starts: Rows,
    stop: int,
    linking: Linking,
    bodies: Callable[[], Boxes] | None = None,
) -> Boxes:
    """Tracks with ids from 1 in order of appearance. Rows that were filled in have a NaN score.

    Args:
        found: in frame order, with the weak detections.
        shot_starts: the first frame of each shot. The last one ends before `stop`.
        bodies: for faces, gives the people as `identified` does. It is called only if needed.
    """
    chains = chained(found, shot_starts, linking)
    shots = [range(*ends) for ends in pairwise([*shot_starts.tolist(), stop])]
    if not chains or max(map(len, shots)) == 1:  # Unrelated stills need no second look.
        return replace(chains, track=np.arange(len(chains)) + 1).sorted()
    observations = _observations(chains, source, runner, linking)
    ids, pieces = identities(chains, observations, shot_starts, linking)
    named = replace(chains, track=ids)
    if bodies:
        named = by_owner(named, bodies(), linking)
    numbers = shots_of(chains.frame, shot_starts)
    parts = []
    gaps: list[tuple[int, Gap]] = []
    for rows in groups(numbers):
        shot = shots[numbers[rows[0]]]
        parts.append(filled(named[rows], pieces[rows], chains.track[rows], shot, linking))
        if linking.step > 1:
            gaps += _gaps(named[rows], pieces[rows], shot, linking)
    gaps.sort(key=lambda each: each[1].start)
    followed = paths([gap for _, gap in gaps], source, runner)
    for (track, gap), xywh in zip(gaps, followed, strict=True):
        parts.append(Boxes.of(gap.missing, xywh, track))
    return one_a_frame(Boxes.joined(parts)).sorted()


def identified(
    found: Boxes, source: Source, runner: Runner, shot_starts: Rows, linking: Linking
) -> Boxes:
    """The detections that count, with the ids that `tracked` gives, and nothing filled in."""
    if not (chains := chained(found, shot_starts, linking)):
        return chains
    observations = _observations(chains, source, runner, linking)
    return replace(chains, track=identities(chains, observations, shot_starts, linking).track)


def _gaps(found: Boxes, pieces: Rows, shot: range, linking: Linking) -> Iterator[tuple[int, Gap]]:
    """The frames before, between and after the detections of each piece, with its track."""
    beyond = min(linking.overhang, FOLLOWED_STEPS * linking.step)
    for rows in groups(pieces):
        track = one_a_frame(found[rows])
        frames, xywh = track.frame.tolist(), track.xywh
        gaps = [
            Gap(frames[0], min(beyond, frames[0] - shot.start), xywh[:1], backward=True),
            *(
                Gap(a, b - a - 1, xywh[n : n + 2], brief=True)
                for n, (a, b) in enumerate(pairwise(frames))
            ),
            Gap(frames[-1], min(beyond, shot.stop - 1 - frames[-1]), xywh[-1:]),
        ]
        yield from ((int(track.track[0]), gap) for gap in gaps if gap.length)


def _observations(
    found: Boxes, source: Source, runner: Runner, linking: Linking
) -> Iterator[Observation]:
    """One for each frame that has a row."""
    chunks = [found[rows] for rows in groups(found.frame // CHUNK_FRAMES)]
    work, label = partial(_observed, source, linking), "Telling targets apart"
    return chain.from_iterable(runner.map(work, chunks, label=label, files=source.files))


def _observed(source: Source, linking: Linking, found: Boxes) -> list[Observation]:
    """Where every frame is searched, the detections themselves show how a target moves."""
    boxes = {int(found.frame[rows[0]]): found.xywh[rows] for rows in groups(found.frame)}
    following = {frame + 1 for frame in boxes if linking.step > 1 and frame + 1 < len(source)}
    frames = sorted({*boxes, *following})
    pictures = pairwise(chain(source.read(frames), [None]))
    observations = []
    for frame, (image, after) in zip(frames, pictures, strict=True):
        stop_if_cancelled()
        if image is not None and frame in boxes:
            looks = looks_of(image, boxes[frame], clothes=linking.clothes)
            shifts = _shifts(image, after if frame + 1 in following else None, boxes[frame])
            observations.append(Observation(looks, shifts))
    return observations


def _shifts(image: Image, after: Image | None, xywh: Floats) -> Floats:
    shifts = np.full((len(xywh), 2), np.nan)
    if after is not None and after.shape == image.shape:
        image, after = to_grey(image), to_grey(after)
        pan = camera_shift(image, after)
        for row, box in enumerate(xywh):
            if (shift := box_shift(image, after, box, pan)) is not None:
                shifts[row] = shift
    return shifts
