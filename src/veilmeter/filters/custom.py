"""A user's own filter."""

import inspect
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.filters.base import Filter
from veilmeter.filters.context import Context, Need, Raster

#: The parts of the context that a function gets by naming them, and what each takes.
_CONTEXT = dict.fromkeys(("frame", "track", "seed", "run_seed"), Need.NOTHING) | {
    "corners": Need.PLACE,
    "whole_frame": Need.WHOLE_FRAME,
    "previous_frame": Need.PREVIOUS_FRAME,
    "state": Need.ORDER,
}
_UNNAMED = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.VAR_POSITIONAL
_ONE_THREAD = ThreadPoolExecutor(1, "veilmeter-filter")


class CustomFilter(Filter):
    """Wraps a function `(region, intensity) -> region`; a bare function gets these defaults.

    The function receives a copy of the region. It also gets whichever of these it names: `frame`,
    `track`, `seed`, `run_seed`, `corners`, `whole_frame`, `previous_frame` and `state`. Its other
    parameters are its own, and settings can name them. With none, it is scored once.

    Args:
        name: for tables and figures; by default the function's own.
        version: change it whenever the output changes, with new weights say. Without one, an
            interrupted run never reuses this filter's finished work.
        single_thread: make every call from one and the same thread.
        parameters: for each of its own, a value, several, or a range such as `"0.1:1:0.1"`.

    Examples:
        >>> def darken(region, *, by: int):
        ...     return region // by
        >>> own = veilmeter.CustomFilter(darken, parameters={"by": [2, 4]})
        >>> [row.setting for row in veilmeter.evaluate(frames, boxes=boxes, filters=own).summary]
        ['darken:by=2', 'darken:by=4']
    """

    cost = 20.0
    takes_16_bits = False

    def __init__(
        self,
        function: Callable[..., Raster],
        *,
        name: str | None = None,
        version: str | None = None,
        single_thread: bool = False,
        parameters: Mapping[str, object] | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"a filter must be a function, not {type(function).__name__}.")
        self.function = function
        self.name = name or str(getattr(function, "__name__", type(function).__name__))
        self.version = version
        self.single_thread = single_thread
        self.given = dict(parameters or {})
        rest = list(inspect.signature(function).parameters.values())[1:]
        self._context = [each.name for each in rest if each.name in _CONTEXT]
        for key in self._context:
            self.needs |= _CONTEXT[key]
        own = [p for p in rest if p.name not in _CONTEXT and p.kind != p.VAR_KEYWORD]
        #: Takes the intensity: the parameter of that name, or else the first positional one.
        self._slot = next(
            (p for p in own if p.name == "intensity"),
            next((p for p in own if p.kind != p.KEYWORD_ONLY), None),
        )
        self.has_intensity = self._slot is not None
        self._by_position = self._slot in rest[:1] and rest[0].kind != rest[0].KEYWORD_ONLY
        self.parameters = {
            p.name: Any if p.annotation is p.empty else p.annotation
            for p in own
            if p.name != "intensity" and p.kind not in _UNNAMED
        }

    def wants_intensity(self, named: Collection[str]) -> bool:
        slot = self._slot
        if slot is None or slot.name in named:
            return False
        return not named or slot.default is slot.empty

    def render(self, context: Context, strength: int, out: Raster) -> None:
        arguments: list[Any] = [context.region.copy()]
        keywords = {key: self._part(context, key, strength) for key in self._context}
        keywords |= context.parameters
        if self._slot and strength:
            if self._slot.name in keywords:
                raise InputError(f"{self.name} is given {self._slot.name} twice. Leave out the @.")
            if self._by_position:
                arguments.append(strength)
            else:
                keywords[self._slot.name] = strength
        where = f"the filter {self.name!r}, given {_describe(out)} of frame {context.frame},"
        call = partial(self.function, *arguments, **keywords)
        try:
            result = _ONE_THREAD.submit(call).result() if self.single_thread else call()
        except Exception as error:
            raise InputError(f"{where} raised {type(error).__name__}: {error}") from error
        if _describe(result) != _describe(out):
            raise InputError(
                f"{where} returned {_describe(result)}. It must return the same shape and type."
            )
        out[...] = result

    def _part(self, context: Context, key: str, strength: int) -> object:
        part = context.state(self.name, strength) if key == "state" else getattr(context, key)
        if isinstance(part, np.ndarray):  # Other boxes and settings share the frame.
            part = part.view()
            part.flags.writeable = False
        return part


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"a {value.dtype} array of shape {value.shape}"
    return f"a {type(value).__name__}"
