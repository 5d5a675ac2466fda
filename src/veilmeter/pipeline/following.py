"""Follows boxes through frames of footage in which they are not known."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise

from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image, to_grey
from veilmeter.execution import Runner, stop_if_cancelled
from veilmeter.media import Source
from veilmeter.vision.follow import Follower, camera_shift

#: The gaps that start within this many frames share one decoding.
CHUNK_FRAMES = 100


@dataclass(frozen=True)
class Gap:
    """The `length` frames after frame `start`, or before it.

    The pictures of a gap that runs backward are held in memory, so it must be short.
    """

    start: int
    length: int
    #: The box in frame `start`, and the one beyond the gap if the track goes on.
    ends: Floats
    backward: bool = False
    #: Whether it lasts only a moment, so that the boxes can be tighter.
    brief: bool = False

    @property
    def frames(self) -> range:
        """From `start` on, with the frame of each end."""
        way = -1 if self.backward else 1
        return range(self.start, self.start + way * (self.length + len(self.ends)), way)

    @property
    def missing(self) -> range:
        return self.frames[1 : 1 + self.length]


def paths(gaps: Sequence[Gap], source: Source, runner: Runner) -> Iterator[Floats]:
    """For each gap, a box in each of its `missing` frames. Give the gaps in order of `start`."""
    chunks: dict[int, list[Gap]] = {}
    for gap in gaps:
        chunks.setdefault(gap.start // CHUNK_FRAMES, []).append(gap)
    if chunks:
        work, label = partial(_followed, source), "Following boxes"
        for chunk in runner.map(work, list(chunks.values()), label=label, files=source.files):
            yield from chunk


def _followed(source: Source, gaps: list[Gap]) -> list[Floats]:
    followers = [Follower(gap.ends, gap.length, brief=gap.brief) for gap in gaps]
    frames = sorted({frame for gap in gaps for frame in gap.frames})
    pictures = map(to_grey, source.read(frames))
    longest = max((len(gap.frames) for gap in gaps if gap.backward), default=0)
    steps_back: deque[tuple[Image, Image, Floats]] = deque(maxlen=longest)
    for frame, (before, after) in zip(frames[1:], pairwise(pictures), strict=True):
        stop_if_cancelled()
        pan = camera_shift(before, after)
        steps_back.appendleft((after, before, -pan))
        for follower, gap in zip(followers, gaps, strict=True):
            if gap.backward and frame == gap.start:
                for step in islice(steps_back, len(gap.frames) - 1):
                    follower.step(*step)
            elif not gap.backward and frame in gap.frames[1:]:
                follower.step(before, after, pan)
    return [follower.path() for follower in followers]
