"""Counts one attack's successes, a block of probes at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import Floats

#: Similarities that differ by no more are tied: rounding must not break a tie.
TIED = 1e-6
_CMC_RANKS = (*range(1, 21), 25, 30, 40, 50, 75, 100)
_FALSE_ACCEPT_RATES = (0.0001, 0.001, 0.01, 0.1)


def cmc_ranks(people: int) -> list[int]:
    return [rank for rank in _CMC_RANKS if rank <= people]


def supported_far(people: int, people_probed: int) -> float | None:
    """The lowest usual rate at which ten pairs of different people are wrongly accepted."""
    pairs = people_probed * (people - 1)
    return next((far for far in _FALSE_ACCEPT_RATES if far * pairs >= 10), None)


class Tally:
    """Counts an attack's ranks and accepts, keeping only the impostors near the threshold."""

    def __init__(self, probes: int, people: int, far: float | None) -> None:
        self._false_accepts = (far or 0) * probes * (people - 1)
        self._blocks: list[Floats] = []
        # The impostors above the threshold, and how many lie on it.
        self._above, self._threshold, self._on = np.empty(0), -np.inf, 0

    def add(self, similarity: Floats, person: NDArray[np.intp]) -> None:
        """Count a block: `similarity` is (probe, person), and `person` whose each probe is."""
        is_own = np.arange(similarity.shape[1]) == person[:, None]
        own = similarity[is_own]
        better = (similarity > own[:, None] + TIED).sum(axis=1)
        tied = (similarity >= own[:, None] - TIED).sum(axis=1) - better
        self._blocks.append(np.array([better, tied, own]))
        impostors = np.append(self._above, similarity[~is_own])
        place = len(impostors) - int(self._false_accepts) - 1
        if place >= 0 and (cut := np.partition(impostors, place)[place]) > self._threshold:
            self._threshold, self._on = cut, 0
        self._on += int((impostors == self._threshold).sum())
        self._above = impostors[impostors > self._threshold]

    def within(self, ranks: Sequence[int]) -> Floats:
        """(rank, probe): the chance that its person is within each rank, ties drawn by lot."""
        better, tied, _ = np.hstack(self._blocks)
        return np.asarray(np.clip((np.array(ranks)[:, None] - better) / tied, 0, 1))

    def true_accept_rate(self) -> float:
        """The share of probes accepted. Ties go by lot, so that the false accept rate is exact."""
        own = np.hstack(self._blocks)[2]
        lot = (self._false_accepts - len(self._above)) / self._on
        return float((own > self._threshold).mean() + lot * (own == self._threshold).mean())
