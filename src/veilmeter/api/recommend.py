"""The `recommend` call."""

from os import PathLike

from veilmeter.jobs import recommend as job
from veilmeter.results.base import Result
from veilmeter.results.load import load_result
from veilmeter.results.recommend import Recommendation


def recommend(
    result: Result | str | PathLike[str],
    *,
    max_risk: float | None = None,
    max_detail: float | None = None,
    min_protection: float | None = None,
    min_utility: float | None = None,
) -> Recommendation:
    """The most useful measured setting within the limits, why, and the `apply` line for it.

    Without a risk from a deep recogniser the answer is `blank`, unless you set limits of your own.
    Its `setting` is None where nothing meets them.

    Args:
        result: from `evaluate` or `faces`, or the path of one.
        max_risk: on the upper end of the risk's interval. By default 0.1 above chance.
        max_detail: on the worst box's D.
        min_protection, min_utility: on the mean P and U of every sequence.

    Raises:
        InputError: the result is of another kind or damaged, or a limit is not from 0 to 1.
    """
    return job.recommend(
        result if isinstance(result, Result) else load_result(result),
        max_risk=max_risk,
        max_detail=max_detail,
        min_protection=min_protection,
        min_utility=min_utility,
    )
