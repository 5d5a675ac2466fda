"""Reads a face set's pictures as 8-bit pixels, and keeps as many as fit."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.media.still import read_pages, read_pixels
from veilmeter.media.stills import StillSource
from veilmeter.media.window import Window, find_window

Value = TypeVar("Value")


def read_picture(source: Path | Image, window: Window | None) -> Image:
    """A file's first picture.

    Raises:
        InputError: it cannot be read.
    """
    if not isinstance(source, Path):
        return source
    return next(StillSource(source, [source], window).read([0]))


def shared_window(files: Iterable[Path]) -> Window | None:
    """One window for all the 16-bit grey files: a window each would hide who is warmer."""

    def deep_pictures() -> Iterator[NDArray[Any]]:
        for file in files:
            # An unreadable file is counted when its face is looked for.
            with suppress(InputError):
                if file.suffix.lower() not in (".jpg", ".jpeg") and read_pages(file)[0].deep:
                    yield from read_pixels(file, [0])

    files = list(files)
    return None if next(deep_pictures(), None) is None else find_window(deep_pictures())


class Kept(Generic[Value]):
    """Values that a worker's chunks share. Each is made once, and none is sent to a worker.

    Args:
        room: the bytes to keep, for values that are arrays. Later ones are made each time, which
            suits chunks that all read them in the same order.
    """

    def __init__(self, room: float = float("inf")) -> None:
        self._room = self._left = room
        self._values: dict[object, Value] = {}
        self._locks: dict[object, threading.Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Kept, (self._room,)

    def get(self, key: object, make: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, threading.Lock()):
            if key in self._values:
                return self._values[key]
            value = make()
            if (size := getattr(value, "nbytes", 0)) <= self._left:
                self._values[key] = value
                self._left -= size
            return value
