"""The kinds of target that `--find` takes. A new one is a file here, and an entry in `KINDS`."""

from collections.abc import Iterable

from veilmeter.core.errors import unknown_name
from veilmeter.vision.kinds.base import Kind
from veilmeter.vision.kinds.faces import FACES
from veilmeter.vision.kinds.motion import MOTION
from veilmeter.vision.kinds.objects import PEOPLE, VEHICLES
from veilmeter.vision.kinds.plates import PLATES
from veilmeter.vision.kinds.text import TEXT

__all__ = ["KINDS", "Kind", "in_words", "kinds_named", "with_needs"]

KINDS = {kind.name: kind for kind in (FACES, PLATES, PEOPLE, VEHICLES, TEXT, MOTION)}


def kinds_named(names: Iterable[str]) -> tuple[Kind, ...]:
    """Each of them once, in the order of `KINDS`. Raises `InputError` for an unknown name."""
    wanted = set(names)
    if unknown := wanted - KINDS.keys():
        raise unknown_name("kind of target", min(unknown), KINDS)
    return tuple(kind for name, kind in KINDS.items() if name in wanted)


def with_needs(kinds: Iterable[Kind]) -> tuple[Kind, ...]:
    """These kinds, each after those that it needs."""
    ordered = (each for kind in kinds for each in (*kinds_named(kind.needs), kind))
    return tuple({each.name: each for each in ordered}.values())


def in_words(words: Iterable[str], joint: str = "and") -> str:
    """A list for a message, such as `faces, plates and people`."""
    *first, last = words
    return f"{', '.join(first)} {joint} {last}" if first else last
