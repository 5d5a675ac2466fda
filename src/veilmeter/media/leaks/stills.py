"""What an image file holds besides its picture."""

import re
from mmap import mmap
from pathlib import Path

import PIL.Image
from PIL.ExifTags import GPS, IFD
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile

from veilmeter.media.leaks.contents import XMP, XMP_LEAK, Contents, iso_boxes, mapped
from veilmeter.media.still import opened_still, read_pages

_JPEG_MARKER = re.compile(rb"\xff[^\0\xff\xd0-\xd8\x01]")
_JPEG_SEGMENTS = {
    b"FLIR\0": ("flir_data", "FLIR raw data, which holds the sensor's picture and often a photo"),
    b"MPF\0": ("second_image", "further pictures, listed in an MPF segment"),
    b"JFXX\0": ("thumbnail", "a JFIF thumbnail"),
}
_PNG_CHUNKS = b"IDAT fdAT PLTE iCCP tRNS sPLT hIST eXIf tEXt zTXt iTXt".split()
_WEBP_CHUNKS = (b"VP8 ", b"VP8L", b"ALPH", b"ANMF", b"ICCP", b"EXIF")
_TEXT_TAGS = (
    *(Tag.Artist, Tag.Copyright, Tag.ImageDescription, Tag.UserComment, Tag.ImageUniqueID),
    *(Tag.CameraOwnerName, Tag.BodySerialNumber, Tag.LensSerialNumber),
    *(Tag.XPAuthor, Tag.XPComment, Tag.XPKeywords, Tag.XPSubject, Tag.XPTitle),
)
_PHOTOSHOP_LAYERS = 37724
_IPTC_LEAK = "extra_data", "IPTC or Photoshop data, with captions or a thumbnail"
#: How ImageMagick and ExifTool put other formats' metadata into a PNG. Pillow reads that of EXIF.
_RAW_PROFILE = re.compile(r"Raw profile type (?!exif|ic[cm])", re.IGNORECASE)
#: A JPEG 2000 file's signature and its own `ftyp` box, which is no MP4's, begin before this.
_JP2_HEADER = 20
_LEAKY_TAGS = {
    Tag.XMLPacket: XMP_LEAK,
    Tag.IPTCNAA: _IPTC_LEAK,
    Tag.SubIFDs: ("second_image", "a further picture in a sub-directory"),
    Tag.MakerNote: ("extra_data", "the camera's maker note, which can hold a preview"),
    Tag.ImageResources: _IPTC_LEAK,
    _PHOTOSHOP_LAYERS: ("second_image", "Photoshop layers"),
}


def still_contents(path: Path) -> Contents:
    found = Contents()
    with opened_still(path) as image, mapped(path) as data:
        if image.format in ("JPEG", "MPO"):
            _walk_jpeg(data, found)
        elif image.format == "PNG":
            _walk_png(data, found)
        elif image.format == "WEBP":
            _walk_webp(data, found)
        elif image.format in ("HEIF", "AVIF"):
            _walk_heif(data, found, getattr(image, "n_frames", 1))
        elif image.format == "BMP" and (size := int.from_bytes(data[2:6], "little")):
            found.add_trailer(data, size)
        elif image.format == "PPM" and data[:2] in (b"P5", b"P6"):
            found.add_trailer(data, _netpbm_end(image, data))
        else:
            start = _JP2_HEADER if image.format == "JPEG2000" else 1
            found.add_embedded(data, start, len(data), "inside or after it")
            if XMP.search(data):
                found.add(*XMP_LEAK)
        pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        if pages > 1 and pages > len(read_pages(path)):
            found.add("thumbnail", "a preview page")
        for page in range(pages):
            if page:
                image.seek(page)
            _read_tags(image, found)
    return found


