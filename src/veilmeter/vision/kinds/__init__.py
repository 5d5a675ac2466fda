"""The kinds of target that `--find` takes. A new one is a file here, and an entry in `KINDS`."""

from collections.abc import Iterable

from veilmeter.core.errors import unknown_name
from veilmeter.vision.kinds.base import Certainty, Kind
from veilmeter.vision.kinds.faces import FACES

__all__ = ["KINDS", "Certainty", "Kind", "kinds_named", "with_needs"]

#: A kind stands after those that it needs.
KINDS = {kind.name: kind for kind in (FACES,)}


def kinds_named(names: Iterable[str]) -> tuple[Kind, ...]:
    """Each of them once, in the order of `KINDS`. Raises `InputError` for an unknown name."""
    wanted = set(names)
    if unknown := wanted - KINDS.keys():
        raise unknown_name("kind of target", min(unknown), KINDS)
    return tuple(kind for name, kind in KINDS.items() if name in wanted)


def with_needs(kinds: Iterable[Kind]) -> tuple[Kind, ...]:
    """These kinds, and those that must be found before them."""
    return kinds_named(name for kind in kinds for name in (kind.name, *kind.needs))
