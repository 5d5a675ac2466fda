"""Lines up an original and any tool's output, and checks every frame of the result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.execution import Runner
from veilmeter.media import Source, SourceLike, open_source
from veilmeter.vision.align import fitting
from veilmeter.vision.align.comparison import Comparison, Match, matches
from veilmeter.vision.align.pairing import expected_pairs, pairs_by_content
from veilmeter.vision.align.picture import Picture
from veilmeter.vision.align.placement import Placed, Placement
from veilmeter.vision.align.reading import read_pictures

#: With a larger share of its frames unmatched, the footage is not taken for this original's.
MOST_UNMATCHED = 0.5
#: Protected frames in a chunk, where keyframes allow.
SHORTEST_CHUNK, LONGEST_CHUNK = 100, 1000
#: A chunk grows by ten frames to spare decoding one in vain.
LENGTH_COST = 0.1
#: A frame must resemble its own original more than the originals this many frames away.
NEAR_RIVALS, FAR_RIVALS = (1, 4, 16), (16,)
#: A border holds a picture if its levels, on a grid of this size, span more than this.
BORDER_GRID, PLAIN_BORDER = (24, 24), 6
Seen = TypeVar("Seen")


@dataclass(frozen=True)
class FramePair:
    """One protected frame beside its original."""

    #: Its number in the protected footage.
    frame: int
    original: Picture
    protected: Picture
    placement: Placement

    @cached_property
    def placed(self) -> Placed:
        return Placed(self.protected, self.placement)

    @cached_property
    def shown(self) -> Image:
        """The whole protected frame, as a viewer shows it."""
        return self.protected.region((0, 0, *self.protected.size))


@dataclass(frozen=True)
class Alignment:
    """Which original frame each protected frame shows, and where."""

    original: Source
    protected: Source
    #: None where the pictures differ in size, and each pair is placed on its own.
    placement: Placement | None
    #: For each protected frame, the original's.
    pairs: NDArray[np.int64]
    #: For each protected frame, its `Match`.
    match: NDArray[np.int8]

    def read(self, frames: Sequence[int]) -> Iterator[FramePair]:
        """Reads these protected frames, each beside its original."""
        ours = read_pictures(self.original, self.pairs[list(frames)].tolist())
        for frame, a, b in zip(frames, ours, read_pictures(self.protected, frames), strict=True):
            yield FramePair(frame, a, b, self.placement or fitting.place(a, b))

    def views(self, frames: Sequence[int]) -> Iterator[Placed]:
        """Reads these protected frames alone, which spares decoding the original."""
        if (placement := self.placement) is None:
            return (pair.placed for pair in self.read(frames))
        return (Placed(picture, placement) for picture in read_pictures(self.protected, frames))

    def describe(self) -> dict[str, JsonValue]:
        """The facts that a result stores."""
        matched = self.pairs[self.match != Match.NONE]
        facts: dict[str, JsonValue] = {
            "original_frames": len(self.original),
            "protected_frames": len(self.protected),
            "in_step": bool(np.array_equal(self.pairs, np.arange(len(self.original)))),
            "unmatched_frames": len(self.pairs) - len(matched),
            "dropped_frames": len(self.original) - len(np.unique(matched)),
        }
        if placement := self.placement:
            facts["turn"] = [name for name, on in placement.turn._asdict().items() if on]
            facts["scale"] = [round(each, 5) for each in placement.scale]
            facts["shift"] = [round(each, 2) for each in placement.shift]
        return facts

    def check(self) -> None:
        """Refuse footage that mostly shows something else."""
        unmatched = int((self.match == Match.NONE).sum())
        if unmatched > MOST_UNMATCHED * len(self.match):
            some = f"{unmatched:,} of its {len(self.match):,} frames show"
            what = some if len(self.match) > 1 else "it shows"
            raise InputError(
                f"cannot be lined up with the original: {what} something else. Check that it was "
                "made from this original, and neither stabilised, tilted nor restyled.",
                self.protected.path,
            )


#: Looks at a pair, its boxes and its comparison, whose `match` it may lower.
Inspector: TypeAlias = Callable[[FramePair, Boxes, Comparison], Seen | None]


def open_protected(given: SourceLike, original: Source) -> Source:
    """Opens an output with the original's window, so that a 16-bit value means the same in both."""
    return open_source(given, window=original.window).in_full()


def line_up(
    original: Source,
    protected: Source,
    boxes: Boxes,
    runner: Runner,
    inspect: Inspector[Seen] | None = None,
) -> tuple[Alignment, list[Seen]]:
    """The alignment, and what `inspect` gave for each protected frame, leaving out None.

    Footage that is in step, as most is, is decoded once for both. `boxes` are the original's,
    in frame order. The caller decides when to `check` the alignment.
    """
    pairs = expected_pairs(original, protected)
    placement = _find_placement(original, protected, pairs, runner)
    draft = Alignment(original, protected, placement, pairs, np.zeros(len(pairs), np.int8))
    timed = placement is not None and len(original) > 1
    if not timed or len(original) == len(protected) or protected.keyframes is None:
        alignment, seen = _verified(_Verifier(draft, boxes, inspect, NEAR_RIVALS), runner)
        if not (timed and (alignment.match == Match.NONE).any()):
            return alignment, seen
    assert placement is not None
    draft = replace(draft, pairs=pairs_by_content(original, protected, placement, runner))
    # Each frame now has the likeliest of its neighbours; what doubt remains is an encoder's lag.
    return _verified(_Verifier(draft, boxes, inspect, FAR_RIVALS), runner)


