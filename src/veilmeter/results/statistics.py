"""Welch's ANOVA and bootstrap intervals."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtr, stdtrit

from veilmeter.core.geometry import Floats

RESAMPLES = 1000


class Welch(NamedTuple):
    f: float
    df_between: float
    df_within: float
    p_value: float


def welch_anova(counts: Floats, means: Floats, variances: Floats) -> Welch:
    """Welch's test for two or more groups, from their sizes, means and sample variances."""
    groups = len(counts)
    weights = counts / variances
    shares = weights / weights.sum()
    between = (weights * (means - (shares * means).sum()) ** 2).sum() / (groups - 1)
    imbalance = ((1 - shares) ** 2 / (counts - 1)).sum() / (groups**2 - 1)
    f = float(between / (1 + 2 * (groups - 2) * imbalance))
    df_within = float(1 / (3 * imbalance))
    return Welch(f, groups - 1, df_within, float(fdtrc(groups - 1, df_within, f)))


def bootstrap_ratio(sums: Floats, weights: Floats, seed: int) -> Floats:
    """The 95% interval of `sums.sum(0) / weights.sum(0)`, resampling the first axis.

    Returns the low and high ends along a new first axis. Plain percentiles are too narrow with few
    units, so the tails are those of Student's t (Hesterberg's expanded percentile interval).
    """
    units = len(sums)
    draws = np.random.default_rng(seed).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    with np.errstate(invalid="ignore"):
        ratios = np.tensordot(draws, sums, 1) / np.tensordot(draws, weights, 1)
        # A resample can miss all units that have a column, and then says nothing new about it.
        ratios = np.where(np.isnan(ratios), sums.sum(0) / weights.sum(0), ratios)
    tail = ndtr(-np.sqrt(units / (units - 1)) * stdtrit(units - 1, 0.975))
    return np.asarray(np.quantile(ratios, [tail, 1 - tail], axis=0))


def interval_of_mean(values: Floats, intervals: Floats) -> tuple[float, float]:
    """The interval of the mean of independent estimates, from theirs (one low and high a row)."""
    below, above = np.sqrt(((intervals - values[:, None]) ** 2).sum(axis=0)) / len(values)
    return float(values.mean() - below), float(values.mean() + above)
