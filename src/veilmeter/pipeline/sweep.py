"""Runs many settings on one target and scores them, each distinct picture once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from veilmeter.execution import stop_if_cancelled
from veilmeter.filters import Filter, Setting, Target
from veilmeter.metrics.original import Original

#: Outputs are scored in stacks of about this size: few calls, and still in the CPU's cache.
STACK_BYTES = 2**19
#: Large outputs still come a few at a time, since a stack shares the original's SSIM moments.
SHORT_STACK, MOST_BYTES = 4, 2**25

_Plan = tuple[dict[Filter, list[int]], NDArray[np.intp]]


class Sweep:
    def __init__(self, settings: Sequence[Setting]) -> None:
        self.settings = settings
        self._depends_on_box = any(setting.share is not None for setting in settings)
        self._plans: dict[int, _Plan] = {}

    def score(self, target: Target) -> NDArray[np.float64]:
        """P, U and D in three columns, with a row for each setting."""
        strengths, rows = self._plan(min(target.region.shape[:2]))
        original = Original(target.region)
        size = target.region.nbytes
        at_once = max(1, STACK_BYTES // size, min(SHORT_STACK, MOST_BYTES // size))
        parts = []
        for each, values in strengths.items():
            for start in range(0, len(values), at_once):
                stop_if_cancelled()
                outputs = each.render_all(target, values[start : start + at_once])
                parts.append(original.scores(outputs))
            target.memo.clear()
        return np.concatenate(parts)[rows]

    def _plan(self, shorter_side: int) -> _Plan:
        """Each filter's distinct strengths, and where each setting comes among them all."""
        key = shorter_side if self._depends_on_box else 0
        if key not in self._plans:
            asked = [(setting.filter, setting.strength(key)) for setting in self.settings]
            strengths: dict[Filter, list[int]] = {}
            for each, strength in dict.fromkeys(asked):
                strengths.setdefault(each, []).append(strength)
            order = [(each, value) for each, values in strengths.items() for value in values]
            position = {pair: index for index, pair in enumerate(order)}
            self._plans[key] = strengths, np.array([position[pair] for pair in asked], np.intp)
        return self._plans[key]
