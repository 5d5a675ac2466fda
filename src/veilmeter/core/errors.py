"""The failures that users see as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from os import PathLike
from pathlib import Path


class VeilmeterError(Exception):
    """A failure whose message names the cause and the mend. The command exits with 2."""


class InputError(VeilmeterError, ValueError):
    """A file or argument cannot be used. `path` is the file, if there is one."""

    def __init__(
        self, cause: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        self.path = None if path is None else Path(path)
        place = [str(path)] if path is not None else []
        if line is not None:
            place.append(f"line {line}")
        super().__init__(f"{', '.join(place)}: {cause}" if place else cause)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest valid one."""
    choices = list(known)
    nearest = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install command unless the modules of an optional extra are present."""
    for module in modules:
        if find_spec(module) is None:
            raise VeilmeterError(
                f"this needs the '{extra}' extra ({module} is not installed). "
                f'In a clone of Veilmeter, run: pip install ".[{extra}]"'
            )
