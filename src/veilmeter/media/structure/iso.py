"""The boxes that MP4, MOV, HEIF, AVIF and JPEG 2000 files are made of."""

from collections.abc import Collection, Iterator

from veilmeter.media.structure.contents import Contents, Data, big, cut

_OUTER_BOXES = b"ftyp styp moov mdat meta moof mfra sidx ssix prft pdin".split()
#: The boxes that hold other boxes, and the children that only say how to play the file, or that
#: FFmpeg reads as tags and chapters.
_HEADER_BOXES = {
    b"moov": b"mvhd iods mvex meta".split(),
    b"trak": b"tkhd edts mdia tref tapt load trgr meta".split(),
    b"udta": b"meta chpl loci name titl auth dscp cprt perf gnre albm yrrc kind".split(),
}
_QUICKTIME_TAG = b"\xa9"
_UUID_BYTES = 16
#: A "full" box starts with its version and flags.
VERSION_BYTES = 4


def boxes(data: Data, within: range) -> Iterator[tuple[bytes, range]]:
    """Each box's type and body, as far as they make sense."""
    start = within.start
    while start + 8 <= within.stop:
        size, kind, header = big(data, start, 4), data[start + 4 : start + 8], 8
        if size == 1:
            size, header = big(data, start + 8, 8), 16
        elif size == 0 and kind in (b"mdat", b"jp2c"):
            size = within.stop - start
        if not header <= size <= within.stop - start:
            return
        yield kind, range(start + header, start + size)
        start += size


def bodies(data: Data, within: range, *path: bytes) -> Iterator[range]:
    """The body of each box that lies at this path of types."""
    for kind, body in boxes(data, within):
        if kind == path[0]:
            yield from bodies(data, body, *path[1:]) if path[1:] else [body]


def walk_outer_boxes(
    data: Data, found: Contents, usual: Collection[bytes] = _OUTER_BOXES
) -> dict[bytes, list[range]]:
    """Report unusual boxes and what follows the last, and give the bodies by type."""
    outer: dict[bytes, list[range]] = {}
    end = 0
    for kind, body in boxes(data, range(len(data))):
        if kind in outer and kind in (b"ftyp", b"jP  ", b"jp2c", b"moov"):
            break  # Another file, or a picture that no viewer shows.
        outer.setdefault(kind, []).append(body)
        if kind not in usual:
            _add_box(data, kind, body, found)
        end = body.stop
    found.add_trailer(data, end)
    return outer


def walk_header(data: Data, parent: bytes, within: range, found: Contents) -> None:
    """Report the boxes in a movie's header that players do not need."""
    for kind, body in boxes(data, within):
        if kind in _HEADER_BOXES:
            walk_header(data, kind, body, found)
        elif kind not in _HEADER_BOXES[parent] and not kind.startswith(_QUICKTIME_TAG):
            _add_box(data, kind, body, found)


def timecode_tracks(data: Data) -> set[int]:
    """The ids of the tracks that hold a frame counter and nothing else.

    FFmpeg gives a timecode to other tracks too, such as Sony's, which can carry positions.
    """
    ids = set()
    for track in bodies(data, range(len(data)), b"moov", b"trak"):
        tables = bodies(data, track, b"mdia", b"minf", b"stbl", b"stsd")
        formats = {kind for table in tables for kind, _ in boxes(data, table[VERSION_BYTES + 4 :])}
        if formats == {b"tmcd"}:
            for header in bodies(data, track, b"tkhd"):
                dates = 16 if big(data, header.start, 1) else 8
                ids.add(big(data, header.start + VERSION_BYTES + dates, 4))
    return ids


def _add_box(data: Data, kind: bytes, body: range, found: Contents) -> None:
    # QuickTime keeps room for a longer header in a `wide` box, which can hold an empty one.
    if kind != b"wide" or cut(data, body[4:9]) != b"mdat":
        found.add_block(
            data, body[_UUID_BYTES:] if kind == b"uuid" else body, "in a box of its own"
        )
