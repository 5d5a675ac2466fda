"""Looks for the head of a person who has no face: closer, and from every side."""

from dataclasses import replace

import numpy as np

from veilmeter.core.geometry import Floats, grown, intersections, iou
from veilmeter.core.images import Image
from veilmeter.vision.detect import Detections, YuNet
from veilmeter.vision.detect.second_look import SAME_PLACE
from veilmeter.vision.heads.bodies import (
    CLEAR,
    depths,
    fitting,
    head_sizes,
    usual_heads,
    with_leeway,
)
from veilmeter.vision.heads.poses import (
    ALL_TURNS,
    Pose,
    centres_of,
    posed_look,
    scores_by_pose,
    sizes_of,
)

#: A box that is this many times as high as wide holds someone upright, whose head is in the square
#: at its top and is tilted at most.
SLENDER = 2.0
TILTS = (Pose(-45), Pose(0), Pose(45))
#: The sizes at which a head is shown, one after the other until there is a hint of it. Spread
#: limbs make a head seem larger than it is.
SHOWN_HEADS = (28, 50)
#: A hint's votes are halved for each so many heads by which it lies below the topmost head.
HALVING_DEPTH = 0.75
#: With fewer votes, a hint may be anything.
FEW_VOTES = 0.03
#: The next place, with this share of the best one's votes, may as well be the head.
RIVAL_SHARE = 0.4
#: A hint is covered at most this many times as large as it is.
MOST_GROWTH = 2.0


def head_of(
    detector: YuNet, image: Image, body: Floats, doubtful: Detections, taken: Floats
) -> Detections:
    """This person's face if it is clear now, and otherwise the likeliest places of their head.

    Args:
        doubtful: the picture's faces that have no body, which count as hints.
        taken: the boxes of other people's faces.
    """
    size, usual = float(head_sizes(body)), Detections.of(usual_heads(body[None]), 0)
    for shown in SHOWN_HEADS:
        hints, votes = _hints(detector, image, body, shown / size, doubtful)
        on_others = intersections(hints.xywh[:, None], taken).sum(axis=1)
        votes[on_others > sizes_of(hints.xywh) ** 2 / 2] = 0
        if votes.max(initial=0) >= FEW_VOTES:
            break
    else:
        return usual
    best = hints[np.array([votes.argmax()])]
    if best.score[0] >= CLEAR:
        return best
    places = best
    elsewhere = votes * (iou(hints.xywh, best.xywh) < SAME_PLACE)
    if elsewhere.max() >= RIVAL_SHARE * votes.max():
        places = Detections.joined([best, hints[np.array([elsewhere.argmax()])]])
    # A faint hint is often an ear or a chin, so it is grown towards the size of a head.
    sizes = sizes_of(places.xywh)
    lacking = np.clip(size - sizes, 0, (MOST_GROWTH - 1) * sizes)
    places = replace(places, xywh=grown(places.xywh, lacking / 2))
    return Detections.joined([places, usual]) if _is_slender(body) else places


def _is_slender(body: Floats) -> bool:
    return bool(body[3] >= SLENDER * body[2])


def _hints(
    detector: YuNet, image: Image, body: Floats, zoom: float, doubtful: Detections
) -> tuple[Detections, Floats]:
    """The hints of a face on this body, and their votes: from each pose, its score squared."""
    place, poses = with_leeway(body), ALL_TURNS
    if _is_slender(body):
        place, poses = place[[0, 1, 2, 2]], TILTS
    across = float(np.hypot(*place[2:]))
    seen, pose = posed_look(detector.graph, image, centres_of(place), across, zoom, poses)
    # The search of the whole picture votes as one more pose.
    hints = Detections.joined([seen, doubtful])
    pose = np.r_[pose, np.full(len(doubtful), len(poses))]
    fits = fitting(hints.xywh, body[None])[:, 0]
    hints, pose = hints[fits], pose[fits]
    votes = np.square(scores_by_pose(hints.xywh, hints, pose, len(poses) + 1)).sum(axis=1)
    # Its own score counts for half, so that the surest box of a place wins.
    votes = (votes + hints.score**2) / 2
    too_low = np.maximum(depths(hints.xywh, body[None])[:, 0] - 1, 0)
    return hints, votes * 0.5 ** (too_low / HALVING_DEPTH)
