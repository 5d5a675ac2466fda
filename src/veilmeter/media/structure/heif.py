"""What a HEIF or AVIF file holds besides the items that make up its main picture."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from veilmeter.core.images import Size
from veilmeter.media.structure import iso
from veilmeter.media.structure.bitstreams import LARGEST_BLOCKS, bitstream_of
from veilmeter.media.structure.contents import Contents, Data, big, cut
from veilmeter.media.structure.xmp import XMP

#: Each coded item's codec, and the property that holds its decoder's settings.
_CODECS = {b"hvc1": ("hevc", b"hvcC"), b"av01": ("av1", b"av1C"), b"avc1": ("h264", b"avcC")}
_PICTURES = (*_CODECS, b"grid", b"tmap", b"iden", b"iovl", b"jpeg", b"unci")
_ALPHA_ROLES = (b":alpha", b"auxid:1")
#: libheif pads a smaller picture to this side.
_SMALLEST_SIDE = 64
#: Four fractions: the size that is shown, and how far its centre lies from the picture's.
_APERTURE = struct.Struct("> II II iI iI")


@dataclass
class _Item:
    kind: bytes = b""
    extents: list[range] = field(default_factory=list)
    properties: dict[bytes, bytes] = field(default_factory=dict)
    #: The items that it refers to, by the kind of reference.
    references: dict[bytes, list[int]] = field(default_factory=dict)

    @property
    def size(self) -> Size:
        extent = self.properties.get(b"ispe", b"")
        return big(extent, iso.VERSION_BYTES, 4), big(extent, iso.VERSION_BYTES + 4, 4)


class _Fields:
    """Reads the numbers in a full box, one after another."""

    def __init__(self, data: Data, body: range, *, versioned: bool = True) -> None:
        self._data, self.rest = data, body
        self.version, self.flags = (self.take(1), self.take(3)) if versioned else (0, 0)

    def take(self, length: int) -> int:
        if length > len(self.rest):
            raise ValueError("a box is shorter than its fields")
        number, self.rest = big(self._data, self.rest.start, length), self.rest[length:]
        return number

    def take_id(self, *, wide_from: int) -> int:
        """An item's number, or a count of items, which later versions store in more bytes."""
        return self.take(4 if self.version >= wide_from else 2)


def walk_heif(data: Data, found: Contents) -> None:
    outer = iso.walk_outer_boxes(data, found)
    if b"moov" in outer:
        found.add("appended_video", "a video track beside the picture")
        return
    meta = dict(iso.boxes(data, outer[b"meta"][0][iso.VERSION_BYTES :]))
    items = _read_items(data, meta)
    main = _main_item(data, meta)
    shown = {main} | {n for n, item in items.items() if _is_alpha_of(item, main)}
    shown |= {tile for n in shown for tile in _tiles(items[n])}
    previews = {n for n, item in items.items() if b"thmb" in item.references}
    previews |= {tile for n in previews for tile in _tiles(items[n])}
    for number, item in items.items():
        content = b"".join(cut(data, extent) for extent in item.extents)
        if number in shown:
            _check_picture(item, content, found)
            _check_crops(item, content, [items[tile] for tile in _tiles(item)], found)
        elif number in previews:
            found.add("thumbnail", "a HEIF thumbnail, which a filter does not reach")
        elif item.kind in _PICTURES:
            found.add("second_image", "a further picture, depth map, gain map or matte")
        elif XMP.search(content):
            found.add_xmp(content)
        elif item.kind != b"Exif":
            found.add_block(content, range(len(content)), "in an item of its own")
    used = [extent for item in items.values() for extent in item.extents]
    for media in [*outer.get(b"mdat", []), meta.get(b"idat", range(0))]:
        found.add_unused(data, media, used)


def clean_aperture(data: Data, size: Size) -> tuple[int, int, int, int]:
    """The corners of what viewers show of the main picture, by its `clap` property."""
    body = next(iso.bodies(data, range(len(data)), b"meta"), None)
    meta = dict(iso.boxes(data, body[iso.VERSION_BYTES :])) if body is not None else {}
    properties = _read_items(data, meta)[_main_item(data, meta)].properties if meta else {}
    if b"clap" not in properties:
        return 0, 0, *size
    if len(properties[b"clap"]) != _APERTURE.size:
        raise ValueError("its crop tag is cut short")
    numbers = _APERTURE.unpack(properties[b"clap"])
    if not all(numbers[1::2]):
        raise ValueError("its crop tag divides by 0")
    width, height, across, down = (a / b for a, b in zip(numbers[::2], numbers[1::2], strict=True))
    left, top = int((size[0] - width) / 2 + across), int((size[1] - height) / 2 + down)
    right, bottom = left + round(width), top + round(height)
    if not (0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]):
        raise ValueError("its crop tag reaches outside the picture")
    return left, top, right, bottom


