"""Finds, for each protected frame, the original frame that it shows."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

from veilmeter.execution import Runner
from veilmeter.media import Source
from veilmeter.vision.align.comparison import as_bytes, flat_cells, slopes, thumbnail, widened
from veilmeter.vision.align.placement import Placed, Placement
from veilmeter.vision.align.reading import read_pictures

#: Frames either side of the expected one: always searched, and searched once the trail is lost.
NEAR, FAR = 12, 20_000
#: A lost trail is looked for again after this many frames, and then ever more seldom.
PATIENCE = 8
#: A slope costs nothing up to the first difference, and no more beyond the second.
NOISE, CAP = 2, 14
#: The cost of two slopes that differ outright: a smaller gain is no reason to jump.
MARGIN = 2 * (CAP - NOISE)
#: A frame that costs more than this may be paired with the wrong original.
POOR = 4 * MARGIN
#: With a smaller share of its cells off flat areas, a scene is plain and all its cells count.
PLAIN_SCENE = 0.25
#: Thumbnails that are compared at once, and frames that are read in one task.
_BLOCK, _CHUNK = 256, 250


def expected_pairs(original: Source, protected: Source) -> NDArray[np.int64]:
    """The original that each protected frame should show, judged without looking at them.

    Stills are paired by name, footage of equal length by number, and other footage by time.
    """
    ours, theirs = original.image_names, protected.image_names
    frames = np.arange(len(protected))
    if ours and theirs:
        numbers = {name.rpartition(".")[0]: frame for frame, name in enumerate(ours)}
        named = [numbers.get(name.rpartition(".")[0], -1) for name in theirs]
        if len(numbers) == len(ours) and min(named) >= 0:
            return np.array(named)
    if len(original) != len(protected) and not (original.times is None or protected.times is None):
        return np.searchsorted((original.times[1:] + original.times[:-1]) / 2, protected.times)
    return np.minimum(frames, len(original) - 1)


def pairs_by_content(
    original: Source, protected: Source, placement: Placement, runner: Runner
) -> NDArray[np.int64]:
    """The original that each frame is most like, keeping to the expected pace where it can."""
    expected = expected_pairs(original, protected)
    pairs = np.empty(len(protected), np.int64)
    # On disk, so that memory does not grow with the video. The file has no name, and no life after.
    with TemporaryFile() as store:
        for steps, _ in _thumbnails(original, placement, runner, placed=False):
            store.write(steps.tobytes())
        lead, last_cost, wait, due = 0, 0, PATIENCE, 0
        for frame, (steps, free) in enumerate(
            _thumbnails(protected, placement, runner, placed=True)
        ):
            likeliest = partial(_likeliest, store, len(original), steps.ravel(), free.ravel())
            guess = min(max(int(expected[frame]) + lead, 0), len(original) - 1)
            found, cost = likeliest(guess, NEAR)
            jumped = cost > 2 * last_cost + POOR
            if frame == 0 or jumped or (frame >= due and cost > POOR):
                far, cost = likeliest(found, FAR)
                wait = PATIENCE if far != found or jumped else 2 * wait
                found, due = far, frame + wait
            pairs[frame], lead, last_cost = found, found - int(expected[frame]), cost
    return pairs


def _likeliest(
    store: IO[bytes],
    count: int,
    steps: NDArray[np.int8],
    free: NDArray[np.bool_],
    guess: int,
    reach: int,
) -> tuple[int, int]:
    """The frame nearest to `guess` that is about as like `steps` as any in reach, and its cost."""
    first, stop = max(guess - reach, 0), min(guess + reach + 1, count)
    store.seek(first * steps.size)
    costs = np.empty(stop - first, np.int64)
    for start in range(0, len(costs), _BLOCK):
        size = min(_BLOCK, len(costs) - start) * steps.size
        block = np.frombuffer(store.read(size), np.int8).reshape(-1, steps.size)
        apart = np.abs(np.subtract(block, steps, dtype=np.int16)).clip(NOISE, CAP)
        costs[start : start + _BLOCK] = ((apart - NOISE) * free).sum(axis=1, dtype=np.int32)
    good = first + np.flatnonzero(costs <= costs.min() + MARGIN)
    best = int(good[np.abs(good - guess).argmin()])
    if best != guess:
        good = first + np.flatnonzero(costs == costs.min())
        best = int(good[np.abs(good - guess).argmin()])
    return best, int(costs[best - first])


def _thumbnails(
    source: Source, placement: Placement, runner: Runner, *, placed: bool
) -> Iterator[tuple[NDArray[np.int8], NDArray[np.bool_]]]:
    chunks = [range(a, min(a + _CHUNK, len(source))) for a in range(0, len(source), _CHUNK)]
    work = partial(_chunk_thumbnails, source, placement, placed)
    return chain.from_iterable(runner.map(work, chunks, label="Lining up", files=source.files))


def _chunk_thumbnails(
    source: Source, placement: Placement, placed: bool, frames: range
) -> list[tuple[NDArray[np.int8], NDArray[np.bool_]]]:
    """Each frame's slopes, and which of them lie off any flat area, since that may be a cover."""
    found = []
    for picture in read_pictures(source, frames):
        levels = thumbnail(Placed(picture, placement) if placed else picture, placement)
        free = ~widened(flat_cells(levels))
        if free.mean() < PLAIN_SCENE:
            free[:] = True
        found.append((as_bytes(slopes(levels)), np.stack([free, free])))
    return found