def _read_tags(image: PIL.Image.Image, found: Contents) -> None:
    exif = image.getexif()  # For a PNG this also reads the text that follows the pixels.
    if any(tag in exif.get_ifd(IFD.GPSInfo) for tag in (GPS.GPSLatitude, GPS.GPSDestLatitude)):
        found.add("gps", "a position in its EXIF data")
    preview = exif.get_ifd(IFD.IFD1) if image.format != "TIFF" else {}
    if Tag.JpegIFOffset in preview or Tag.StripOffsets in preview:
        found.add("thumbnail", "an EXIF thumbnail, which a filter does not reach")
    tags = dict(exif) | exif.get_ifd(IFD.Exif)
    for tag in _LEAKY_TAGS.keys() & tags.keys():
        found.add(*_LEAKY_TAGS[tag])
    if image.info.get("xmp") or image.info.get("XML:com.adobe.xmp"):
        found.add(*XMP_LEAK)
    for tag in _TEXT_TAGS:
        found.add_text(tag.name, tags.get(tag, ""))
    found.add_text("comment", image.info.get("comment", ""))
    for name, text in getattr(image, "text", {}).items():
        if _RAW_PROFILE.match(name):
            found.add("extra_data", "a block of IPTC, XMP or other metadata")
        elif len(text) > 2048 and name != "XML:com.adobe.xmp":
            found.add("extra_data", f"{len(text):,} characters of text, enough for a picture")
        elif name.lower() != "software" and not name.startswith("date:"):
            found.add_text(name[:40], text)


def _netpbm_end(image: PIL.Image.Image, data: mmap) -> int:
    """Where the first picture ends. The format lets others follow, and viewers leave them out."""
    assert isinstance(image, ImageFile)
    start = image.tile[0].offset
    deep = int(data[:start].split()[-1]) > 255
    return start + image.width * image.height * len(image.getbands()) * (1 + deep)


def _walk_jpeg(data: mmap, found: Contents) -> None:
    """Segments are stepped over, so a thumbnail's end is not taken for the picture's."""
    end = 2
    while (match := _JPEG_MARKER.search(data, end)) and match[0] != b"\xff\xd9":
        start = match.end() + 2
        end = max(start - 2 + int.from_bytes(data[start - 2 : start]), start)
        if not 0xE0 <= match[0][1] <= 0xFE:
            continue
        head = data[start : start + 16]
        for name, leak in _JPEG_SEGMENTS.items():
            if head.startswith(name):
                found.add(*leak)
                break
        else:
            if head.startswith(b"JFIF\0") and any(head[12:14]):
                found.add(*_JPEG_SEGMENTS[b"JFXX\0"])
            elif head.startswith(b"Photoshop"):
                found.add(*_IPTC_LEAK)
            elif not head.startswith((b"Exif\0", b"ICC_PROFILE\0")):
                found.add_block(data, start, end, "in a segment of its own")
    found.add_trailer(data, match.end() if match else len(data))


def _walk_png(data: mmap, found: Contents) -> None:
    start, kind = 8, b""
    while kind != b"IEND" and start + 12 <= len(data):
        size, kind = int.from_bytes(data[start : start + 4]), data[start + 4 : start + 8]
        if kind not in _PNG_CHUNKS:
            found.add_block(data, start + 8, start + 8 + size, "in a chunk of its own")
        start += size + 12
    found.add_trailer(data, start)


def _walk_webp(data: mmap, found: Contents) -> None:
    start, end = 12, 8 + int.from_bytes(data[4:8], "little")
    while start + 8 <= min(end, len(data)):
        size = int.from_bytes(data[start + 4 : start + 8], "little")
        if data[start : start + 4] not in _WEBP_CHUNKS:
            found.add_block(data, start + 8, start + 8 + size, "in a chunk of its own")
        start += 8 + size + size % 2
    found.add_trailer(data, end)


def _walk_heif(data: mmap, found: Contents, pictures: int) -> None:
    boxes = found.add_boxes(data)
    if b"moov" in boxes:
        found.add("appended_video", "a video track beside the picture")
    if pictures > 1:
        found.add("second_image", f"{pictures - 1} more pictures")
    for meta in boxes.get(b"meta", []):
        for kind, body in iso_boxes(data, meta[4:]):
            if kind == b"iref" and b"thmb" in dict(iso_boxes(data, body[4:])):
                found.add("thumbnail", "a HEIF thumbnail, which a filter does not reach")
        for role in re.findall(rb"auxC\0{4}([^\0]+)", data[meta.start : meta.stop]):
            if not role.endswith((b":alpha", b"auxid:1")):
                found.add("second_image", "a depth map, gain map or matte")
    if XMP.search(data):
        found.add(*XMP_LEAK)
