"""What the EXIF, TIFF and text tags of a picture hold."""

import re
import struct

import PIL.Image
from PIL.ExifTags import GPS, IFD, TAGS
from PIL.ExifTags import Base as Tag

from veilmeter.media.structure.contents import Contents

IPTC_LEAK = "extra_data", "IPTC or Photoshop data, with captions or a thumbnail"
_PHOTOSHOP_LAYERS, _GEOTIFF_TIE_POINTS, _GEOTIFF_TRANSFORM = 37724, 33922, 34264
_LEAKY_TAGS = {
    Tag.IPTCNAA: IPTC_LEAK,
    Tag.ImageResources: IPTC_LEAK,
    Tag.SubIFDs: ("second_image", "a further picture in a sub-directory"),
    Tag.MakerNote: ("extra_data", "the camera's maker note, which can hold a preview"),
    _PHOTOSHOP_LAYERS: ("second_image", "Photoshop layers"),
    _GEOTIFF_TIE_POINTS: ("gps", "a position in its GeoTIFF tags"),
    _GEOTIFF_TRANSFORM: ("gps", "a position in its GeoTIFF tags"),
}
#: Text that names the equipment or the time, and no person, place or single camera.
_HARMLESS_TEXT = re.compile(r"(Lens)?(Make|Model)|(Processing)?Software|.*Time.*")
#: Free text that is stored as bytes.
_TEXT_IN_BYTES = re.compile(r"UserComment|XP\w+")
#: How ImageMagick and ExifTool put other formats' metadata into a PNG. Pillow reads that of EXIF.
_RAW_PROFILE = re.compile(r"Raw profile type (?!exif|ic[cm])", re.IGNORECASE)
_PNG_XMP = "XML:com.adobe.xmp"
#: A longer text is enough for a picture.
_LONGEST_TEXT = 2048


def read_tags(image: PIL.Image.Image, found: Contents) -> None:
    # For a PNG this also reads the text that follows the pixels.
    _read_exif(image.getexif(), found, has_pages=image.format == "TIFF")
    if packet := image.info.get("xmp") or image.info.get(_PNG_XMP):
        found.add_xmp(packet)
    for name, text in getattr(image, "text", {}).items():
        if name == _PNG_XMP or name.lower() == "software" or name.startswith("date:"):
            continue
        if _RAW_PROFILE.match(name):
            found.add("extra_data", "a block of IPTC, XMP or other metadata")
        elif len(text) > _LONGEST_TEXT:
            found.add("extra_data", f"{len(text):,} characters of text, enough for a picture")
        else:
            found.add_text(name, text)


def read_exif_block(block: bytes, found: Contents) -> None:
    exif = PIL.Image.Exif()
    try:
        exif.load(block)
        _read_exif(exif, found, has_pages=False)
    except (SyntaxError, OSError, ValueError, struct.error):
        found.add("extra_data", "EXIF data that cannot be read")


def _read_exif(exif: PIL.Image.Exif, found: Contents, *, has_pages: bool) -> None:
    if exif.get_ifd(IFD.GPSInfo).keys() & {GPS.GPSLatitude, GPS.GPSLongitude, GPS.GPSDestLatitude}:
        found.add("gps", "a position in its EXIF data")
    preview = {} if has_pages else exif.get_ifd(IFD.IFD1)
    if Tag.JpegIFOffset in preview or Tag.StripOffsets in preview:
        found.add("thumbnail", "an EXIF thumbnail, which a filter does not reach")
    for tag, value in (dict(exif) | exif.get_ifd(IFD.Exif)).items():
        name = TAGS.get(tag)
        if tag in _LEAKY_TAGS:
            found.add(*_LEAKY_TAGS[tag])
        elif tag == Tag.XMLPacket:
            found.add_xmp(value if isinstance(value, bytes) else str(value))
        elif name is None:
            if isinstance(value, bytes | str) and value:
                found.add("extra_data", "a private tag")
        elif _TEXT_IN_BYTES.fullmatch(name) or (
            isinstance(value, str) and not _HARMLESS_TEXT.fullmatch(name)
        ):
            found.add_text(name, value)
