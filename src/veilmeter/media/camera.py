"""One picture track of a video, with its frames as players show them."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain
from pathlib import Path
from uuid import uuid4

import av
from av.video.reformatter import VideoReformatter

from veilmeter.core.errors import InputError
from veilmeter.core.images import Size
from veilmeter.media.container import open_container, picture_stream
from veilmeter.media.decoder import Decoder, borrowed
from veilmeter.media.encoding import hdr_metadata
from veilmeter.media.index import survey
from veilmeter.media.limits import check_pixels
from veilmeter.media.orientation import Orientation
from veilmeter.media.planes import Layout, settle_matrix
from veilmeter.media.projection import Projection
from veilmeter.media.reframing import cropped, fitted

_PROGRESSIVE = 1


class Camera:
    """Every frame has the first one's size, less what a crop tag hides."""

    def __init__(self, path: Path, track: int) -> None:
        #: FFmpeg's number for the stream.
        self.track = track
        # Workers on a cluster have another working folder.
        self._path, self._file, self._identity = path, path.absolute(), uuid4()
        found = survey(path, track)
        self.index, self.timing = found.index, found.timing
        self.notes, self.lost_tail = found.notes, found.lost_tail
        with closing(Decoder(self._file, self.index)) as decoder:
            first = settle_matrix(decoder.frame(0), path)
        check_pixels(first.width, first.height, path)
        self._decoded_size = first.width, first.height
        matrix = first.side_data.get("DISPLAYMATRIX")
        self.orientation = (
            Orientation.from_display_matrix(bytes(matrix)) if matrix else Orientation()
        )
        with open_container(path) as container:
            stream = picture_stream(container, path, track)
            codec = stream.codec_context
            self._crop = _crop_tag(stream, self._decoded_size)
            self.projection = Projection.of(stream)
            self.interlaced = first.interlaced_frame or codec.field_order > _PROGRESSIVE
            #: The codec's name, if it lost nothing.
            self.lossless = _lossless_codec(codec.codec, first)
            ratio = stream.sample_aspect_ratio
        shape = Fraction(ratio.numerator, ratio.denominator) if ratio else None
        #: The upright width of a pixel over its height, if the track states it.
        self.pixel_shape = 1 / shape if shape and self.orientation.transpose else shape
        self.hdr = hdr_metadata(first)
        shown = cropped(first, self._crop) if self._crop else first
        self.layout, self.format_name = Layout.of(shown), shown.format.name
        self.stored_size: Size = shown.width, shown.height
        self.size = self.orientation.size(*self.stored_size)
        #: Whether a frame of another size has been decoded. Nothing tells before that.
        self.changes_size = False

    def __len__(self) -> int:
        return len(self.index.packets)

    def decode(
        self, frames: Iterable[int], *, may_shrink: bool = True
    ) -> Iterator[tuple[av.VideoFrame, VideoReformatter]]:
        """These frames, counted within the track. They are not upright, and not to be edited."""
        wanted = iter(frames)
        if (first := next(wanted, None)) is None:
            return
        width, height = self._decoded_size
        with borrowed(self._identity, self._file, self.index, first) as decoder:
            for number in chain([first], wanted):
                frame = settle_matrix(decoder.frame(number), self._path)
                if not may_shrink and (frame.width > width or frame.height > height):
                    raise InputError(
                        f"the picture grows by frame {number}, so its detail cannot all be "
                        "checked. Split the video there, or convert it to one size.",
                        self._path,
                    )
                if (frame.width, frame.height) != (width, height):
                    frame, self.changes_size = fitted(frame, (width, height)), True
                yield cropped(frame, self._crop) if self._crop else frame, decoder.reformatter


def _crop_tag(stream: av.VideoStream, size: Size) -> tuple[int, int, int, int] | None:
    """The corners of what players show, by MP4's `clap` or Matroska's `PixelCrop`."""
    margins = stream.codec_context.coded_side_data.get("frame_cropping", bytes(16))
    top, bottom, left, right = struct.unpack_from("<4I", margins)
    leaves_something = left + right < size[0] and top + bottom < size[1]
    if any(margins) and leaves_something:
        return left, top, size[0] - right, size[1] - bottom
    return None


def _lossless_codec(codec: av.Codec, first: av.VideoFrame) -> str | None:
    x264_settings = first.side_data.get("SEI_UNREGISTERED")
    marked = x264_settings is not None and b" qp=0" in bytes(x264_settings)
    return codec.canonical_name if marked or (codec.lossless and not codec.lossy) else None
