"""Scores many settings on one box."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.execution import stop_if_cancelled
from veilmeter.filters import Context, Setting
from veilmeter.metrics.original import Original
from veilmeter.metrics.registry import SCORES, measured

#: Outputs are scored in stacks of about this size: few calls, and still in the CPU's cache.
STACK_BYTES = 2**19
#: Large outputs still come a few at a time, since a stack shares the original's SSIM moments.
SHORT_STACK, MOST_BYTES = 4, 2**25

#: For each filter and choice of parameters, one of its settings and its distinct strengths; and
#: where each setting comes among them all.
_Plan = tuple[list[tuple[Setting, list[int]]], NDArray[np.intp]]


class BoxScorer:
    """Runs many settings on one box and scores them, each distinct picture once."""

    def __init__(self, settings: Sequence[Setting]) -> None:
        self.settings = settings
        self._depends_on_box = any(setting.share is not None for setting in settings)
        self._plans: dict[int, _Plan] = {}

    def score(self, context: Context) -> NDArray[np.float64]:
        """A row for each setting, and a column for each of `SCORES`."""
        groups, rows = self._plan(min(context.region.shape[:2]))
        original = Original(context.region)
        size = context.region.nbytes
        at_once = max(1, STACK_BYTES // size, min(SHORT_STACK, MOST_BYTES // size))
        parts = [np.empty((0, len(SCORES)))]
        for setting, strengths in groups:
            for start in range(0, len(strengths), at_once):
                stop_if_cancelled()
                outputs = setting.render_all(context, strengths[start : start + at_once])
                parts.append(measured(original, outputs))
            context.memo.clear()
        return np.concatenate(parts)[rows]

    def _plan(self, shorter_side: int) -> _Plan:
        key = shorter_side if self._depends_on_box else 0
        if key not in self._plans:
            asked = [((s.filter, s.parameters), s.strength(key)) for s in self.settings]
            strengths: dict[Any, list[int]] = {}
            for each, strength in dict.fromkeys(asked):
                strengths.setdefault(each, []).append(strength)
            order = [(each, value) for each, values in strengths.items() for value in values]
            position = {pair: index for index, pair in enumerate(order)}
            groups = [(Setting(f, parameters=p), own) for (f, p), own in strengths.items()]
            self._plans[key] = groups, np.array([position[pair] for pair in asked], np.intp)
        return self._plans[key]