def boxes_in_frame(boxes: Boxes, frame: int) -> Boxes:
    """One frame's rows, of boxes that are in frame order."""
    return boxes[slice(*np.searchsorted(boxes.frame, [frame, frame + 1]).tolist())]


def _find_placement(
    original: Source, protected: Source, pairs: NDArray[np.int64], runner: Runner
) -> Placement | None:
    """One placement for all the footage; None if its frames differ in size."""
    if any(np.ptp(source.sizes, axis=0).any() for source in (original, protected)):
        return None
    fit, ours, theirs = _best_sample(original, protected, pairs, fitting.usual_fit)
    best = fitting.free_fit(ours, theirs, fit)
    if len(original) > 1 and (best is not fit or fit.score < fitting.ADEQUATE):
        # A camera that moves, in footage that is out of step, must not pass for a shifted picture.
        guess = fitting.settled(ours, theirs, fit._replace(score=0))
        retimed = pairs_by_content(original, protected, guess, runner)
        fit, _, _ = _best_sample(original, protected, retimed, fitting.usual_fit)
        if fit.score >= max(best.score - fitting.CLEARLY_BETTER, fitting.ADEQUATE):
            return fit.placement
        if best.score < fitting.ADEQUATE:
            best, ours, theirs = _best_sample(original, protected, pairs, fitting.any_fit)
    return fitting.settled(ours, theirs, best)


def _best_sample(
    original: Source,
    protected: Source,
    pairs: NDArray[np.int64],
    fitted: Callable[[Picture, Picture], fitting.Fit],
) -> tuple[fitting.Fit, Picture, Picture]:
    """The best fit among a few pairs of frames, with that pair."""
    tried = []
    # The first frames cost no seek. They may be a title or a fade, so others follow.
    for frame in dict.fromkeys(len(protected) * quarter // 4 for quarter in range(4)):
        (ours,) = read_pictures(original, [pairs[frame]])
        (theirs,) = read_pictures(protected, [frame])
        tried.append((fitted(ours, theirs), ours, theirs))
        if tried[-1][0].score >= fitting.EXCELLENT:
            break
    return max(reversed(tried), key=lambda each: each[0].score)


def _verified(verifier: "_Verifier[Seen]", runner: Runner) -> tuple[Alignment, list[Seen]]:
    """Checks every frame of the verifier's draft, in chunks."""
    draft = verifier.alignment
    chunks = _chunks(draft)
    found, seen = [], []
    for chunk_matches, chunk_seen in runner.map(
        verifier,
        chunks,
        label="Comparing",
        weights=[len(chunk) for chunk in chunks],
        files=[*draft.original.files, *draft.protected.files],
    ):
        found.append(chunk_matches)
        seen += chunk_seen
    return replace(draft, match=np.concatenate(found)), seen


def _chunks(alignment: Alignment) -> list[range]:
    """Runs of protected frames that begin where both files can be decoded with little waste."""
    count = len(alignment.pairs)
    waste = np.zeros(count)
    for source, frames in (
        (alignment.protected, np.arange(count)),
        (alignment.original, alignment.pairs),
    ):
        if (keys := source.keyframes) is not None:
            waste += frames - keys[np.searchsorted(keys, frames, "right") - 1]
    cuts = [0]
    while count - cuts[-1] >= SHORTEST_CHUNK + SHORTEST_CHUNK // 2:
        first = cuts[-1] + SHORTEST_CHUNK
        options = waste[first : min(cuts[-1] + LONGEST_CHUNK, count - SHORTEST_CHUNK // 2 + 1)]
        best = int((options + LENGTH_COST * np.arange(len(options))).argmin())
        if count - cuts[-1] <= LONGEST_CHUNK and options[best] > SHORTEST_CHUNK + best:
            break
        cuts.append(first + best)
    return [range(*ends) for ends in pairwise([*cuts, count])]


@dataclass(frozen=True)
class _Verifier(Generic[Seen]):
    """Compares each frame of a chunk with its original, and shows the pair to `inspect`."""

    alignment: Alignment
    boxes: Boxes
    inspect: Inspector[Seen] | None
    rivals: tuple[int, ...]

    def __call__(self, frames: range) -> tuple[NDArray[np.int8], list[Seen]]:
        comparisons, seen = [], []
        for pair in self.alignment.read(frames):
            boxes = boxes_in_frame(self.boxes, int(self.alignment.pairs[pair.frame]))
            corners = boxes.corners(pair.original.size).tolist()
            comparison = Comparison.of(pair.original, pair.placed, pair.placement, corners)
            borders = (pair.protected.luma(each, BORDER_GRID) for each in pair.placement.margins)
            if any(np.ptp(levels) > PLAIN_BORDER for levels in borders):
                comparison.match = Match.NONE  # Its border holds a picture that has no original.
            if self.inspect and (outcome := self.inspect(pair, boxes, comparison)) is not None:
                seen.append(outcome)
            comparisons.append(comparison)
        runs = groupby(comparisons, lambda each: each.free.shape)
        return np.concatenate([matches(list(run), self.rivals) for _, run in runs]), seen
