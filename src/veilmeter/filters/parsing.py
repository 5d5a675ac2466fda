"""Reads the text that names settings, such as `blur@50,mine:dp:epsilon=0.1:1:0.1`."""

import re
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from decimal import Decimal
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import TypeAlias

from veilmeter.core.errors import InputError
from veilmeter.core.plugins import load_plugin
from veilmeter.filters.base import Filter
from veilmeter.filters.context import Raster
from veilmeter.filters.custom import CustomFilter
from veilmeter.filters.registry import BUILT_IN
from veilmeter.filters.settings import Setting
from veilmeter.filters.values import MAX_SETTINGS, combinations, numbers

MAX_SIZE = 4096
_GROUP = "veilmeter.filters"
FilterLike: TypeAlias = str | Setting | Filter | Callable[..., Raster]
Intensities: TypeAlias = str | int | Iterable[int]


def parse_settings(
    given: FilterLike | Iterable[FilterLike], intensity: Intensities | None = "1:100"
) -> list[Setting]:
    """Settings from names, functions and texts such as `blur@50,pixelate=5%:50%:5%,mask=0.9`.

    A filter with no value of its own is swept over `intensity`; with None, it must have a value.

    Raises:
        InputError: a name or value is not valid.
    """
    swept = None if intensity is None else _intensities(intensity)
    filters: dict[str, Filter] = {}
    settings: dict[str, Setting] = {}
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        for setting in _expand(item, swept, filters):
            if filters.setdefault(setting.filter.name, setting.filter) is not setting.filter:
                raise InputError(
                    f"two filters are named {setting.filter.name!r}. "
                    "Name one with CustomFilter(function, name=...)."
                )
            settings.setdefault(str(setting), setting)
    if not 0 < len(settings) <= MAX_SETTINGS:
        raise InputError(f"give from 1 to {MAX_SETTINGS} filter settings, not {len(settings)}.")
    return _with_axes(list(settings.values()))


def parse_setting(given: FilterLike) -> Setting:
    """Exactly one setting, as `apply` needs."""
    first, *others = parse_settings(given, None)
    if others:
        raise InputError(f"{given!r} names {len(others) + 1} settings. Give one, such as {first}.")
    return first


