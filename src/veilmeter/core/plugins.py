"""Finds a user's own filter, detector or recogniser by name."""

import sys
from collections.abc import Iterable
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from veilmeter.core.errors import InputError, unknown_name


def load_plugin(kind: str, name: str, built_in: Iterable[str]) -> object:
    """The object named `module:attribute`, or installed under the entry point `veilmeter.<kind>s`.

    `built_in` lists the caller's own names, for the message about a typo.
    """
    group = f"veilmeter.{kind}s"
    if ":" in name:
        # An installed command, unlike `python`, does not look in the working folder.
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
    else:
        installed = entry_points(group=group)
        if name not in installed.names:
            raise unknown_name(kind, name, [*built_in, *sorted(installed.names)])
    try:
        return (EntryPoint(name, name, group) if ":" in name else installed[name]).load()
    except Exception as error:
        raise InputError(
            f"cannot load the {kind} {name!r}: {type(error).__name__}: {error}. "
            "Write module:function, with the module in the working folder or installed."
        ) from error