def _main_item(data: Data, meta: dict[bytes, range]) -> int:
    return _Fields(data, meta[b"pitm"]).take_id(wide_from=1)


def _is_alpha_of(item: _Item, main: int) -> bool:
    role = item.properties.get(b"auxC", b"")[iso.VERSION_BYTES :].partition(b"\0")[0]
    return main in item.references.get(b"auxl", []) and role.endswith(_ALPHA_ROLES)


def _tiles(item: _Item) -> list[int]:
    return item.references.get(b"dimg", []) if item.kind == b"grid" else []


def _check_picture(item: _Item, content: bytes, found: Contents) -> None:
    if item.kind in _CODECS:
        codec, settings = _CODECS[item.kind]
        bitstream_of(codec, item.properties.get(settings, b""), found).check(content)
    elif item.kind != b"grid":
        found.add("second_image", "the pictures that the one shown is put together from")


def _check_crops(item: _Item, content: bytes, tiles: list[_Item], found: Contents) -> None:
    """Report pixels that the codec, a grid of tiles or a clean aperture leaves out."""
    if item.kind == b"hvc1":
        coded = _coded_size(item.properties.get(b"hvcC", b""))
        found.add_crop(coded, _as_padded(item.size), *LARGEST_BLOCKS["hevc"])
    if tiles:
        rows, columns = big(content, 2, 1) + 1, big(content, 3, 1) + 1
        width, height = tiles[0].size
        found.add_crop((columns * width, rows * height), item.size, *LARGEST_BLOCKS["hevc"])
    if aperture := item.properties.get(b"clap"):
        width, height = (big(aperture, at, 4) // max(big(aperture, at + 4, 4), 1) for at in (0, 8))
        shown = _as_padded((width, height)) if item.kind == b"hvc1" else (width, height)
        found.add_crop(item.size, shown, *LARGEST_BLOCKS["tag"])


def _as_padded(size: Size) -> Size:
    return max(size[0], _SMALLEST_SIDE), max(size[1], _SMALLEST_SIDE)


def _coded_size(hevc_settings: bytes) -> Size:
    import av  # Other stills need no FFmpeg.

    decoder = av.CodecContext.create("hevc", "r")
    decoder.extradata, decoder.thread_count = hevc_settings, 1
    decoder.open()
    return decoder.coded_width, decoder.coded_height


def _read_items(data: Data, meta: dict[bytes, range]) -> dict[int, _Item]:
    items: dict[int, _Item] = defaultdict(_Item)
    listing = _Fields(data, meta[b"iinf"])
    listing.take_id(wide_from=1)
    for body in iso.bodies(data, listing.rest, b"infe"):
        entry = _Fields(data, body)
        number, _protection = entry.take_id(wide_from=3), entry.take(2)
        items[number].kind = cut(data, entry.rest[:4])
    for number, extent in _extents(_Fields(data, meta[b"iloc"]), meta.get(b"idat", range(0))):
        items[number].extents.append(extent)
    for number, (kind, body) in _properties(data, meta[b"iprp"]):
        items[number].properties[kind] = cut(data, body)
    if b"iref" in meta:
        references = _Fields(data, meta[b"iref"])
        width = 4 if references.version else 2
        for kind, body in iso.boxes(data, references.rest):
            entry = _Fields(data, body, versioned=False)
            targets = items[entry.take(width)].references.setdefault(kind, [])
            targets += [entry.take(width) for _ in range(entry.take(2))]
    return items


def _extents(table: _Fields, inline: range) -> Iterator[tuple[int, range]]:
    """Where in the file each item's bytes lie."""
    offset_bytes, length_bytes = divmod(table.take(1), 16)
    base_bytes, index_bytes = divmod(table.take(1), 16)
    for _ in range(table.take_id(wide_from=2)):
        number = table.take_id(wide_from=2)
        is_inline = table.version and table.take(2)
        table.take(2)  # The file that holds it, which is this one.
        base = table.take(base_bytes) + (inline.start if is_inline else 0)
        for _ in range(table.take(2)):
            table.take(index_bytes if table.version else 0)
            start = base + table.take(offset_bytes)
            yield number, range(start, start + table.take(length_bytes))


def _properties(data: Data, within: range) -> Iterator[tuple[int, tuple[bytes, range]]]:
    """Each item's number with each of its properties."""
    listed = [box for body in iso.bodies(data, within, b"ipco") for box in iso.boxes(data, body)]
    for body in iso.bodies(data, within, b"ipma"):
        table = _Fields(data, body)
        index_bytes, index_mask = (2, 0x7FFF) if table.flags & 1 else (1, 0x7F)
        for _ in range(table.take(4)):
            number = table.take_id(wide_from=1)
            for _ in range(table.take(1)):
                if 0 < (index := table.take(index_bytes) & index_mask) <= len(listed):
                    yield number, listed[index - 1]
