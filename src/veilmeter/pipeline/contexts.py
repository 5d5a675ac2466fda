"""Hands the boxes of footage to filters, with whatever they declare that they need."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from veilmeter.execution import Runner, stop_if_cancelled
from veilmeter.filters import Context, Need
from veilmeter.pipeline.scored import ScoredBoxes

#: Converting one box on its own costs as much as this many more pixels.
BOX_CONVERSION = 30_000


def contexts(targets: ScoredBoxes, rows: range, needs: Need, **known: Any) -> Iterator[Context]:
    """These boxes in order, each with what is needed of its frame and of the one before."""
    source, corners = targets.source, targets.corners[rows]
    frames, tracks = targets.boxes.frame[rows].tolist(), targets.boxes.track[rows].tolist()
    boxes = zip(map(tuple, corners.tolist()), frames, tracks, strict=True)
    # Converting only the boxes to RGB pays where they are few.
    work = ((corners[:, 2:] - corners[:, :2]).prod(axis=1) + BOX_CONVERSION).sum()
    if needs in Need.PLACE | Need.ORDER and work < source.sizes[np.unique(frames)].prod(1).sum():
        for region, box in zip(source.regions(frames, corners), boxes, strict=True):
            stop_if_cancelled()
            yield Context(np.ascontiguousarray(region), *box, **known)
        return
    looks_back = Need.PREVIOUS_FRAME in needs
    wanted = sorted({*frames, *(frame - 1 for frame in frames if looks_back and frame)})
    decoded, at, image, before = zip(wanted, source.read(wanted), strict=True), -1, None, None
    for place, frame, track in boxes:
        stop_if_cancelled()
        while at < frame or image is None:
            before = image if looks_back else None
            at, image = next(decoded)
        known |= {"frame": frame, "track": track, "previous_frame": before}
        yield Context.cut(image, place, needs, **known)


def runner_for(needs: Need, runner: Runner) -> Runner:
    """The runner itself, or one that runs its chunks one by one where frames must be in order."""
    return Runner(1, progress=runner.progress) if Need.ORDER in needs else runner
