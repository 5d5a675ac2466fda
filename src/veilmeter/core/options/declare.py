"""Declares an option once. Its keyword, its flag, its help and its record are made from that."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import wraps
from textwrap import fill
from typing import Any, TypeVar

from veilmeter.core.errors import unknown_name

Chosen = TypeVar("Chosen", bound="Options")
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Option:
    """How an option is given and described. Its field has its name, type and default."""

    help: str
    #: What stands for its value in `--help`.
    metavar: str | None = None
    #: Turns whatever a user may give into the field's type, and leaves that type as it is.
    read: Callable[[Any], Any] | None = None
    #: Whether its flag may be given several times. `read` then gets a list.
    repeats: bool = False
    #: Its flags, if not its name with hyphens. Without any, only the library has it.
    flags: tuple[str, ...] | None = None
    #: False if it changes no result, so that it is neither recorded nor prevents resuming.
    recorded: bool = True


def option(default: Any, help: str, metavar: str | None = None, **details: Any) -> Any:
    """A field of `Options` that users can set. `details` are those of `Option`."""
    return field(default=default, metadata={"option": Option(help, metavar, **details)})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options. A command's own group inherits the groups that it shares."""

    def __post_init__(self) -> None:
        for name, (declared, _) in self.declared().items():
            if declared.read:
                object.__setattr__(self, name, declared.read(getattr(self, name)))

    @classmethod
    def declared(cls) -> dict[str, tuple[Option, inspect.Parameter]]:
        """Each option with its keyword parameter, a group's own before those that it inherits."""
        keyword, found = inspect.Parameter.KEYWORD_ONLY, {}
        for each in fields(cls):
            if "option" in each.metadata:
                made = inspect.Parameter(
                    each.name, keyword, default=each.default, annotation=each.type
                )
                found[each.name] = each.metadata["option"], made
        order = (name for group in cls.__mro__ for name in inspect.get_annotations(group))
        return {name: found[name] for name in order if name in found}

    def part(self, group: type[Chosen]) -> Chosen:
        """Only the options of a group that this one inherits."""
        return group(**{each.name: getattr(self, each.name) for each in fields(group)})

    def changed(self) -> dict[str, Any]:
        """Those of `record` that differ from their defaults."""
        usual = type(self)().record()
        return {name: value for name, value in self.record().items() if value != usual[name]}

    def record(self) -> dict[str, Any]:
        """The options that bear on a result, as JSON values: for a manifest or a resume key."""
        declared = self.declared().items()
        return {name: _plain(getattr(self, name)) for name, (own, _) in declared if own.recorded}


def _plain(value: object) -> Any:
    if isinstance(value, range):
        return f"{value[0]}:{value[-1]}:{value.step}" if value else None
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def takes(group: type[Options]) -> Callable[[Callable[..., Returned]], Callable[..., Returned]]:
    """Give a public call a keyword for each option of `group`, in its signature and docstring.

    The call itself gets them as one argument, `options`.
    """

    def decorate(call: Callable[..., Returned]) -> Callable[..., Returned]:
        signature, declared = inspect.signature(call), group.declared()
        own = {name: each for name, each in signature.parameters.items() if name != "options"}

        @wraps(call)
        def with_keywords(*arguments: Any, **keywords: Any) -> Returned:
            if unknown := sorted(keywords.keys() - declared.keys() - own.keys()):
                raise TypeError(str(unknown_name("keyword", unknown[0], [*own, *declared])))
            given = {name: keywords.pop(name) for name in declared if name in keywords}
            return call(*arguments, options=group(**given), **keywords)

        parameters = [*own.values(), *(parameter for _, parameter in declared.values())]
        vars(with_keywords)["__signature__"] = signature.replace(parameters=parameters)
        helps = (
            fill(f"{name}: {each.help}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
            for name, (each, _) in declared.items()
        )
        with_keywords.__doc__ = "\n".join([inspect.getdoc(call) or "", "", "Keyword Args:", *helps])
        return with_keywords

    return decorate
