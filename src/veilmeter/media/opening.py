"""Opens footage of any kind."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from stat import S_ISREG
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.media.arrays import ArraySource
from veilmeter.media.folders import is_still, open_folder
from veilmeter.media.source import Source
from veilmeter.media.still import RAW_SUFFIXES, camera_raw
from veilmeter.media.stills import StillSource
from veilmeter.media.window import Window, check_window

SourceLike: TypeAlias = str | PathLike[str] | Source | NDArray[Any] | Sequence[NDArray[Any]]


def open_source(given: SourceLike, *, window: Window | None = None) -> Source:
    """Open a video, an image, a folder of images, a MOT sequence folder, or arrays.

    Arrays are one image, a stack or a list: RGB or grey uint8, or grey uint16. `window` gives the
    values of 16-bit grey footage that become 0 and 255; by default they span the whole sequence.

    Raises:
        InputError: the footage is missing, empty, truncated or past the limits.

    Examples:
        >>> source = veilmeter.media.open_source(frames)
        >>> len(source), np.array_equal(next(source.read([2])), frames[2])
        (3, True)
    """
    if window is not None:
        check_window(window)
    if isinstance(given, Source):
        return given.with_window(window)
    if isinstance(given, np.ndarray | list | tuple):
        return ArraySource(given, window)
    if not isinstance(given, str | PathLike):
        raise InputError(f"a {type(given).__name__} is not footage. Give a path or NumPy arrays.")
    try:
        return _open_path(Path(given), window)
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.", error.filename or given) from error


def _open_path(path: Path, window: Window | None) -> Source:
    if path.is_dir():
        return open_folder(path, window)
    status = path.stat()
    if not S_ISREG(status.st_mode):  # Opening one can wait for ever, and footage is read twice.
        raise InputError("is a pipe, socket or device. Save its footage to a file first.", path)
    if path.suffix.lower() in RAW_SUFFIXES:
        raise camera_raw(path)
    if not status.st_size:
        raise InputError("is empty. Copy or record it again.", path)
    if is_still(path):
        return StillSource(path, [path], window)
    from veilmeter.media.video import VideoSource  # Stills need not wait for FFmpeg to load.

    return VideoSource(path, window)
