"""What a codec's packets hold besides pictures. Cameras write positions and names there."""

import re
from collections.abc import Iterator

from veilmeter.media.structure.contents import Contents, big, free_text
from veilmeter.media.structure.pictures import walk_jpeg, walk_png

#: Encoders pad a picture to whole blocks of at most this size, across and down, and crop it again.
#: `tag` is for a crop that the container asks for.
LARGEST_BLOCKS = {"h264": (16, 16), "interlaced h264": (16, 32), "hevc": (32, 32), "tag": (16, 16)}
_USER_DATA = "user_data", "data among its pictures' bytes, where cameras write positions and names"
_CAPTIONS = "subtitles", "closed captions, which can hold speech or positions"
_OTHER_LAYER = "second_video", "a second view or layer among its pictures' bytes"
_START_CODE = b"\0\0\1"

#: SEI messages on timing, recovery, film grain, packing, turning, checksums, HDR and projection.
_PLAYBACK_MESSAGES = {0, 1, 2, 6, 19, 45, 47, 128, 129, 130, 132, 136, 137, *range(141, 156)}
_FILLER_MESSAGE, _REGISTERED_MESSAGE, _UNREGISTERED_MESSAGE = 3, 4, 5
#: ITU-T T.35 prefixes of HDR10+, Dolby Vision's tone curves and the active format; of captions.
_PLAYBACK_PREFIXES = (b"\xb5\0\x3c\0\x01", b"\xb5\0\x3b\0\0\x08\0", b"\xb5\0\x31DTG1")
_ATSC, _CAPTION_PREFIX = b"\xb5\0\x31", b"\xb5\0\x31GA94"
_UUID_BYTES = 16
_ENCODER_SETTINGS = re.compile(
    rb"(x264 - core \d+( r\w+ \w+)? - H\.264/MPEG-4 AVC codec - Copy(left|right) [\d-]+"
    rb" - http://www\.videolan\.org/x264\.html"
    rb"|x265 \(build \d+\) - \S+:(\[[ -Z^-~]*\])+ [\dbit+]+ - H\.265/HEVC codec"
    rb" - Copyright [\d-]+ \(c\) Multicoreware, Inc - http://x265\.org)"
    rb" - options:( +[a-z\d_:/-]++(=[!-~]*+)?)* *\0?"
)


class Bitstream:
    """Checks one track's packets. As it is, it stands for a codec with no room for user data."""

    #: What fixes the size and the crop of the pictures in the packet that was checked last.
    picture_format = b""

    def __init__(self, settings: bytes, found: Contents) -> None:
        self._found = found

    def check(self, packet: bytes) -> None:
        pass

    def _check_registered(self, message: bytes) -> None:
        if not message.startswith(_PLAYBACK_PREFIXES):
            self._found.add(*_CAPTIONS if message.startswith(_CAPTION_PREFIX) else _USER_DATA)

    def _check_padding(self, padding: bytes) -> None:
        if padding.strip(b"\0\xff\x80"):
            self._found.add(*_USER_DATA)


class NalStream(Bitstream):
    """H.264 and HEVC. Their units follow start codes, or lengths if the settings are a record."""

    #: Whether the last unit of the packet that was checked last is part of a picture.
    ends_in_slice = False

    def __init__(self, settings: bytes, found: Contents) -> None:
        super().__init__(settings, found)
        self._length_bytes = 0
        if settings.startswith(b"\1"):
            self._read_record(settings)
        else:
            self.check(settings)

    def check(self, packet: bytes) -> None:
        if self._length_bytes:
            units = list(_prefixed(packet, self._length_bytes))
        else:
            before, *units = packet.split(_START_CODE)
            self._check_padding(before)
        for unit in filter(None, (unit.rstrip(b"\0") for unit in units)):
            self._check_unit(unit)

    def _read_record(self, record: bytes) -> None:
        raise NotImplementedError

    def _check_unit(self, unit: bytes) -> None:
        raise NotImplementedError

    def _check_messages(self, escaped: bytes) -> None:
        """A unit of supplemental enhancement information (SEI) holds any number of messages."""
        unit, start = escaped.replace(b"\0\0\3", b"\0\0"), 0
        while start < len(unit) - 1:
            kind, start = _summed(unit, start)
            size, start = _summed(unit, start)
            message, start = unit[start : start + size], start + size
            if kind == _REGISTERED_MESSAGE:
                self._check_registered(message)
            elif kind == _FILLER_MESSAGE:
                self._check_padding(message)
            elif kind == _UNREGISTERED_MESSAGE:
                if not _ENCODER_SETTINGS.fullmatch(message, _UUID_BYTES):
                    self._found.add(*_USER_DATA)
            elif kind not in _PLAYBACK_MESSAGES:
                self._found.add(*_USER_DATA)


class _H264(NalStream):
    _SLICES, _SEI, _SPS, _FILLER, _LAYERS = range(1, 6), 6, 7, 12, (15, 19, 20, 21)
    #: Picture settings and a slice's prefix; marks that end or part pictures.
    _SETTINGS, _MARKS = (8, 13, 14), (9, 10, 11)

    def _read_record(self, record: bytes) -> None:
        self._length_bytes = big(record, 4, 1) % 4 + 1

    def _check_unit(self, unit: bytes) -> None:
        kind = unit[0] & 0x1F
        self.ends_in_slice = kind in self._SLICES
        if kind == self._SEI:
            self._check_messages(unit[1:])
        elif kind == self._SPS:
            self.picture_format = unit
        elif kind == self._FILLER or kind in self._MARKS:
            self._check_padding(unit[2:])
        elif kind in self._LAYERS:
            self._found.add(*_OTHER_LAYER)
        elif not self.ends_in_slice and kind not in self._SETTINGS:
            self._found.add(*_USER_DATA)


