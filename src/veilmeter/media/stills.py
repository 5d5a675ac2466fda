"""Image files as footage."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, to_rgb
from veilmeter.media.limits import check_frames
from veilmeter.media.orientation import Orientation
from veilmeter.media.source import Source
from veilmeter.media.still import read_pages, read_pixels
from veilmeter.media.window import FULL_WINDOW, Window, find_window, windowed


class StillSource(Source):
    """A frame for each page of each file, in the order given."""

    def __init__(self, path: Path, files: Sequence[Path], window: Window | None = None) -> None:
        check_frames(len(files), path)
        self.path, self.files = path, tuple(files)
        self.name = path.resolve().name if path.is_dir() else path.stem
        self.pages = [page for file in files for page in read_pages(file)]
        check_frames(len(self.pages), path)
        self.sizes = np.array([page.size for page in self.pages], np.int64)
        self.image_names = tuple(page.path.name for page in self.pages)
        self.pixel_shape = median_low(page.pixel_shape for page in self.pages)
        self.spherical = any(page.spherical for page in self.pages)
        self._colour = any(page.colour for page in self.pages)
        # Workers on a cluster have another working folder.
        self._home = Path.cwd()
        if deep := [frame for frame, page in enumerate(self.pages) if page.deep]:
            self.window = window or find_window(self.read_stored(deep))

    @property
    def orientations(self) -> Sequence[Orientation]:
        return [page.orientation for page in self.pages]

    def read(self, frames: Iterable[int]) -> Iterator[Image]:
        for pixels in self.read_stored(frames):
            image = self._to_image(pixels)
            yield to_rgb(image) if self._colour else image

    def read_stored(self, frames: Iterable[int]) -> Iterator[NDArray[Any]]:
        pages = (self.pages[self.check_frame(frame)] for frame in frames)
        for file, group in groupby(pages, lambda page: page.path):
            wanted = list(group)
            decoded = read_pixels(self._home / file, [page.number for page in wanted])
            for page, pixels in zip(wanted, decoded, strict=True):
                if pixels.shape[1::-1] != page.size:
                    raise InputError("changed while it was being read. Run again.", file)
                yield pixels

    def file_of(self, frame: int) -> Path:
        return self._home / self.pages[frame].path

    def _to_image(self, pixels: NDArray[Any]) -> Image:
        """Stored pixels as 8-bit ones. Alpha is dropped: what lies under it can still be read."""
        if pixels.dtype == np.uint16:
            pixels = windowed(pixels, (pixels.ndim == 2 and self.window) or FULL_WINDOW)
        if pixels.ndim == 3:
            pixels = pixels[..., 0] if pixels.shape[2] < 3 else pixels[..., :3]
        return np.ascontiguousarray(pixels)
