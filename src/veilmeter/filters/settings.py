"""A filter at one strength, and the text that names it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

import numpy as np

from veilmeter.core.boxes import UNTRACKED
from veilmeter.core.errors import InputError
from veilmeter.core.plugins import load_plugin
from veilmeter.filters.base import Corners, Filter, Pixels, Target, round_ratio
from veilmeter.filters.cartoon import Cartoon
from veilmeter.filters.custom import CustomFilter
from veilmeter.filters.perturb import Perturb, displaced_patch
from veilmeter.filters.simple import Blank, Blur, Gaussian, Mask, Pixelate

BUILT_IN: dict[str, Filter] = {
    kind.name: kind() for kind in (Blank, Blur, Pixelate, Cartoon, Perturb, Gaussian, Mask)
}
MAX_SIZE = 4096
MAX_SETTINGS = 5000
#: Shares are exact in hundredths of a percent.
_SHARE_UNITS = 10_000


@dataclass(frozen=True)
class Setting:
    """A filter with at most one of an intensity, a native size and a share of the box."""

    filter: Filter
    intensity: int | None = None
    #: A kernel or block in pixels, or the mask's opacity from 0 to 1.
    size: float | None = None
    #: The size as a share of the box's shorter side, from 0 to 1.
    share: float | None = None

    def __str__(self) -> str:
        """The text that `parse_settings` reads back."""
        if self.share is not None:
            return f"{self.filter.name}={100 * self.share:g}%"
        if self.size is not None:
            return f"{self.filter.name}={self.size:g}"
        return self.filter.name + ("" if self.intensity is None else f"@{self.intensity}")

    @property
    def native_size(self) -> float | None:
        """The size that an intensity stands for, or the size given. A share has none."""
        if self.filter.unit is None or self.share is not None:
            return None
        return self.strength(0) / 100 if self.filter.unit == "opacity" else self.strength(0)

    def strength(self, shorter_side: int) -> int:
        """What `Filter.render` takes, for a box with this shorter side."""
        if self.share is not None:
            units = round(self.share * _SHARE_UNITS)
            return self.filter.valid_size(round_ratio(units * shorter_side, _SHARE_UNITS))
        if self.size is not None:
            return round(self.size * (100 if self.filter.unit == "opacity" else 1))
        return 0 if self.intensity is None else self.filter.strength(self.intensity)

    def render(self, target: Target) -> Pixels:
        strength = self.strength(min(target.region.shape[:2]))
        output: Pixels = self.filter.render_all(target, [strength])[0]
        return output

    def apply(
        self, region: Pixels, *, frame: int = 0, track: int = UNTRACKED, seed: int = 0
    ) -> Pixels:
        """A filtered copy of a region."""
        return self.render(Target(region.copy(), frame, track, seed))

    def apply_at(
        self,
        image: Pixels,
        corners: Corners,
        *,
        frame: int = 0,
        track: int = UNTRACKED,
        seed: int = 0,
    ) -> Pixels:
        """The filtered region at `corners` of a whole frame, which `perturb` needs."""
        return self.render(cut_target(image, corners, [self], frame, track, seed))


def cut_target(
    image: Pixels, corners: Corners, settings: Iterable[Setting], frame: int, track: int, seed: int
) -> Target:
    """Copy out all that these settings need of a frame, so that the frame can be let go."""
    left, top, right, bottom = corners
    target = Target(np.array(image[top:bottom, left:right], order="C"), frame, track, seed)
    if any(isinstance(setting.filter, Perturb) for setting in settings):
        target.displaced = displaced_patch(image, corners, frame, seed)
    return target


FilterLike: TypeAlias = str | Setting | Filter | Callable[..., Pixels]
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
    return list(settings.values())


def parse_setting(given: FilterLike) -> Setting:
    """Exactly one setting, as `apply` needs."""
    first, *others = parse_settings(given, None)
    if others:
        raise InputError(f"{given!r} names {len(others) + 1} settings. Give one, such as {first}.")
    return first


def _expand(item: FilterLike, swept: list[int] | None, known: dict[str, Filter]) -> list[Setting]:
    if isinstance(item, Setting):
        return [item]
    if not isinstance(item, str):
        return _sweep(_own(item), swept)
    settings = []
    for text in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*([=@:])\s*", r"\1", item))):
        name, sign, value = [*re.split("([=@])", text, maxsplit=1), "", ""][:3]
        chosen = known[name] = known.get(name) or _find(name)
        if sign == "=":
            settings += _sized(chosen, value)
        elif sign == "@" and not chosen.has_intensity:
            raise InputError(f"{name} has no intensity. Write just {name!r}.")
        else:
            settings += _sweep(chosen, _intensities(value) if sign else swept)
    return settings


def _own(given: Filter | Callable[..., Pixels]) -> Filter:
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


def _sweep(chosen: Filter, intensities: list[int] | None) -> list[Setting]:
    if not chosen.has_intensity:
        return [Setting(chosen)]
    if intensities is None:
        example = {"pixels": "=25%", "opacity": "=0.9", None: "@50"}[chosen.unit]
        raise InputError(f"{chosen.name} needs a strength, such as {chosen.name}{example}.")
    return [Setting(chosen, intensity) for intensity in intensities]


def _sized(chosen: Filter, text: str) -> list[Setting]:
    name = chosen.name
    if chosen.unit is None:
        mend = f"Give an intensity: {name}@50." if chosen.has_intensity else f"Write just {name!r}."
        raise InputError(f"{name} has no size. {mend}")
    hundredth, one = Decimal("0.01"), Decimal(1)
    if "%" in text:
        step = hundredth if chosen.unit == "pixels" else one
        percents = _numbers(text.replace("%", ""), f"a percentage for {name}", step, 100, one)
        parts = [float(percent / 100) for percent in percents]
        if chosen.unit == "opacity":
            return [Setting(chosen, size=part) for part in parts]
        return [Setting(chosen, share=part) for part in parts]
    if chosen.unit == "opacity":
        opacities = _numbers(text, f"the opacity of {name}", hundredth, 1, Decimal("0.1"))
        return [Setting(chosen, size=float(opacity)) for opacity in opacities]
    sizes = [int(size) for size in _numbers(text, f"the size of {name}", one, MAX_SIZE, one)]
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
    return [int(n) for part in parts for n in _numbers(str(part), "an intensity", one, 100, one)]


def _numbers(text: str, what: str, unit: Decimal, most: int, step: Decimal) -> list[Decimal]:
    """One number or `first:last[:step]`, ends included; all multiples of `unit` up to `most`."""
    parts = [part.strip() for part in text.split(":")]
    numbers = [Decimal(p) for p in parts if re.fullmatch(r"\d{1,9}(\.\d*)?|\.\d+", p)]
    if len(numbers) != len(parts) or len(parts) > 3:
        raise InputError(f"{what} must be a number or first:last[:step], not {text!r}.")
    if any(not unit <= number <= most or number % unit for number in numbers):
        raise InputError(f"{what} must be from {unit} to {most} in steps of {unit}, not {text!r}.")
    first, last = numbers[0], numbers[:2][-1]
    if last < first:
        raise InputError(f"the range {text!r} runs backwards. Write first:last[:step].")
    step = numbers[2] if len(numbers) == 3 else step
    return [first + step * index for index in range(int((last - first) / step) + 1)]
