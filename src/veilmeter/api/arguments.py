"""Arguments that several public calls share, as the jobs take them."""

import re
from collections.abc import Iterable

from veilmeter.annotations import BoxOptions
from veilmeter.core.errors import InputError


def box_options(
    boxes_format: str | None,
    labels: str | Iterable[str] | None,
    min_score: float | None,
    frame_offset: int,
    frames: str | range | None = None,
    *,
    step: int | None = None,
    reading: str | None = None,
) -> BoxOptions:
    return BoxOptions(
        boxes_format,
        _names(labels) or None,
        min_score,
        frame_offset,
        frame_range(frames),
        step,
        _names(reading and reading.lower()),
    )


def _names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    names = given.split(",") if isinstance(given, str) else given or ()
    return tuple(name.strip() for name in names if name.strip())


def frame_range(frames: str | range | None) -> range | None:
    """`first:last[:step]` with both ends included, or one frame."""
    if not isinstance(frames, str):
        return frames
    match = re.fullmatch(r"(\d{1,9})(?::(\d{1,9})(?::([1-9]\d{0,8}))?)?", frames.strip())
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise InputError(f"--frames must be first:last[:step], such as 0:99, not {frames!r}.")
    return range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))
