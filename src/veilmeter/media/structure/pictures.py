"""Walks the image formats that are a run of segments: JPEG, PNG, WebP, GIF and JPEG 2000."""

import re

from veilmeter.media.structure import iso
from veilmeter.media.structure.contents import Contents, Data, big, cut, little
from veilmeter.media.structure.tags import IPTC_LEAK, read_exif_block

_JPEG_MARKER = re.compile(rb"\xff[^\0\xff\xd0-\xd8\x01]")
_START_OF_IMAGE, _END_OF_IMAGE, _JPEG_COMMENT = b"\xff\xd8", b"\xff\xd9", b"\xff\xfe"
_FIRST_APPLICATION_MARKER = b"\xff\xe0"
_JPEG_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_JFIF_THUMBNAIL = "thumbnail", "a JFIF thumbnail"
_LEAKY_SEGMENTS = {
    b"FLIR\0": ("flir_data", "FLIR raw data, which holds the sensor's picture and often a photo"),
    b"MPF\0": ("second_image", "further pictures, listed in an MPF segment"),
    b"urn:iso:std:iso:ts:21496:": ("second_image", "a gain map"),
    b"JFXX\0": _JFIF_THUMBNAIL,
    b"Photoshop": IPTC_LEAK,
}
_HARMLESS_SEGMENTS = (b"ICC_PROFILE\0", b"Adobe\0", b"AVI1")
#: Pixels, animation, colour and scale; and text, which is read with the other tags.
_PNG_CHUNKS = (
    b"IHDR PLTE IDAT IEND tRNS acTL fcTL fdAT iCCP sRGB gAMA cHRM cICP mDCV cLLI sBIT bKGD sPLT "
    b"hIST pHYs oFFs vpAg caNv orNT sTER iDOT tIME tEXt zTXt iTXt"
).split()
_WEBP_CHUNKS = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP", b"EXIF")
_GIF_COMMENT, _GIF_TIMING = b"!\xfe", b"!\xf9"
_GIF_APPLICATIONS = (b"NETSCAPE2.0", b"ANIMEXTS1.0", b"ICCRGBG1012", b"ImageMagick")
_JP2_BOXES = (b"jP  ", b"ftyp", b"rreq", b"jp2h", b"jp2c")
_START_OF_CODESTREAM, _START_OF_TILE, _JP2_COMMENT = b"\xff\x4f", b"\xff\x90", b"\xff\x64"


def walk_jpeg(data: Data, found: Contents) -> None:
    """Report a JPEG's extras, segment by segment, so that a thumbnail's end is not its end."""
    if data[:2] != _START_OF_IMAGE:
        found.add_trailer(data, 0)
        return
    end = 2
    while (marker := _JPEG_MARKER.search(data, end)) and marker[0] != _END_OF_IMAGE:
        end = marker.end() + max(big(data, marker.end(), 2), 2)
        body = range(marker.end() + 2, end)
        if marker[0] == _JPEG_COMMENT:
            found.add_embedded(data, body, "in a comment")
            found.add_text("comment", cut(data, body))
        elif marker[0] >= _FIRST_APPLICATION_MARKER:
            _check_segment(cut(data, body), found)
    found.add_trailer(data, marker.end() if marker else len(data))


def _check_segment(body: bytes, found: Contents) -> None:
    if leaks := [leak for name, leak in _LEAKY_SEGMENTS.items() if body.startswith(name)]:
        found.add(*leaks[0])
    elif body.startswith(b"JFIF\0"):
        if any(body[12:14]):  # The thumbnail's size.
            found.add(*_JFIF_THUMBNAIL)
    elif body.startswith(b"Exif\0"):
        read_exif_block(body, found)
    elif body.startswith(_JPEG_XMP):
        found.add_xmp(body.removeprefix(_JPEG_XMP))
    elif not body.startswith(_HARMLESS_SEGMENTS):
        found.add_block(body, range(len(body)), "in a segment of its own")


def walk_png(data: Data, found: Contents) -> None:
    start, kind = 8, b""
    while kind != b"IEND" and start + 12 <= len(data):
        kind = data[start + 4 : start + 8]
        body = range(start + 8, start + 8 + big(data, start, 4))
        if kind == b"eXIf":
            read_exif_block(cut(data, body), found)
        elif kind not in _PNG_CHUNKS:
            found.add_block(data, body, "in a chunk of its own")
        start = body.stop + 4
    found.add_trailer(data, start)


def walk_webp(data: Data, found: Contents) -> None:
    found.add_trailer(data, walk_riff(data, 0, _WEBP_CHUNKS, found))


def walk_riff(data: Data, start: int, usual: tuple[bytes, ...], found: Contents) -> int:
    """Report the unusual chunks of the RIFF list at `start`, and give its end."""
    start, end = start + 12, min(start + 8 + little(data, start + 4, 4), len(data))
    while start + 8 <= end:
        body = range(start + 8, start + 8 + little(data, start + 4, 4))
        if data[start : start + 4] not in usual:
            found.add_block(data, body, "in a chunk of its own")
        start = body.stop + len(body) % 2
    return end + end % 2


def walk_gif(data: Data, found: Contents) -> None:
    def palette_bytes(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    end = 13 + palette_bytes(big(data, 10, 1))
    while (label := data[end : end + 2])[:1] in (b"!", b","):
        is_frame = label.startswith(b",")
        start = end = end + (11 + palette_bytes(big(data, end + 9, 1)) if is_frame else 2)
        while length := big(data, end, 1):
            end += 1 + length
        body, end = range(start + 1, end), end + 1
        if label == _GIF_COMMENT:
            found.add_text("comment", cut(data, body))
        elif not (is_frame or label == _GIF_TIMING or cut(data, body[:11]) in _GIF_APPLICATIONS):
            found.add_block(data, body, "in an extension of its own")
    found.add_trailer(data, end + label.startswith(b";"))


def walk_jpeg_2000(data: Data, found: Contents) -> None:
    codestreams = [range(len(data))]
    if data[:2] != _START_OF_CODESTREAM:
        codestreams = iso.walk_outer_boxes(data, found, _JP2_BOXES).get(b"jp2c", [])
    for codestream in codestreams:
        end = _codestream_end(data, codestream, found)
        found.add_block(data, range(end, codestream.stop), "after its end")


def _codestream_end(data: Data, within: range, found: Contents) -> int:
    start = within.start + 2
    while start < within.stop and (marker := data[start : start + 2]) != _END_OF_IMAGE:
        if marker == _START_OF_TILE:
            # The last tile need not give its length. No coded data looks like the end's marker.
            length = big(data, start + 6, 4) or data.find(_END_OF_IMAGE, start) - start
        else:
            length = 2 + big(data, start + 2, 2)
        if marker == _JP2_COMMENT:
            found.add_text("comment", data[start + 6 : start + length])
        if length <= 0 or not marker.startswith(b"\xff"):
            return start
        start += length
    return start + 2