def settings_of(chosen: Filter, text: str, swept: list[int] | None = None) -> list[Setting]:
    """A filter's settings from the text after its name, such as `@50`, `=25%` or `:block=4:8`."""
    strength, *named = re.split(r":(?=[^\W\d])", text)
    given: dict[str, object] = dict(chosen.given) if isinstance(chosen, CustomFilter) else {}
    if strength.startswith("=") and chosen.unit is None and chosen.parameters:
        strength, named = "", [next(iter(chosen.parameters)) + strength, *named]
    values = dict(part.partition("=")[::2] for part in named)
    if len(values) < len(named):
        raise InputError(f"{chosen.name}{text} sets a parameter twice. Give it once, or a range.")
    given |= values
    if strength.startswith("="):
        plain = _sized(chosen, strength[1:])
    elif strength.startswith("@") and chosen.has_intensity:
        plain = [Setting(chosen, intensity) for intensity in _intensities(strength[1:])]
    elif strength:
        raise InputError(f"{chosen.name} has no intensity. Write just {chosen.name!r}.")
    elif not chosen.wants_intensity(given):
        plain = [Setting(chosen)]
    elif swept is None:
        example = {"pixels": "=25%", "opacity": "=0.9", None: "@50"}[chosen.unit]
        raise InputError(f"{chosen.name} needs a strength, such as {chosen.name}{example}.")
    else:
        plain = [Setting(chosen, intensity) for intensity in swept]
    chosen_values = combinations(chosen, given, MAX_SETTINGS // len(plain))
    return [replace(each, parameters=own) for own in chosen_values for each in plain]


def _expand(item: FilterLike, swept: list[int] | None, known: dict[str, Filter]) -> list[Setting]:
    if isinstance(item, Setting):
        return [item]
    if not isinstance(item, str):
        return settings_of(_own(item), "", swept)
    settings = []
    for text in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*([=@:])\s*", r"\1", item))):
        name = _name_in(text, known)
        chosen = known[name] = known.get(name) or _find(name)
        settings += settings_of(chosen, text[len(name) :], swept)
    return settings


def _name_in(text: str, known: Mapping[str, Filter]) -> str:
    """The name that a text begins with. `a:b` is a filter's parameter, or else module:function."""
    head = re.split("[=@]", text)[0]
    first, *others = head.split(":")
    if not others or head == text:
        return head
    if first.lower() in BUILT_IN or first in {*known, *entry_points(group=_GROUP).names}:
        # A package may give one name to its module and to its filter.
        is_parameter = others[0] in (known.get(first) or _find(first)).parameters
        if is_parameter or not find_spec(first):
            return first
    return f"{first}:{others[0]}"


def _with_axes(settings: list[Setting]) -> list[Setting]:
    """Gives each filter's settings the numeric parameter that varies most, unless strength does."""
    seen: dict[Filter, dict[str | None, set[object]]] = {}
    for each in settings:
        values = seen.setdefault(each.filter, {None: set()})
        values[None] |= {each.intensity, each.size, each.share} - {None}
        for name, value in each.parameters:
            if not isinstance(value, str | bool):
                values.setdefault(name, set()).add(value)
    axes = {chosen: max(own, key=lambda name: len(own[name])) for chosen, own in seen.items()}
    return [
        replace(each, axis=axis) if (axis := axes[each.filter]) in dict(each.parameters) else each
        for each in settings
    ]


def _own(given: Filter | Callable[..., Raster]) -> Filter:
    chosen = given if isinstance(given, Filter) else CustomFilter(given)
    if isinstance(chosen, CustomFilter) and chosen.name.lower() in BUILT_IN:
        # Under a built-in's name, a recommendation would apply a filter that was not measured.
        chosen = copy(chosen)
        chosen.name = f"own-{chosen.name}"
    return chosen


def _find(name: str) -> Filter:
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()]
    found = load_plugin("filter", name, BUILT_IN)
    chosen = copy(found) if isinstance(found, Filter) else CustomFilter(found)  # type: ignore[arg-type]
    # Named as it was asked for, so that a result's `setting` can be given to `apply`.
    chosen.name = name
    return chosen


def _sized(chosen: Filter, text: str) -> list[Setting]:
    name = chosen.name
    if chosen.unit is None:
        mend = f"Give an intensity: {name}@50." if chosen.has_intensity else f"Write just {name!r}."
        raise InputError(f"{name} has no size. {mend}")
    hundredth, one = Decimal("0.01"), Decimal(1)
    if "%" in text:
        step = hundredth if chosen.unit == "pixels" else one
        percents = _multiples(text.replace("%", ""), f"a percentage for {name}", step, 100, one)
        parts = [float(percent / 100) for percent in percents]
        if chosen.unit == "opacity":
            return [Setting(chosen, size=part) for part in parts]
        return [Setting(chosen, share=part) for part in parts]
    if chosen.unit == "opacity":
        opacities = _multiples(text, f"the opacity of {name}", hundredth, 1, Decimal("0.1"))
        return [Setting(chosen, size=float(opacity)) for opacity in opacities]
    sizes = [int(size) for size in _multiples(text, f"the size of {name}", one, MAX_SIZE, one)]
    if len(sizes) == 1 and chosen.valid_size(sizes[0]) != sizes[0]:
        raise InputError(f"{name} needs an odd size, such as {name}={sizes[0] + 1}.")
    return [Setting(chosen, size=chosen.valid_size(size)) for size in sizes]


def _intensities(given: Intensities) -> list[int]:
    parts = (
        given.split(",")
        if isinstance(given, str)
        else given
        if isinstance(given, Iterable)
        else [given]
    )
    one = Decimal(1)
    return [int(n) for part in parts for n in _multiples(str(part), "an intensity", one, 100, one)]


def _multiples(text: str, what: str, unit: Decimal, most: int, step: Decimal) -> list[Decimal]:
    """As `numbers`, where all must be multiples of `unit` up to `most`."""
    found = numbers(text, what, step)
    if any(not unit <= number <= most or number % unit for number in found):
        raise InputError(f"{what} must be from {unit} to {most} in steps of {unit}, not {text!r}.")
    return found
