"""Keeps a colour profile's meaning without its texts, serial numbers and private tags."""

import struct

_COLOUR_TAGS = (
    *(b"rXYZ", b"gXYZ", b"bXYZ", b"wtpt", b"chad", b"cicp"),
    *(b"rTRC", b"gTRC", b"bTRC", b"kTRC"),
)
_HEADER, _ENTRY = 128, struct.Struct(">4sII")
_MAX_TAGS = 200


def bare_profile(profile: bytes | None) -> bytes | None:
    """A new ICC profile with only the primaries and curves; None unless it is of that kind."""
    if not profile or profile[16:20] not in (b"RGB ", b"GRAY"):
        return None
    table = profile[_HEADER + 4 :][: _ENTRY.size * min(int.from_bytes(profile[128:132]), _MAX_TAGS)]
    tags = {
        name: profile[start : start + length]
        for name, start, length in _ENTRY.iter_unpack(table[: len(table) // 12 * 12])
        if name in _COLOUR_TAGS
    }
    if not (b"kTRC" in tags or tags.keys() >= {b"rXYZ", b"gXYZ", b"bXYZ", b"rTRC"}):
        return None
    tags |= dict.fromkeys((b"desc", b"cprt"), _text("Colours of the original", profile[8]))
    start = _HEADER + 4 + _ENTRY.size * len(tags)
    entries = body = b""
    for name, content in tags.items():
        entries += _ENTRY.pack(name, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    # Of the header: version, class and colour spaces; signature; intent and illuminant.
    header = bytearray((start + len(body)).to_bytes(4).ljust(_HEADER, b"\0"))
    for part in (slice(8, 24), slice(36, 40), slice(64, 80)):
        header[part] = profile[part]
    return bytes(header) + len(tags).to_bytes(4) + entries + body


def _text(text: str, version: int) -> bytes:
    if version >= 4:
        words = text.encode("utf-16-be")
        return struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(words), 28) + words
    return struct.pack(">4s4xI", b"desc", len(text) + 1) + text.encode() + bytes(79)
