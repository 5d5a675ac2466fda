"""Lowers the score of a doubtful face that does not stand up to a closer look.

It is lowered and not removed, so that it can still continue the track of a half-hidden face.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image
from veilmeter.vision.detect import Detections, YuNet
from veilmeter.vision.heads.poses import HINT, sizes_of, steadiness

#: Faces that score between these are tested. A fainter one starts no track in any case.
DOUBTFUL = (0.3, 0.7)
#: One that fails gets this score.
LOWERED = 0.29
#: The steadiness that a face needs from each size on. A profile can be as unsteady as a false
#: alarm, so much is asked only of the huge ones, which make up most of what is covered in vain.
LARGE, STEADY = 48, 0.15
HUGE, STEADY_IF_HUGE = 128, 0.3
#: The same, for a face that is not where anyone's head is.
LARGE_IF_STRAY, STEADY_IF_STRAY = 32, 0.5
#: And for one that lies on someone whose own face is much smaller.
STEADY_IF_OUTSIZED = 0.7


def without_unsteady(detector: YuNet, image: Image, faces: Detections) -> Detections:
    """The faces that were found in this very picture, with the large, unsteady ones lowered."""
    sizes = sizes_of(faces.xywh)
    needed = np.select([sizes >= HUGE, sizes >= LARGE], [STEADY_IF_HUGE, STEADY])
    return _lowered(detector, image, faces, needed)


def without_strays(
    detector: YuNet,
    image: Image,
    faces: Detections,
    stray: NDArray[np.bool_],
    outsized: NDArray[np.bool_],
) -> Detections:
    """The same with a harder test for the rows that are `stray`, and harder still if `outsized`.

    A face of which the picture shows no hint was found in one of its views, and is left alone.
    """
    large = sizes_of(faces.xywh) >= LARGE_IF_STRAY
    needed = np.where(outsized, STEADY_IF_OUTSIZED, STEADY_IF_STRAY * stray) * large
    return _lowered(detector, image, faces, needed, HINT)


def _lowered(
    detector: YuNet, image: Image, faces: Detections, needed: Floats, least: float = 0
) -> Detections:
    """Lowers each doubtful face whose steadiness is at least `least`, but less than it needs."""
    rows = np.flatnonzero((needed > 0) & (faces.score >= DOUBTFUL[0]) & (faces.score < DOUBTFUL[1]))
    steady = steadiness(detector.graph, image, faces.xywh[rows])
    score = faces.score.copy()
    score[rows[(steady >= least) & (steady < needed[rows])]] = LOWERED
    faces = replace(faces, score=score)[np.argsort(-score, kind="stable")]
    return faces[faces.score >= detector.threshold]
