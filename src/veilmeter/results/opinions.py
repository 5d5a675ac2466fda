"""Statistics of opinion scores. Votes are (stimuli, raters), with NaN where one is missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from veilmeter.core.geometry import Floats
from veilmeter.results.base import Interval
from veilmeter.results.study import Agreement, Opinion

#: Every ordering of up to seven items is tried; of more, this many drawn from a fixed seed.
_ORDERINGS = 9999
_NORMAL_95 = 1.95996
_ROUNDING_VARIANCE = 1 / 12


def mean_opinion(votes: Floats) -> Opinion:
    """The mean vote on one stimulus. Its interval is Student's, since panels are often small."""
    cast = votes[~np.isnan(votes)]
    count = len(cast)
    mean = float(cast.mean()) if count else None
    if mean is None or count == 1:
        return Opinion(raters=count, mos=mean, mos_interval=None)
    half = float(stats.t.ppf(0.975, count - 1) * cast.std(ddof=1) / np.sqrt(count))
    return Opinion(raters=count, mos=mean, mos_interval=(mean - half, mean + half))


def wilson_interval(rate: float, trials: int) -> Interval:
    spread = _NORMAL_95**2 / trials
    half = np.sqrt(spread * (rate * (1 - rate) + spread / 4))
    low, high = np.clip((rate + spread / 2 + np.array([-half, half])) / (1 + spread), 0, 1)
    return float(low), float(high)


def rejected_by_kurtosis(votes: Floats) -> NDArray[np.bool_]:
    """BT.500's screening, as sureal has it: raters who are often far out, on both sides."""
    above, below = np.zeros((2, votes.shape[1]))
    for row in votes:
        cast = row[~np.isnan(row)]
        # Where all agree, every vote would count as both too high and too low.
        if len(cast) and np.ptp(cast):
            normal = 2 <= stats.kurtosis(cast, fisher=False) <= 4
            reach = (2 if normal else np.sqrt(20)) * cast.std()
            above += row >= cast.mean() + reach
            below += row <= cast.mean() - reach
    outliers = above + below
    rejected = (outliers / len(votes) > 0.05) & (abs(above - below) < 0.3 * outliers)
    return np.asarray(rejected & ~rejected.all())


@dataclass(frozen=True)
class RaterModel:
    """A vote is its stimulus's score, plus the rater's bias, plus noise of their inconsistency."""

    score: Floats
    standard_error: Floats
    bias: Floats
    inconsistency: Floats
    #: Whether the weights had to be capped; see `fit_raters`.
    capped: bool

    def interval(self, stimulus: int) -> Interval:
        half = _NORMAL_95 * self.standard_error[stimulus]
        return float(self.score[stimulus] - half), float(self.score[stimulus] + half)


def fit_raters(votes: Floats) -> RaterModel | None:
    """P.910's model by alternating projection, as sureal's `MLE_CO_AP2` fits it.

    With few stimuli that fit explains one rater exactly, who then takes all the weight. It is then
    made again with nobody counted as more consistent than whole-number votes allow. None with
    fewer than two raters or stimuli, or where one of them has no vote.
    """
    cast = ~np.isnan(votes)
    if min(cast.shape) < 2 or not cast.any(axis=0).all() or not cast.any(axis=1).all():
        return None
    model = _project(votes, 0)
    return model if model.inconsistency.min() > 1e-3 else _project(votes, _ROUNDING_VARIANCE)


def _project(votes: Floats, least_variance: float) -> RaterModel:
    cast = ~np.isnan(votes)
    score = np.nanmean(votes, axis=1)
    bias = np.nanmean(votes - score[:, None], axis=0)
    for _ in range(1000):
        residuals = votes - score[:, None] - bias
        inconsistency = np.nanstd(residuals, axis=0)
        weights = cast / (np.maximum(inconsistency**2, least_variance) + 1e-8)
        previous, score = score, np.nansum(weights * (votes - bias), axis=1) / weights.sum(axis=1)
        bias = np.nanmean(votes - score[:, None], axis=0)
        if np.linalg.norm(score - previous) < 1e-8:
            break
    error = np.nanstd(residuals, axis=1) / np.sqrt(cast.sum(axis=1))
    shift = bias.mean()
    return RaterModel(score + shift, error, bias - shift, inconsistency, least_variance > 0)


def agreement(
    first: tuple[str, Sequence[float]],
    second: tuple[str, Sequence[float]],
    over: str,
    expected_sign: Literal[1, -1],
) -> Agreement:
    """Spearman's correlation of two named lists, with a one-sided permutation p-value."""
    # Rounded so that values which differ only by the order of a sum are ties.
    x, y = (stats.rankdata(np.round(values, 12)) for _, values in (first, second))
    rho = p_value = None
    if len(x) >= 3 and np.ptp(x) and np.ptp(y):
        x, y = x - x.mean(), y - y.mean()
        rho = float(x @ y / np.sqrt((x @ x) * (y @ y)))
        test = stats.permutation_test(
            (x,),
            # Ranks are halves, so these sums are exact and equal orderings compare equal.
            lambda shuffled, axis: expected_sign * (shuffled * y).sum(axis),
            permutation_type="pairings",
            alternative="greater",
            n_resamples=_ORDERINGS,
            batch=1000,
            rng=0,
        )
        p_value = float(test.pvalue)
    return Agreement(
        first=first[0],
        second=second[0],
        over=over,
        items=len(x),
        expected_sign=expected_sign,
        rho=rho,
        p_value=p_value,
    )
