"""A user's own filter."""

import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.filters.base import Filter, Pixels, Target

_CONTEXT = ("frame", "track", "seed")
_ONE_THREAD = ThreadPoolExecutor(1, "veilmeter-filter")


class CustomFilter(Filter):
    """Wraps a function `(region, intensity) -> region`; a bare function gets these defaults.

    The function receives a copy of the region. Parameters named `frame`, `track` or `seed` get the
    frame's number, the box's track id and the run's seed. A function that takes only the region
    (and any of those three) has no intensity, and is scored once.

    Args:
        name: for tables and figures; by default the function's own.
        version: change it whenever the output changes, with new weights say. Without one, an
            interrupted run never reuses this filter's finished work.
        single_thread: make every call from one and the same thread.
    """

    cost = 20.0

    def __init__(
        self,
        function: Callable[..., Pixels],
        *,
        name: str | None = None,
        version: str | None = None,
        single_thread: bool = False,
    ) -> None:
        if not callable(function):
            raise InputError(f"a filter must be a function, not {type(function).__name__}.")
        self.function = function
        self.name = name or str(getattr(function, "__name__", type(function).__name__))
        self.version = version
        self.single_thread = single_thread
        parameters = inspect.signature(function).parameters
        self._context = [key for key in _CONTEXT if key in parameters]
        others = [
            parameter
            for parameter in list(parameters.values())[1:]
            if parameter.name not in _CONTEXT and parameter.kind != parameter.VAR_KEYWORD
        ]
        self._by_keyword = "intensity" in parameters and (
            parameters["intensity"].kind != inspect.Parameter.POSITIONAL_ONLY
        )
        self.has_intensity = self._by_keyword or any(p.kind != p.KEYWORD_ONLY for p in others)

    def render(self, target: Target, strength: int, out: Pixels) -> None:
        arguments: list[Any] = [target.region.copy()]
        keywords = {key: getattr(target, key) for key in self._context}
        if self._by_keyword:
            keywords["intensity"] = strength
        elif self.has_intensity:
            arguments.append(strength)
        where = f"the filter {self.name!r}, given {_describe(out)} of frame {target.frame},"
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


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"a {value.dtype} array of shape {value.shape}"
    return f"a {type(value).__name__}"
