"""Reads options' values, as they come from a command line or from Python."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from veilmeter.core.errors import InputError


def listed(given: Any) -> tuple[Any, ...]:
    """None, one or several things, where a text may list several with commas."""
    if isinstance(given, str):
        return tuple(name.strip() for name in given.split(",") if name.strip())
    if isinstance(given, Iterable):
        return tuple(item for each in given for item in listed(each))
    return () if given is None else (given,)


def names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """As `listed`, in lower case and each once."""
    return tuple(dict.fromkeys(name.lower() for name in listed(given)))


def path(given: str | PathLike[str] | None) -> Path | None:
    return None if given is None else Path(given).expanduser()


def named_paths(given: Mapping[str, Any] | Iterable[str] | None) -> Mapping[str, Any]:
    """A mapping, or texts of the form `NAME=PATH`."""
    if isinstance(given, Mapping):
        return given
    paths = {}
    for pair in given or ():
        name, _, place = pair.partition("=")
        if not name or not place or name in paths:
            raise InputError(f"--protected needs NAME=PATH with a name of its own, not {pair!r}.")
        paths[name] = path(place)
    return paths


def frame_range(given: str | range | None) -> range | None:
    """`first:last[:step]` with both ends included, or one frame."""
    if not isinstance(given, str):
        return given
    match = re.fullmatch(r"(\d{1,9})(?::(\d{1,9})(?::([1-9]\d{0,8}))?)?", given.strip())
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise InputError(f"--frames must be first:last[:step], such as 0:99, not {given!r}.")
    return range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))


def share(given: float | str) -> float:
    text = str(given).strip()
    (number,) = _numbers([text.removesuffix("%")], "the margin is a share, such as 0.25 or 25%")
    return number / 100 if text.endswith("%") else number


def track_ids(given: str | Iterable[int | str] | None) -> tuple[int, ...]:
    rule = "tracks are whole numbers, such as 2,5"
    ids = _numbers(" ".join(map(str, listed(given))), rule)
    if not all(number.is_integer() for number in ids):
        raise InputError(f"{rule}, not {given!r}.")
    return tuple(sorted({int(number) for number in ids}))


def zones(given: Iterable[str | Iterable[float]] | None) -> tuple[tuple[float, ...], ...]:
    rule = "a zone is LEFT,TOP,WIDTH,HEIGHT in pixels"
    return () if given is None else tuple(_numbers(zone, rule) for zone in given)


def _numbers(given: str | Iterable[float | str], rule: str) -> tuple[float, ...]:
    try:
        parts = given.replace(",", " ").split() if isinstance(given, str) else given
        return tuple(map(float, parts))
    except (TypeError, ValueError) as error:
        raise InputError(f"{rule}, not {given!r}.") from error
