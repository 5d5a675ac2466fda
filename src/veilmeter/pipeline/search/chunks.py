"""The work on one run of frames: it is decoded once, whatever the number of kinds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import numpy as np

from veilmeter.core.images import Image
from veilmeter.execution import Arrays, stop_if_cancelled
from veilmeter.media import Source
from veilmeter.vision.detect import Detections
from veilmeter.vision.kinds.picture import PictureSearch
from veilmeter.vision.shots import LAGS, changes_of, look_of
from veilmeter.vision.views import Geometry
from veilmeter.vision.views.search import CLEAR_IN_VIEW

#: A chunk is a few seconds' work, but short footage is still cut into enough to share out.
CHUNK_PIXELS, FEWEST_CHUNKS = 2e8, 8
#: In a video, one frame in so many is asked which way is up.
ASK_EVERY = 4


@dataclass(frozen=True)
class ChunkSearch:
    """What it gives is stored for resuming, so that holds nothing of what a frame looks like."""

    source: Source
    span: range
    search: PictureSearch
    #: For each kind, the frames from one search to the next.
    steps: Mapping[str, int]
    #: The quarter turns that set the camera upright, once they are known.
    mounted: tuple[int, ...] = ()

    def chunks(self) -> list[range]:
        """Runs of frames that depend on the input alone, and start near a keyframe if they can.

        Each starts with a search for the costliest kind, whose finds check the frames that follow.
        """
        source, span, step = self.source, self.span, max(self.steps.values())
        pixels = source.sizes[span.start : span.stop].prod(axis=1).mean()
        length = max(1, min(int(CHUNK_PIXELS / pixels), ceil(len(span) / FEWEST_CHUNKS)))
        starts = np.arange(span.start, span.stop, length)
        if source.keyframes is not None:
            before = source.keyframes[np.searchsorted(source.keyframes, starts, "right") - 1]
            near = (starts - before < length / 2) & (before >= span.start)
            starts = np.where(near, before, starts)
        starts = np.unique(starts + (span.start - starts) % step)
        return [
            range(*ends) for ends in pairwise([*starts[starts < span.stop].tolist(), span.stop])
        ]

    def due(self, frame: int) -> list[str]:
        """The kinds that this frame is searched for in its turn."""
        since, last = frame - self.span.start, frame == self.span[-1]
        return [name for name, step in self.steps.items() if last or since % step == 0]

    def in_turn(self, frames: range) -> Arrays:
        """The finds in `frames`, how much each frame changes, and how many vote for each turn.

        The few frames that follow are compared too, since the next chunk cannot compare them with
        these.
        """
        compared = range(frames.start, min(frames.stop + LAGS, self.span.stop))
        found, looks, votes = [], [], np.zeros(4, np.int64)
        latest: dict[str, Detections] = {}
        for frame, image in zip(compared, self.source.read(compared), strict=True):
            stop_if_cancelled()
            looks.append(look_of(image))
            if frame in frames:
                due = self.due(frame)
                finds, voted = self._in_frame(frame, image, due, latest)
                latest |= {name: finds.of_kind(name) for name in due}
                found.append(finds)
                votes[list(voted)] += 1
        changes = {"compared": np.array(compared), "changes": changes_of(looks), "votes": votes}
        return {**_arrays(frames, found), **changes}

    def out_of_turn(self, frames: Sequence[int]) -> Arrays:
        """The finds of every kind in `frames`."""
        found = []
        for frame, image in zip(frames, self.source.read(frames), strict=True):
            stop_if_cancelled()
            found.append(self._in_frame(frame, image, self.steps, {})[0])
        return _arrays(frames, found)

    def _in_frame(
        self, frame: int, image: Image, kinds: Collection[str], earlier: Mapping[str, Detections]
    ) -> tuple[Detections, set[int]]:
        """Its finds, and the turns that they vote for: 0 if they are clear as they are."""
        search = self.search.only(kinds)
        asking = self.source.times is None or (frame - self.span.start) % ASK_EVERY == 0
        voted: set[int] = set()

        def turns(view: Image, found: Detections) -> list[int]:
            wanted = search.turns(view, found) if asking else []
            voted.update(wanted)
            return sorted({*wanted, *self.mounted})

        found = search(image, Geometry.of(self.source), turns, earlier)
        # Only a find with landmarks shows which way is up.
        telling = (found.score >= CLEAR_IN_VIEW) & np.isfinite(found.landmarks).all(axis=(1, 2))
        return found, {0} if asking and not voted and telling.any() else voted


def _arrays(frames: Sequence[int], found: Sequence[Detections]) -> Arrays:
    rows = Detections.joined(found)
    return {
        "frame": np.repeat(frames, [len(each) for each in found]),
        "xywh": rows.xywh,
        "score": rows.score,
        "kind": rows.kind.astype(str),
    }
