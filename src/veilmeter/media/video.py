"""A video file as footage."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike, NDArray

from veilmeter.errors import InputError
from veilmeter.images import Image
from veilmeter.media.container import main_stream, open_container
from veilmeter.media.decoder import Decoder, borrowed
from veilmeter.media.index import survey
from veilmeter.media.limits import check_pixels
from veilmeter.media.orientation import Orientation
from veilmeter.media.planes import Layout, convert_box, planes_of
from veilmeter.media.source import Source, boxes_by_frame
from veilmeter.media.window import Window, find_window, windowed


class VideoSource(Source):
    """Frames count in the order of display, whatever their timestamps."""

    def __init__(self, path: Path, window: Window | None = None) -> None:
        self.name, self.path, self.files = path.stem, path, (path,)
        # Workers on a cluster have another working folder.
        self.file = path.absolute()
        self._identity = uuid4()
        found = survey(path)
        self._index, self.timing = found.index, found.timing
        count = len(self._index.packets)
        with closing(Decoder(self.file, self._index)) as decoder:
            first = decoder.frame(0)
            if not found.known_whole and count > 1:
                decoder.frame(count - 1)
        check_pixels(first.width, first.height, path)
        self._stored_size = first.width, first.height
        matrix = first.side_data.get("DISPLAYMATRIX")
        self.orientation = (
            Orientation.from_display_matrix(bytes(matrix)) if matrix else Orientation()
        )
        self.sizes = np.tile(np.array(self.orientation.size(*self._stored_size)), (count, 1))
        with open_container(path) as container:
            stream = main_stream(container, path)
            shape = float(stream.sample_aspect_ratio or 1)
            self.pixel_shape = 1 / shape if self.orientation.transpose else shape
            self.interlaced = first.interlaced_frame or stream.codec_context.field_order > 1
            sphere = stream.codec_context.coded_side_data.get("spherical")
            self.spherical = sphere is not None and sphere[0] in (0, 2)
        self.keyframes = self._index.keyframes
        stamps, time_base = self.timing.stamps, self.timing.time_base
        self.times = (stamps - stamps[0]) * time_base.numerator / time_base.denominator
        self.fps = (count - 1) / float(self.times[-1]) if count > 1 else None
        for note in found.notes:
            self.note(note)
        layout = Layout.of(first)
        # At an odd size the converter stretches the colour planes over the whole frame.
        self._converts_boxes = (
            layout.is_yuv
            and layout.is_that_of(first)
            and not np.remainder(self._stored_size, layout.chroma_step).any()
            and first.height % 2 == 0
        )
        self._format = _plain_format(first.format)
        if self._format not in ("rgb24", "gray"):
            self.window = window or find_window(self._read_plain(range(count)))

    @property
    def orientations(self) -> Sequence[Orientation]:
        return [self.orientation] * len(self)

    def read(self, frames: Iterable[int]) -> Iterator[Image]:
        for pixels in self._read_plain(frames):
            yield windowed(pixels, self.window) if self.window else pixels

    def regions(self, frames: ArrayLike, corners: ArrayLike) -> Iterator[Image]:
        if not self._converts_boxes:
            yield from super().regions(frames, corners)
            return
        numbers, groups = boxes_by_frame(frames, corners)
        size = self.orientation.size(*self._stored_size)
        for (frame, reformatter), boxes in zip(self._decode(numbers), groups, strict=True):
            layout, planes = Layout.of(frame), planes_of(frame)
            for box in boxes:
                stored = self.orientation.stored_corners(box, size)
                pixels = convert_box(layout, planes, stored, "rgb24", reformatter)
                yield self.orientation.upright(pixels)

    def read_decoded(self, frames: Iterable[int]) -> Iterator[av.VideoFrame]:
        """Frames as the decoder gives them: neither upright nor converted, and not to be edited."""
        return (frame for frame, _ in self._decode(frames))

    def _read_plain(self, frames: Iterable[int]) -> Iterator[NDArray[Any]]:
        for frame, reformatter in self._decode(frames):
            converted = reformatter.reformat(frame, format=self._format, threads=1)
            pixels = converted.to_ndarray()
            yield self.orientation.upright(pixels.copy() if converted is frame else pixels)

    def _decode(self, frames: Iterable[int]) -> Iterator[tuple[av.VideoFrame, VideoReformatter]]:
        wanted = iter(frames)
        if (first := next(wanted, None)) is None:
            return
        with borrowed(self._identity, self.file, self._index, first) as decoder:
            for number in chain([first], wanted):
                frame = decoder.frame(self.check_frame(number))
                if (frame.width, frame.height) != self._stored_size:
                    raise InputError(
                        f"the picture's size changes by frame {number}. Split the video there, "
                        "or convert it to one size.",
                        self.path,
                    )
                yield frame, decoder.reformatter


def _plain_format(stored: av.VideoFormat) -> str:
    """RGB, or grey at the footage's own depth."""
    if stored.name.startswith(("ya", "mono", "gray")):
        bits = min(stored.components[0].bits, 16)
        return f"gray{bits}le" if bits > 8 else "gray"
    return "rgb24"
