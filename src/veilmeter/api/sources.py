"""Opens the footage of a call that takes one source or several."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from veilmeter.errors import InputError
from veilmeter.jobs.targets import BoxesLike
from veilmeter.media import Source, SourceLike, open_source
from veilmeter.results.evaluate import CUMULATIVE


def named_sources(
    source: SourceLike | Sequence[SourceLike], boxes: BoxesLike | Sequence[BoxesLike] | None
) -> list[tuple[str, Source, BoxesLike | None]]:
    """Each source with a name that no other has, and the boxes given for it."""
    listed: list[Any] = list(source) if isinstance(source, list | tuple) else []
    # A list of arrays is the frames of one source.
    if not listed or not all(isinstance(each, str | PathLike | Source) for each in listed):
        listed = [source]
    opened = [open_source(each) for each in listed]
    given: list[Any] = list(boxes) if isinstance(boxes, list | tuple) else [boxes]
    if boxes is None:
        given *= len(opened)
    if len(given) != len(opened):
        raise InputError(f"give --boxes once for each of the {len(opened)} sources, in order.")
    names = [CUMULATIVE]
    for each in opened:
        numbered = (f"{each.name} ({copy})" for copy in range(2, len(names) + 2))
        names.append(next(name for name in (each.name, *numbered) if name not in names))
    return list(zip(names[1:], opened, given, strict=True))
