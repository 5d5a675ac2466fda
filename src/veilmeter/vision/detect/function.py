"""Runs a user's function as a detector, and checks what it returns."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, to_rgb
from veilmeter.core.options import values
from veilmeter.core.options.shared import DEFAULT_DETECTOR
from veilmeter.core.plugins import load_plugin
from veilmeter.vision.detect.base import Detections, Detector

#: Takes an RGB picture, and gives a row for each face: left, top, width, height and, if it has one,
#: a score from 0 to 1. One with an attribute `kinds` gives a dict, with such rows for each kind.
Function: TypeAlias = Callable[[Image], ArrayLike | Mapping[str, ArrayLike]]
BUILT_IN = (DEFAULT_DETECTOR, "viola-jones")
_one_at_a_time = threading.RLock()


@dataclass(frozen=True)
class FunctionDetector(Detector):
    """Called by one thread at a time, unless the function has `thread_safe = True`."""

    #: A name is loaded where it is used, so that a cluster's workers import it themselves.
    given: str | Function
    threshold: float

    def __post_init__(self) -> None:
        self._function()

    @property
    def name(self) -> str:
        given = self.given
        return given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)

    @property
    def kinds(self) -> tuple[str, ...]:
        return values.names(getattr(self._function(), "kinds", "faces"))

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
        found = self._of_its_kinds(answer)
        found = found[found.score >= self.threshold]
        return found[np.argsort(-found.score, kind="stable")]

    def _of_its_kinds(self, answer: Any) -> Detections:
        kinds = self.kinds
        if not isinstance(answer, Mapping):
            if len(kinds) > 1:
                raise InputError(
                    f"the detector {self.name!r} has several kinds, so it must return a dict with "
                    "the rows of each."
                )
            answer = {kinds[0]: answer}
        if not answer.keys() <= set(kinds):
            raise InputError(
                f"the detector {self.name!r} returned a kind that it does not declare. Give the "
                f"function the attribute kinds = {list(dict.fromkeys([*kinds, *answer]))!r:.80}."
            )
        return Detections.joined([self._rows(rows).named(kind) for kind, rows in answer.items()])

    def _rows(self, answer: object) -> Detections:
        if isinstance(answer, Detections):
            return answer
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
                "each target: left, top, a positive width and height, and perhaps a score from 0 "
                "to 1."
            )
        return Detections.of(rows[:, :4], rows[:, 4] if rows.shape[1] == 5 else 1.0)
