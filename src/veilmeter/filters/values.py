"""Reads ranges of numbers, and the values of a filter's named parameters."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import product
from math import prod
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from veilmeter.core.errors import InputError, unknown_name
from veilmeter.filters.base import Filter
from veilmeter.filters.context import Value

MAX_SETTINGS = 5000
_NUMBER = r"-?(\d{1,20}(\.\d*)?|\.\d+)(e[-+]?\d\d?)?"
_TOO_MANY = f"give from 1 to {MAX_SETTINGS} filter settings."


def numbers(text: str, what: str, step: Decimal | None = None) -> list[Decimal]:
    """One number or `first:last[:step]`, ends included. By default the last decimal place steps."""
    parts = [part.strip() for part in text.split(":")]
    if len(parts) > 3 or not all(re.fullmatch(_NUMBER, part) for part in parts):
        raise InputError(f"{what} must be a number or first:last[:step], not {text!r}.")
    given = [Decimal(part) for part in parts]
    first, last = given[0], given[:2][-1]
    last_place = Decimal(1).scaleb(int((first + last).as_tuple().exponent))
    step = given[2] if given[2:] else step or last_place
    if last < first or step <= 0:
        raise InputError(
            f"the range {text!r} stands still or runs backwards. Write first:last[:step]."
        )
    if (count := int((last - first) / step) + 1) > MAX_SETTINGS:
        raise InputError(f"the range {text!r} is too long: {_TOO_MANY}")
    return [first + step * index for index in range(count)]


def combinations(
    chosen: Filter, given: Mapping[str, object], most: int
) -> list[tuple[tuple[str, Value], ...]]:
    """Every combination of the values given for each parameter: text, a value, or several."""
    for name in given:
        if name not in chosen.parameters:
            raise unknown_name(f"parameter of {chosen.name}", name, chosen.parameters)
    choices = [
        [(name, value) for value in _values(given[name], kind, f"{name} of {chosen.name}")]
        for name, kind in chosen.parameters.items()
        if name in given
    ]
    if not 0 < prod(map(len, choices)) <= most:
        raise InputError(_TOO_MANY)
    return list(product(*choices))


def _values(given: object, kind: Any, what: str) -> list[Value]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [value for each in given for value in _values(each, kind, what)]
    text = str(given)
    values: list[Value]
    if re.fullmatch(r"[^\W\d][\w.-]*", text):
        values = [{"true": True, "false": False}.get(text.lower(), text)]
    else:
        values = [*map(float if re.search("[.e]", text) else int, numbers(text, what))]
    with suppress(PydanticUserError):  # a type that pydantic does not know goes unchecked
        try:
            return list(map(TypeAdapter(kind).validate_python, values))
        except ValidationError as error:
            raise InputError(f"{what} cannot be {text!r}: {error.errors()[0]['msg']}.") from error
    return values
