"""Makes a command's flags from its declared options."""

import inspect
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand

from veilmeter.core.errors import InputError
from veilmeter.core.options.declare import Option, Options

Command = Callable[..., None]


def flags_of(group: type[Options]) -> Callable[[Command], Command]:
    """Give a command a flag for each option of `group`. It gets their values as `**options`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        flags = [_flag(*each) for each in group.declared().values() if each[0].flags != ()]
        vars(command)["__signature__"] = signature.replace(parameters=[*own, *flags])
        return command

    return decorate


def _flag(declared: Option, parameter: inspect.Parameter) -> inspect.Parameter:
    types = () if declared.read else (parameter.annotation, *get_args(parameter.annotation))
    kind: Any = next((each for each in (bool, int, float) if each in types), str)
    default = parameter.default
    if declared.repeats:
        kind, default = list[str], None
    names = declared.flags or (f"--{parameter.name.replace('_', '-')}",)
    flag = typer.Option(*names, metavar=declared.metavar, help=declared.help)
    return parameter.replace(annotation=Annotated[kind | None, flag], default=default)


class RefusesRepeats(TyperCommand):
    """Refuses a second value for an option that takes one, since the first would be dropped."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for flag, count in Counter(given).items():
            is_switch = getattr(flag, "is_flag", False) and not flag.secondary_opts
            if count > 1 and not flag.multiple and not is_switch:
                raise InputError(f"{flag.opts[-1]} is given {count} times. Give it once.")
        return super().parse_args(ctx, args)
