"""How a 360 video lies on its sphere, as bare numbers."""

import struct
from io import BytesIO
from typing import NamedTuple, Self

import av
from av.container import OutputContainer

#: FFmpeg's kinds of projection.
_EQUIRECTANGULAR, _CUBEMAP, _EQUIRECTANGULAR_PART, _HALF_EQUIRECTANGULAR = range(4)
#: Matroska's numbers for FFmpeg's stereo layouts: side by side, and one above the other.
_STEREO_MODES = {1: 1, 2: 3}
#: Matroska's names for the codecs whose usual encoder is ours.
_CODEC_IDS = {
    "libx264": b"V_MPEG4/ISO/AVC",
    "libx265": b"V_MPEGH/ISO/HEVC",
    "libvpx-vp9": b"V_VP9",
    "ffv1": b"V_FFV1",
}


class Projection(NamedTuple):
    """The fields of FFmpeg's `AVSphericalMapping`, and then the stereo layout."""

    kind: int
    #: In 65,536ths of a degree.
    yaw: int
    pitch: int
    roll: int
    #: How much of the sphere is missing on each side, in 2**32nds.
    left: int
    top: int
    right: int
    bottom: int
    #: Pixels around each face of a cube.
    padding: int
    stereo: int

    @classmethod
    def of(cls, stream: av.VideoStream) -> Self | None:
        tags = stream.codec_context.coded_side_data
        if "spherical" not in tags:
            return None
        (stereo,) = struct.unpack_from("i", tags.get("stereo_3d", bytes(4)))
        found = cls._make((*struct.unpack_from("4i5I", tags["spherical"]), stereo))
        if found.kind == _HALF_EQUIRECTANGULAR:
            return found._replace(kind=_EQUIRECTANGULAR_PART, left=2**30, right=2**30)
        return found

    @property
    def is_equirectangular(self) -> bool:
        return self.kind in (_EQUIRECTANGULAR, _EQUIRECTANGULAR_PART)

    @property
    def fits_mov(self) -> bool:
        """MOV has only Apple's tag, which knows a whole and level sphere."""
        return self.kind == _EQUIRECTANGULAR and not (self.yaw or self.pitch or self.roll)

    def add_stream(self, output: OutputContainer, encoder: str) -> av.VideoStream | None:
        """A stream for `encoder` with this projection, or None if there can be none.

        PyAV cannot set a projection, but copies one from a template: here an empty Matroska file.
        """
        if encoder not in _CODEC_IDS or not (self.is_equirectangular or self.kind == _CUBEMAP):
            return None
        with av.open(BytesIO(self._matroska(_CODEC_IDS[encoder])), "r", "matroska") as template:
            stream = output.add_stream_from_template(template.streams.video[0], opaque=False)
        if output.format.flags & av.format.Flags.global_header.value:
            stream.codec_context.flags |= av.codec.context.Flags.global_header
        return stream

    def _matroska(self, codec_id: bytes) -> bytes:
        if self.is_equirectangular:
            kind, private = 1, struct.pack(">5I", 0, self.top, self.bottom, self.left, self.right)
        else:
            kind, private = 2, struct.pack(">3I", 0, 0, self.padding)
        pose = (struct.pack(">d", angle / 2**16) for angle in (self.yaw, self.pitch, self.roll))
        projection = map(_element, range(0x7671, 0x7676), [bytes([kind]), private, *pose])
        video = [_element(0xB0, b"\2"), _element(0xBA, b"\2"), _element(0x7670, *projection)]
        if self.stereo in _STEREO_MODES:
            video.append(_element(0x53B8, bytes([_STEREO_MODES[self.stereo]])))
        number, is_video = _element(0xD7, b"\1"), _element(0x83, b"\1")
        track = _element(0xAE, number, is_video, _element(0x86, codec_id), _element(0xE0, *video))
        header = _element(0x1A45DFA3, _element(0x4282, b"matroska"))
        tracks, cluster = _element(0x1654AE6B, track), _element(0x1F43B675, _element(0xE7, b"\0"))
        return header + _element(0x18538067, tracks, cluster)


def _element(name: int, *parts: bytes) -> bytes:
    """A Matroska element, with its length in two bytes."""
    body = b"".join(parts)
    return name.to_bytes((name.bit_length() + 7) // 8) + (0x4000 | len(body)).to_bytes(2) + body
