"""The interval of a risk: the best of several attacks, on probes that come in clusters."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from veilmeter.results.base import Interval

_TAIL = 0.025


def risk_interval(hits: ArrayLike, probes: ArrayLike) -> Interval:
    """The 95% interval of the highest rank-1, for people like those measured.

    Each attack gets a Clopper-Pearson interval at the number of independent probes that the spread
    between people implies (Korn and Graubard). The highest upper end covers the best attack as it
    is. The lower ends share out their tail, since the best of many is lucky.

    Args:
        hits: (attack, person), how many of each person's probes were named.
        probes: how many probes each person has; at least one.
    """
    hits, probes = np.asarray(hits, float), np.asarray(probes, float)
    total = probes.sum()
    rate = hits.sum(axis=1) / total
    # A small set may lack the rare person who is always named, or never: add one of each.
    typical = (probes**2).sum() / total
    padded_probes = np.append(probes, [typical, typical])
    padded_hits = np.hstack([hits, np.tile([typical, 0], (len(hits), 1))])
    padded_rate = padded_hits.sum(axis=1, keepdims=True) / padded_probes.sum()
    spread = ((padded_hits - padded_rate * padded_probes) ** 2).sum(axis=1)
    clustering = spread / (padded_probes.sum() * padded_rate * (1 - padded_rate))[:, 0]
    independent = total / np.maximum(clustering, 1)
    named, missed = rate * independent, (1 - rate) * independent
    low = np.where(named > 0, betaincinv(named, missed + 1, _TAIL / len(hits)), 0)
    high = np.where(missed > 0, betaincinv(named + 1, missed, 1 - _TAIL), 1)
    return float(low.max()), float(high.max())
