"""Follows each video container to its end. FFmpeg skips what is not a part of it in silence."""

from collections.abc import Callable
from functools import partial

from veilmeter.media.structure.contents import Contents, Data, big, little
from veilmeter.media.structure.pictures import walk_gif, walk_png, walk_riff

#: The length of the record at a position; 0 if none starts there.
RecordLength = Callable[[Data, int], int]

_EBML_HEADER, _SEGMENT, _VOID = 0x1A45DFA3, 0x18538067, 0xEC
#: The children of a segment, and those of a cluster, which show if it does not give its length.
_MATROSKA_ELEMENTS = {
    *(0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1F43B675, 0x1C53BB6B, 0x1941A469, 0x1043A770),
    *(0x1254C367, _VOID, 0xBF, 0xE7, 0xA7, 0xAB, 0xA3, 0xA0),
}
#: The first bytes of the ids of ASF's header, data and two kinds of index.
_ASF_OBJECTS = (b"\x30\x26\xb2\x75", b"\x36\x26\xb2\x75", b"\x90\x08\x00\x33", b"\xd3\x29\xe2\xd6")
_NUT_INDEX = b"NX\xdd\x67\x2f\x23\xe6\x4e"
#: A transport packet's length and the place of its sync byte: plain, Blu-ray, error-corrected.
_TRANSPORT_LAYOUTS, _SYNC = ((188, 0), (192, 4), (204, 0)), b"\x47"


def walk_container(name: str, data: Data, packets_end: int, found: Contents) -> None:
    """Report what a file of FFmpeg's format `name` holds outside its own structure.

    A format with no structure of its own ends where its last packet does, at `packets_end`.
    """
    if name in _WALKS:
        _WALKS[name](data, found)
    elif name in _RECORD_LENGTHS:
        found.add_trailer(data, _records_end(data, _RECORD_LENGTHS[name]))
    elif name != "nut" or not _ends_in_nut_index(data):
        found.add_trailer(data, packets_end)


def _records_end(data: Data, length_at: RecordLength) -> int:
    end = 0
    while 0 < (length := length_at(data, end)) <= len(data) - end:
        end += length
    return end


def _walk_matroska(data: Data, found: Contents) -> None:
    start, end, has_begun = 0, len(data), False
    while start < end:
        name_bytes = 9 - data[start].bit_length()
        size_bytes = 9 - big(data, start + name_bytes, 1).bit_length()
        name, body = big(data, start, name_bytes), start + name_bytes + size_bytes
        unknown = (1 << 7 * size_bytes) - 1  # Live recorders do not know lengths in advance.
        size = big(data, start + name_bytes, size_bytes) & unknown
        if name not in (_MATROSKA_ELEMENTS if has_begun else (_EBML_HEADER, _SEGMENT, _VOID)):
            break
        if name == _SEGMENT:
            start, end, has_begun = body, min(body + size, end) if size != unknown else end, True
        elif size == unknown:
            start = body
        elif body + size > end:
            break
        else:
            start = body + size
            if name == _VOID:
                found.add_block(data, range(body, start), "in space that is marked as empty")
    found.add_trailer(data, start)


def _walk_avi(data: Data, found: Contents) -> None:
    end = 0
    while data[end : end + 4] == b"RIFF" and (not end or data[end + 8 : end + 12] == b"AVIX"):
        end = walk_riff(data, end, (b"LIST", b"idx1"), found)
    found.add_trailer(data, end)


def _walk_transport_stream(data: Data, found: Contents) -> None:
    def packet(length: int, sync: int, data: Data, at: int) -> int:
        return length * (data[at + sync : at + sync + 1] == _SYNC)

    ends = (_records_end(data, partial(packet, *layout)) for layout in _TRANSPORT_LAYOUTS)
    found.add_trailer(data, max(ends))


def _flv_tag(data: Data, at: int) -> int:
    if not at:
        return big(data, 5, 4) + 4
    length = 11 + big(data, at + 1, 3)
    return length + 4 if big(data, at + length, 4) == length else 0  # Each tag ends in its length.


def _program_stream_packet(data: Data, at: int) -> int:
    code = big(data, at + 3, 1)
    if data[at : at + 3] != b"\0\0\1" or code < 0xB9:
        return int(data[at : at + 1] == b"\0")  # Video CDs pad their packs.
    if code == 0xBA:  # The head of a pack, in MPEG-2 or in MPEG-1.
        return 14 + big(data, at + 13, 1) % 8 if big(data, at + 4, 1) & 0x40 else 12
    return 4 if code == 0xB9 else 6 + big(data, at + 4, 2)


def _ogg_page(data: Data, at: int) -> int:
    lengths = data[at + 27 : at + 27 + big(data, at + 26, 1)]
    return 27 + len(lengths) + sum(lengths) if data[at : at + 4] == b"OggS" else 0


def _asf_object(data: Data, at: int) -> int:
    return little(data, at + 16, 8) if data[at : at + 4] in _ASF_OBJECTS else 0


def _mxf_triplet(data: Data, at: int) -> int:
    if data[at : at + 4] != b"\x06\x0e\x2b\x34":
        return 0
    first = big(data, at + 16, 1)
    more = max(first - 0x80, 0)
    return 17 + more + (big(data, at + 17, more) if more else first)


def _ivf_frame(data: Data, at: int) -> int:
    return 12 + little(data, at, 4) if at else little(data, 6, 2)


def _dhav_frame(data: Data, at: int) -> int:
    if data[at : at + 5] == b"DAHUA":
        return max(data.find(b"DHAV", at) - at, 0)
    return little(data, at + 12, 4) if data[at : at + 4] == b"DHAV" else 0


def _ends_in_nut_index(data: Data) -> bool:
    start = len(data) - big(data, len(data) - 12, 8)
    return start >= 0 and data[start : start + len(_NUT_INDEX)] == _NUT_INDEX


_WALKS: dict[str, Callable[[Data, Contents], None]] = {
    "matroska": _walk_matroska,
    "avi": _walk_avi,
    "mpegts": _walk_transport_stream,
    "gif": walk_gif,
    "apng": walk_png,
}
_RECORD_LENGTHS: dict[str, RecordLength] = {
    "flv": _flv_tag,
    "mpeg": _program_stream_packet,
    "ogg": _ogg_page,
    "asf": _asf_object,
    "mxf": _mxf_triplet,
    "ivf": _ivf_frame,
    "dhav": _dhav_frame,
}
