"""Keeps a picture track that a box file knows nothing of from being published uncovered."""

import numpy as np

from veilmeter.core.boxes import UNTRACKED, Boxes
from veilmeter.media import Source
from veilmeter.media.video import VideoSource


def cameras_with_boxes(source: Source, boxes: Boxes) -> tuple[Source, Boxes]:
    """The source and its boxes, up to the first further picture track in which no target begins.

    Most tools show only one track of a video. A target that runs on from it proves nothing.
    """
    if not isinstance(source, VideoSource) or len(source.cameras) == 1:
        return source, boxes
    in_order = boxes.sorted()
    firsts = in_order.frame[np.unique(in_order.track, return_index=True)[1]]
    beginnings = np.r_[firsts, boxes.frame[boxes.track == UNTRACKED]]
    for count, frames in enumerate(source.cameras[1:], 1):
        if not ((beginnings >= frames.start) & (beginnings < frames.stop)).any():
            kept = source.first_cameras(count)
            kept.note(
                f"picture track {count + 1} and any after it were left out, since no given target "
                f"begins in its frames, {frames[0]} to {frames[-1]}. Add boxes there, or leave "
                "out --boxes to have every track searched."
            )
            return kept, boxes[boxes.frame < len(kept)]
    return source, boxes
