"""Turns a name or a user's function into a detector."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, to_rgb
from veilmeter.core.options.shared import DEFAULT_DETECTOR
from veilmeter.core.plugins import load_plugin
from veilmeter.vision.detect.base import Detections, Detector
from veilmeter.vision.detect.viola_jones import ViolaJones
from veilmeter.vision.detect.yunet import NARROWEST, YuNet

#: A user's function takes an RGB picture, and gives a row for each face: left, top, width,
#: height and, if it has one, a score from 0 to 1.
DetectorLike: TypeAlias = str | Detector | Callable[[Image], ArrayLike]
BUILT_IN = (DEFAULT_DETECTOR, "viola-jones")
_one_at_a_time = threading.RLock()


def choose_detector(
    given: DetectorLike = DEFAULT_DETECTOR, *, threshold: float = 0.5, min_face: float = NARROWEST
) -> Detector:
    """`yunet`, `viola-jones`, `module:function`, an installed name, or a function.

    A `Detector` is returned as it is. `threshold` applies wherever there are scores, and
    `min_face` to YuNet.

    Raises:
        VeilmeterError: the name is unknown, or the model cannot be had.
    """
    if isinstance(given, Detector):
        return given
    if not isinstance(given, str):
        name = getattr(given, "__name__", type(given).__name__)
    elif given.lower() in BUILT_IN:
        return YuNet(threshold, min_face) if given.lower() == "yunet" else ViolaJones()
    else:
        name = given
    return _UsersDetector(name, given, threshold).checked()


@dataclass(frozen=True)
class _UsersDetector(Detector):
    """Called by one thread at a time, unless the function has `thread_safe = True`."""

    name: str
    #: A name is loaded where it is used, so that a cluster's workers import it themselves.
    given: str | Callable[[Image], ArrayLike]
    threshold: float

    def checked(self) -> Detector:
        self._function()
        return self

    def _function(self) -> Callable[[Image], object]:
        given = self.given
        function = load_plugin("detector", given, BUILT_IN) if isinstance(given, str) else given
        if not callable(function):
            raise InputError(f"the detector {self.name!r} is not a function of a picture.")
        return function

    def describe(self) -> dict[str, str | float | None]:
        return {"detector": self.name, "model": None, "sha256": None, "threshold": self.threshold}

    def __call__(self, image: Image) -> Detections:
        function, copy = self._function(), np.array(to_rgb(image))
        try:
            if getattr(function, "thread_safe", False):
                answer = function(copy)
            else:
                with _one_at_a_time:
                    answer = function(copy)
        except Exception as error:
            raise InputError(
                f"the detector {self.name!r} failed: {type(error).__name__}: {error}"
            ) from error
        faces = answer if isinstance(answer, Detections) else self._faces(answer)
        faces = faces[faces.score >= self.threshold]
        return faces[np.argsort(-faces.score, kind="stable")]

    def _faces(self, answer: object) -> Detections:
        try:
            rows = np.asarray(answer, np.float64)
        except (TypeError, ValueError):
            rows = np.array(np.nan)
        if not rows.size:
            return Detections.of([])
        if not (
            rows.shape[1:] in [(4,), (5,)]
            and np.isfinite(rows).all()
            and (rows[:, 2:4] > 0).all()
            and ((rows[:, 4:] >= 0) & (rows[:, 4:] <= 1)).all()
        ):
            raise InputError(
                f"the detector {self.name!r} returned {answer!r:.80}. It must return a row for "
                "each face: left, top, a positive width and height, and perhaps a score from 0 "
                "to 1."
            )
        return Detections.of(rows[:, :4], rows[:, 4] if rows.shape[1] == 5 else 1.0)
