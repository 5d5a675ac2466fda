"""Runs the detectors over footage, and tells where its shots start.

A costly kind is searched only in some frames. Which ones depends on the footage alone, so that the
number of threads changes nothing.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.execution import Arrays, Runner, fingerprint
from veilmeter.media import Source
from veilmeter.pipeline.inputs import source_identity
from veilmeter.pipeline.search.chunks import ChunkSearch
from veilmeter.vision.kinds import Kind, in_words
from veilmeter.vision.kinds.picture import PictureSearch
from veilmeter.vision.shots import LAGS, is_film, starts_of_shots

#: The camera counts as turned if more than this share of the frames that are asked say so.
TURNED_SHARE = 0.25
#: Frames whose rate is unknown are searched as often as those of a slow camera.
SLOW_FPS = 10

_log = logging.getLogger("veilmeter")


@dataclass(frozen=True)
class Scan:
    """What the detectors saw in a span of frames."""

    span: range
    #: In frame order and labelled with their kinds; weak finds too.
    found: Boxes
    #: The first frame of each shot. Each of unrelated stills is a shot.
    shot_starts: NDArray[np.int64]
    #: Whether the frames follow one another in time.
    linked: bool


def step_of(kind: Kind, source: Source) -> int:
    """The frames from one search for a kind to the next."""
    return max(1, round(kind.every * (source.fps or SLOW_FPS)))


def scan(source: Source, span: range, search: PictureSearch, runner: Runner) -> Scan:
    """Search for each kind in its turn, and for all of them at both ends of every shot.

    A small face that is not upright may give no hint of itself. So where the faces that do show
    that the camera was mounted turned, the whole video is searched again that way up.
    """
    link = search.options.link
    steps = {kind.name: step_of(kind, source) for kind in search.detectors}
    work = ChunkSearch(source, span, search.fitted(source), steps)
    found, changes, votes = _in_turn(work, runner)
    mounted = np.flatnonzero(votes[1:] > TURNED_SHARE * votes.sum()) + 1
    if len(mounted) and source.times is not None:
        work = replace(work, mounted=tuple(mounted.tolist()))
        found, _, _ = _in_turn(work, runner)
    linked = (source.times is not None or is_film(changes)) if link is None else link
    if not linked and link is None and len(source.files) > 1:
        _log.info("%s: the pictures look unrelated, so targets are not linked.", source.name)
    starts = starts_of_shots(changes) | (not linked)
    starts[1:] |= np.diff(source.sizes[span.start : span.stop], axis=0).any(axis=1)
    starts |= np.isin(span, [camera.start for camera in source.cameras])
    shot_starts = span.start + np.flatnonzero(starts)
    return Scan(span, _with_ends_of_shots(found, shot_starts, work, runner), shot_starts, linked)


def _in_turn(
    work: ChunkSearch, runner: Runner
) -> tuple[Boxes, NDArray[np.float32], NDArray[np.int64]]:
    """The finds, how much each frame changes, and how many frames vote for each turn."""
    parts, votes = [], np.zeros(4, np.int64)
    changes = np.full((len(work.span), LAGS), np.nan, np.float32)
    for result in _run(work, work.in_turn, work.chunks(), runner):
        parts.append(_boxes(result))
        rows = result["compared"] - work.span.start
        changes[rows] = np.fmin(changes[rows], result["changes"])
        votes += result["votes"]
    return Boxes.joined(parts), changes, votes


def _with_ends_of_shots(
    found: Boxes, shot_starts: NDArray[np.int64], work: ChunkSearch, runner: Runner
) -> Boxes:
    """Nothing can be followed across a cut, so the frames on both sides of one are searched."""
    ends = np.union1d(shot_starts, shot_starts[1:] - 1).tolist()
    owed = {frame for frame in ends if len(work.due(frame)) < len(work.steps)}
    if not owed:
        return found
    runs = ([f for f in chunk if f in owed] for chunk in work.chunks())
    results = _run(work, work.out_of_turn, [run for run in runs if run], runner)
    whole = Boxes.joined([found[~np.isin(found.frame, list(owed))], *map(_boxes, results)])
    return whole[np.argsort(whole.frame, kind="stable")]


def _run(
    work: ChunkSearch, task: Callable[[Any], Arrays], chunks: Sequence[Any], runner: Runner
) -> Iterator[Arrays]:
    detectors = work.search.detectors
    described = {kind.name: each.describe() for kind, each in detectors.items()}
    settings = (
        described,
        work.search.options.threshold,
        work.steps,
        work.span,
        work.mounted,
        task.__name__,
    )
    repeatable = all(each.is_repeatable for each in detectors.values())
    # Hashing the frames of an array is wasted unless a run can resume, and so is done late.
    identity = cache(lambda: fingerprint("track", source_identity(work.source), *settings))
    return runner.resumable(
        task,
        chunks,
        lambda chunk: fingerprint(identity(), chunk) if repeatable else None,
        label=f"Finding {in_words(work.search.options.find)}",
        weights=[len(chunk) for chunk in chunks],
        files=work.source.files,
    )


def _boxes(result: Arrays) -> Boxes:
    boxes = Boxes.of(result["frame"], result["xywh"], score=result["score"])
    # Rows share one string for each kind, where a string each would outweigh their boxes.
    names, codes = np.unique(result["kind"], return_inverse=True)
    return replace(boxes, label=names.astype(object)[codes])
