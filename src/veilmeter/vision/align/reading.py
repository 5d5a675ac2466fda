"""Reads the frames of any footage as `Picture`s."""

from collections.abc import Iterator, Sequence

import numpy as np

from veilmeter.execution import stop_if_cancelled
from veilmeter.media import Source
from veilmeter.vision.align.picture import ArrayPicture, Picture


def read_pictures(source: Source, frames: Sequence[int]) -> Iterator[Picture]:
    """Reads these frames, in any order and with repeats. Going back costs a seek."""
    numbers = np.asarray(frames, np.int64)
    for run in np.split(numbers, np.flatnonzero(np.diff(numbers) < 0) + 1):
        distinct, repeats = np.unique(run, return_counts=True)
        for picture, count in zip(_read(source, distinct.tolist()), repeats, strict=True):
            stop_if_cancelled()
            yield from [picture] * count


def _read(source: Source, frames: list[int]) -> Iterator[Picture]:
    if source.keyframes is None:
        return (ArrayPicture(pixels, source.window) for pixels in source.read_stored(frames))
    from veilmeter.vision.align.video_picture import video_pictures  # Stills need no FFmpeg.

    return video_pictures(source, frames)
