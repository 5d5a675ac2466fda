"""The `recommend` call."""

from os import PathLike

from veilmeter.core.options.declare import takes
from veilmeter.core.options.measuring import RecommendOptions
from veilmeter.jobs import recommend as job
from veilmeter.results.base import Result
from veilmeter.results.load import load_result
from veilmeter.results.recommend import Recommendation


@takes(RecommendOptions)
def recommend(result: Result | str | PathLike[str], *, options: RecommendOptions) -> Recommendation:
    """The most useful measured setting within the limits, why, and the `apply` line for it.

    Without a risk from a deep recogniser the answer is `blank`, unless you set limits of your own.
    Where no filter of the face is enough, it is to cover whole people. Its `setting` is None where
    nothing meets the limits.

    Args:
        result: from `evaluate` or `faces`, or the path of one.

    Raises:
        InputError: the result is of another kind or damaged, or a limit is not from 0 to 1.

    Examples:
        >>> result = veilmeter.evaluate(frames, boxes, filters="blank,blur=5")
        >>> veilmeter.recommend(result).setting
        'blank'
    """
    return job.recommend(result if isinstance(result, Result) else load_result(result), options)
