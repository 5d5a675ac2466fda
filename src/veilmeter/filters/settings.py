"""A filter at one strength."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

from veilmeter.core.boxes import UNTRACKED
from veilmeter.core.errors import InputError
from veilmeter.filters.base import Filter, round_ratio
from veilmeter.filters.context import Context, Corners, Need, Raster, Value

#: Shares are exact in hundredths of a percent.
_SHARE_UNITS = 10_000


@dataclass(frozen=True)
class Setting:
    """A filter with its parameters, and at most one of an intensity, a size and a share."""

    filter: Filter
    intensity: int | None = None
    #: A kernel or block in pixels, or the mask's opacity from 0 to 1.
    size: float | None = None
    #: The size as a share of the box's shorter side, from 0 to 1.
    share: float | None = None
    #: Named parameters, in the filter's own order.
    parameters: tuple[tuple[str, Value], ...] = ()
    #: The parameter along which figures lay out the filter's settings.
    axis: str | None = field(default=None, compare=False)

    def __str__(self) -> str:
        """The text that `parse_settings` reads back."""
        strength = "" if self.intensity is None else f"@{self.intensity}"
        if self.share is not None:
            strength = f"={100 * self.share:g}%"
        elif self.size is not None:
            strength = f"={self.size:g}"
        return self.filter.name + strength + "".join(f":{n}={v}" for n, v in self.parameters)

    @property
    def axis_value(self) -> Value | None:
        return dict(self.parameters).get(self.axis or "")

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

    def render_all(self, context: Context, strengths: Sequence[int]) -> Raster:
        """The filter's outputs at several strengths, with this setting's parameters, stacked."""
        if self.parameters:
            context = replace(context, parameters=dict(self.parameters))
        return self.filter.render_all(context, strengths)

    def render(self, context: Context) -> Raster:
        output: Raster = self.render_all(context, [self.strength(min(context.region.shape[:2]))])[0]
        return output

    def apply(
        self,
        image: Raster,
        corners: Corners | None = None,
        *,
        frame: int = 0,
        track: int = UNTRACKED,
        seed: int = 0,
    ) -> Raster:
        """A filtered copy of the box at `corners` of a still picture, or of all of it."""
        needs, box = self.filter.needs, corners or (0, 0, image.shape[1], image.shape[0])
        if corners is None and Need.SURROUNDINGS in needs:
            raise InputError(f"{self} needs the frame around the box. Choose another filter.")
        return self.render(Context.cut(image, box, needs, frame=frame, track=track, run_seed=seed))


def needs_of(settings: Iterable[Setting]) -> Need:
    """All that any of these settings needs."""
    return reduce(or_, (setting.filter.needs for setting in settings), Need.NOTHING)


def check_names(settings: Iterable[Setting], others: Iterable[str]) -> None:
    """Raise `InputError` unless each other thing to score has a name of its own."""
    names = [*{setting.filter.name for setting in settings}, *others]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{twice[0]!r} names two things to score. Choose another name.")
