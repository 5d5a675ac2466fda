"""Loads each network once for the whole process, however many threads ask at once."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec

Arguments = ParamSpec("Arguments")


def shared(load: Callable[Arguments, Any]) -> Callable[Arguments, Any]:
    """Like `functools.cache`, which alone lets every thread that comes early load its own copy."""
    cached: Callable[..., Any] = cache(load)
    loading = threading.Lock()

    @wraps(load)
    def once(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Any:
        with loading:
            return cached(*arguments, **keywords)

    return once