class _Hevc(NalStream):
    _SLICES, _SEI, _SPS, _FILLER = (*range(10), *range(16, 22)), (39, 40), 33, 38
    #: Video and picture settings and Dolby Vision's tone curves; marks that end or part pictures.
    _SETTINGS, _MARKS = (32, 34, 62), (35, 36, 37)

    def _read_record(self, record: bytes) -> None:
        """The record ends in arrays of units, which can be SEI too."""
        self._length_bytes, start = big(record, 21, 1) % 4 + 1, 23
        for _ in range(big(record, 22, 1)):
            count, start = big(record, start + 1, 2), start + 3
            for _, unit in zip(range(count), _prefixed(record[start:], 2), strict=False):
                self._check_unit(unit)
                start += 2 + len(unit)

    def _check_unit(self, unit: bytes) -> None:
        kind, layer = big(unit, 0, 1) >> 1, big(unit.ljust(2, b"\0")[:2], 0, 2) >> 3 & 0x3F
        self.ends_in_slice = kind in self._SLICES
        if layer:
            self._found.add(*_OTHER_LAYER)
        elif kind in self._SEI:
            self._check_messages(unit[2:])
        elif kind == self._SPS:
            self.picture_format = unit
        elif kind == self._FILLER or kind in self._MARKS:
            self._check_padding(unit[3:])
        elif not self.ends_in_slice and kind not in self._SETTINGS:
            self._found.add(*_USER_DATA)


class _Av1(Bitstream):
    _PICTURE_UNITS, _METADATA, _PADDING = (1, 2, 3, 4, 6, 7), 5, 15
    #: Metadata on light levels, the mastering display, layers and the timecode; ITU-T T.35.
    _PLAYBACK_METADATA, _REGISTERED = (1, 2, 3, 5), 4

    def __init__(self, settings: bytes, found: Contents) -> None:
        super().__init__(settings, found)
        is_record = settings.startswith(b"\x81")
        self.check(settings[4:] if is_record else settings)

    def check(self, packet: bytes) -> None:
        for kind, body in _open_bitstream_units(packet):
            if kind == self._PADDING:
                self._check_padding(body)
            elif kind == self._METADATA and big(body, 0, 1) == self._REGISTERED:
                self._check_registered(body[1:])
            elif kind == self._METADATA and big(body, 0, 1) in self._PLAYBACK_METADATA:
                continue
            elif kind not in self._PICTURE_UNITS:
                self._found.add(*_USER_DATA)


class _Mpeg(Bitstream):
    """MPEG-1, MPEG-2 and MPEG-4 part 2."""

    def __init__(self, settings: bytes, found: Contents) -> None:
        super().__init__(settings, found)
        self.check(settings)

    def check(self, packet: bytes) -> None:
        for unit in packet.split(_START_CODE)[1:]:
            if unit.startswith(b"\xb2") and free_text(unit[1:]):  # User data.
                self._check_registered(_ATSC + unit[1:])
            elif unit.startswith(b"\xb7"):  # The end of the sequence.
                self._check_padding(unit[1:])


class _Pictures(Bitstream):
    """Motion JPEG and PNG, in which each packet is an image file."""

    def check(self, packet: bytes) -> None:
        frame = Contents()
        (walk_png if packet.startswith(b"\x89PNG") else walk_jpeg)(packet, frame)
        for leak in frame.leaks:
            self._found.add(*leak)
        if frame.texts:
            self._found.add(*_USER_DATA)


_BITSTREAMS: dict[str, type[Bitstream]] = {
    "h264": _H264,
    "hevc": _Hevc,
    "av1": _Av1,
    **dict.fromkeys(["mpeg1video", "mpeg2video", "mpeg4"], _Mpeg),
    **dict.fromkeys(["mjpeg", "png"], _Pictures),
}


def bitstream_of(codec: str, settings: bytes, found: Contents) -> Bitstream:
    """The checker for one of FFmpeg's codecs, which has checked the decoder's `settings`."""
    return _BITSTREAMS.get(codec, Bitstream)(settings, found)


def _prefixed(packet: bytes, length_bytes: int) -> Iterator[bytes]:
    """Units that each follow their length."""
    end = 0
    while (start := end + length_bytes) < len(packet):
        end = start + big(packet, end, length_bytes)
        yield packet[start:end]


def _summed(unit: bytes, start: int) -> tuple[int, int]:
    """A number that is stored as a run of 255s and a remainder, and where it ends."""
    end = start
    while big(unit, end, 1) == 0xFF:
        end += 1
    return sum(unit[start : end + 1]), end + 1


def _open_bitstream_units(packet: bytes) -> Iterator[tuple[int, bytes]]:
    """The type and body of each of AV1's units."""
    start = 0
    while start < len(packet):
        header = packet[start]
        start += 2 if header & 4 else 1
        size = len(packet)
        if header & 2:  # Its size follows, seven bits to a byte.
            size = 0
            for place, byte in enumerate(packet[start : start + 8]):
                size, start = size | (byte & 0x7F) << 7 * place, start + 1
                if byte < 0x80:
                    break
        yield header >> 3, packet[start : start + size]
        start += size
