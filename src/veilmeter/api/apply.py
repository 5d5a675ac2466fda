"""The `apply` call."""

from collections.abc import Sequence
from os import PathLike

from veilmeter.core.options.declare import takes
from veilmeter.core.options.publishing import ApplyOptions
from veilmeter.jobs.apply.job import apply_to
from veilmeter.media import SourceLike
from veilmeter.pipeline.targets import BoxesLike, as_given
from veilmeter.results.apply import ApplyResult


@takes(ApplyOptions)
def apply(
    source: SourceLike,
    out: str | PathLike[str] | None = None,
    *,
    boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    options: ApplyOptions,
) -> ApplyResult:
    """Cover the targets, and write footage that holds nothing else of the original.

    A file with nothing to cover is withheld, and a bad file in a folder does not stop the rest.
    Neither raises: see the result's `files` and `exit_status`.

    Args:
        source: a video, a still, a MOT sequence, a nested folder of those, or arrays.
        out: a file, whose suffix sets the format, or a folder. Without it, covered arrays are
            returned in the result's `frames`.
        boxes: box files, `Boxes`, or folders of box files named like the footage. By default a
            MOT sequence's own, else what is found.

    Raises:
        InputError: an argument cannot be used, or the footage or boxes of a lone source.

    Examples:
        >>> covered = veilmeter.apply(frames, boxes=boxes).frames
        >>> int(covered[0][20:56, 40:70].max())
        0
    """
    return apply_to(source, out, as_given(boxes), options)
