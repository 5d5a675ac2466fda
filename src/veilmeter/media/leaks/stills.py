"""What an image file holds besides its picture."""

import re
from itertools import islice
from pathlib import Path

from PIL.ImageFile import ImageFile

from veilmeter.media.still import opened_still, read_pages
from veilmeter.media.structure import pictures
from veilmeter.media.structure.contents import Contents, Data, little, mapped
from veilmeter.media.structure.heif import walk_heif
from veilmeter.media.structure.tags import read_tags
from veilmeter.media.structure.tiff import walk_tiff

_WALKS = {
    "JPEG": pictures.walk_jpeg,
    "MPO": pictures.walk_jpeg,
    "PNG": pictures.walk_png,
    "WEBP": pictures.walk_webp,
    "GIF": pictures.walk_gif,
    "JPEG2000": pictures.walk_jpeg_2000,
    "HEIF": walk_heif,
    "AVIF": walk_heif,
    "TIFF": walk_tiff,
}
#: BMP's codes for run-length compression, and the sizes of two versions of its header.
_BMP_RUN_LENGTHS, _BMP_OLDEST, _BMP_WITH_PROFILE = (1, 2), 12, 124


def still_contents(path: Path) -> Contents:
    found = Contents()
    with opened_still(path) as image, mapped(path) as data:
        assert isinstance(image, ImageFile)
        if image.format == "BMP":
            _walk_bmp(image, data, found)
        elif image.format == "PPM":
            _walk_netpbm(image, data, found)
        else:
            _WALKS[str(image.format)](data, found)
        pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        if pages > 1 and pages > len(read_pages(path)):
            found.add("thumbnail", "a preview page")
        for page in range(pages):
            if page:
                image.seek(page)
            read_tags(image, found)
    return found


def _walk_bmp(image: ImageFile, data: Data, found: Contents) -> None:
    """The pixels' length follows from the picture's size, whatever length the file claims."""
    start, header = image.tile[0].offset, little(data, 14, 4)
    if image.info.get("compression") in _BMP_RUN_LENGTHS:
        length = little(data, 34, 4)
    else:
        row_bits = image.width * little(data, 24 if header == _BMP_OLDEST else 28, 2)
        length = -(-row_bits // 32) * 4 * image.height  # Rows are padded to four bytes.
    used = [range(start + length)]
    if header == _BMP_WITH_PROFILE:
        profile = 14 + little(data, 126, 4)
        used.append(range(profile, profile + little(data, 130, 4)))
    found.add_unused(data, range(len(data)), used)


def _walk_netpbm(image: ImageFile, data: Data, found: Contents) -> None:
    """Report comments, and pictures after the first, which viewers leave out."""
    start, kind = image.tile[0].offset, data[:2]
    for comment in re.findall(rb"#(.*)", data[:start]):
        found.add_text("comment", comment)
    found.add_trailer(data, _netpbm_end(image, kind, data, start))


def _netpbm_end(image: ImageFile, kind: bytes, data: Data, start: int) -> int:
    samples = image.width * image.height * len(image.getbands())
    if kind in (b"P1", b"P2", b"P3"):  # Samples in decimal.
        numbers = re.compile(rb"\d" if kind == b"P1" else rb"\d+").finditer(data, start)
        return max((number.end() for number in islice(numbers, samples)), default=start)
    if kind == b"P4":  # A bit each.
        return start + -(-image.width // 8) * image.height
    is_deep = float(data[:start].split()[-1]) > 255
    return start + samples * (1 + is_deep)
