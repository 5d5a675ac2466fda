"""Reads one image file: its header, and its upright pixels at their own depth."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base as Tag

from veilmeter.core.errors import InputError
from veilmeter.core.images import Size
from veilmeter.media.limits import MAX_PIXELS, check_frames, check_pixels, too_many_pixels
from veilmeter.media.orientation import Orientation
from veilmeter.media.panorama import read_panorama

#: Pillow's name for each format. A file's content decides which of them reads it.
STILL_FORMATS = {
    **dict.fromkeys([".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"], "JPEG"),
    **dict.fromkeys([".png", ".apng"], "PNG"),
    **dict.fromkeys([".tif", ".tiff"], "TIFF"),
    **dict.fromkeys([".pgm", ".ppm", ".pbm", ".pnm"], "PPM"),
    **dict.fromkeys([".heic", ".heif", ".hif"], "HEIF"),
    ".bmp": "BMP",
    ".webp": "WEBP",
    ".avif": "AVIF",
    ".jp2": "JPEG2000",
    ".gif": "GIF",
}
RAW_SUFFIXES = frozenset(
    f".{suffix}"
    for family in (
        "dng cr2 cr3 crw nef nrw arw sr2 srf raf orf rw2 rwl pef srw x3f 3fr fff iiq erf mef mrw",
        "dcr kdc mos gpr braw r3d crm ari nev",
    )
    for suffix in family.split()
)
_ENDINGS = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_GREY_MODES = ("1", "L", "LA")
#: Densities that differ by a larger factor are a writer's slip, and not the shape of a pixel.
_MOST_OBLONG = 4

# Our own limit on pixels lies between Pillow's warning and its refusal.
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)


class StillPage(NamedTuple):
    """One picture of an image file."""

    path: Path
    number: int
    size: Size
    colour: bool
    #: Grey, with more than 8 bits.
    deep: bool
    #: What turns its stored pixels upright.
    orientation: Orientation
    #: The upright width of a pixel over its height.
    pixel_shape: float
    spherical: bool


@cache
def register_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, decode_threads=1)


@contextmanager
def opened_still(path: Path) -> Iterator[PIL.Image.Image]:
    """Pillow's view of a file. Whatever fails in the block is reported as damage to the file."""
    try:
        with path.open("rb") as file:
            formats = dict.fromkeys(STILL_FORMATS.values())
            if file.read(8)[4:] == b"ftyp":
                register_heif()
            else:
                del formats["HEIF"]
            yield PIL.Image.open(file, formats=list(formats))
    except InputError:
        raise
    except PIL.Image.DecompressionBombError as error:
        raise too_many_pixels(path) from error
    except PIL.UnidentifiedImageError as error:
        cause = "is damaged, or not an image" if path.stat().st_size else "is empty"
        raise InputError(f"{cause}. Copy it again, or remove it.", path) from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"is truncated or damaged ({error})"
        raise InputError(f"{cause.strip()}. Copy it again, or remove it.", path) from error


def camera_raw(path: Path) -> InputError:
    return InputError(
        "is a camera's raw file, which Veilmeter does not develop. Export it as TIFF or JPEG.", path
    )


def read_pages(path: Path) -> list[StillPage]:
    """A file's pictures, from its headers. Previews and a photo's second images are left out."""
    with opened_still(path) as image:
        if image.format in ("TIFF", "PNG", "WEBP", "GIF", "AVIF"):
            numbers = range(getattr(image, "n_frames", 1))
        else:
            numbers = range(image.tell(), image.tell() + 1)
        check_frames(len(numbers), path)
        pages = []
        for number in numbers:
            if image.format == "TIFF":
                image.seek(number)
                if Tag.DNGVersion in image.getexif():  # Pillow would read its preview.
                    raise camera_raw(path)
                if len(numbers) > 1 and image.getexif().get(Tag.NewSubfileType, 0) & 1:
                    continue
            check_pixels(*image.size, path)
            deep = _is_deep_grey(image, path)
            colour = not deep and image.mode not in _GREY_MODES
            left, top, right, bottom = _shown_part(image, path)
            size = _orientation(image).size(right - left, bottom - top)
            turn = _tagged_orientation(image)
            shape = _pixel_shape(image) ** (-1 if turn.transpose else 1)
            spherical = read_panorama(image.info.get("xmp")) is not None
            pages.append(StillPage(path, number, size, colour, deep, turn, shape, spherical))
        if not pages:
            raise InputError("holds only previews. Export it as a plain TIFF.", path)
        if not _seems_whole(image, path):
            image.seek(pages[-1].number)
            image.load()
        return pages


def read_pixels(path: Path, numbers: Iterable[int]) -> Iterator[NDArray[Any]]:
    """These pages, upright: uint8 or uint16, grey or RGB, with alpha last if there is any."""
    with opened_still(path) as image:
        for number in numbers:
            image.seek(number)
            pixels = _decode(image, path)
            left, top, right, bottom = _shown_part(image, path)
            yield _orientation(image).upright(pixels[top:bottom, left:right])


def _shown_part(image: PIL.Image.Image, path: Path) -> tuple[int, int, int, int]:
    """The corners that viewers show. Only AVIF has a crop that its decoder leaves undone."""
    if image.format != "AVIF":
        return 0, 0, *image.size
    from veilmeter.media.structure import contents, heif  # Other stills need no XML parser.

    with contents.mapped(path) as data:
        return heif.clean_aperture(data, image.size)


def _decode(image: PIL.Image.Image, path: Path) -> NDArray[Any]:
    if image.format == "AVIF" and PIL.Image.MAX_IMAGE_PIXELS:
        # Pillow decodes AVIF only up to half of its limit. Ours has been checked.
        needed = 2 * min(image.width * image.height, MAX_PIXELS)
        PIL.Image.MAX_IMAGE_PIXELS = max(PIL.Image.MAX_IMAGE_PIXELS, needed)
    if _is_deep_grey(image, path):
        return np.array(image).astype(np.uint16, copy=False)
    if image.format == "HEIF" and image.info.get("bit_depth", 8) > 8:
        from pillow_heif import open_heif

        return np.array(open_heif(path, convert_hdr_to_8bit=False))
    if _is_deep_colour(image):  # Pillow would keep only the high bytes.
        pixels = _decode_with_opencv(path, cv2.IMREAD_UNCHANGED)
        return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    if image.format == "JPEG" and image.mode == "RGB" and _seems_whole(image, path):
        # The same pixels as Pillow's, without its two extra copies.
        return _decode_with_opencv(path, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    mode = ("L" if image.mode in _GREY_MODES else "RGB") + "A" * image.has_transparency_data
    return np.array(image if image.mode == mode else image.convert(mode))


def _decode_with_opencv(path: Path, flags: int) -> NDArray[Any]:
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if pixels is None:
        raise ValueError("its pixels cannot be decoded")
    return pixels


def _orientation(image: PIL.Image.Image) -> Orientation:
    """The turn that is left to do: the decoders of TIFF and HEIF do theirs."""
    return Orientation() if image.format in ("TIFF", "HEIF") else _tagged_orientation(image)


def _tagged_orientation(image: PIL.Image.Image) -> Orientation:
    # The base method: that of PNG decodes the whole picture to look for EXIF behind it.
    tag = PIL.Image.Image.getexif(image).get(Tag.Orientation)
    return Orientation.from_exif(image.info.get("original_orientation") or tag)


def _pixel_shape(image: PIL.Image.Image) -> float:
    """A stored pixel's width over its height, from HEIF's own tag or from the two densities."""
    info = image.info
    densities = info.get("jfif_density") or info.get("aspect") or info.get("dpi") or (1, 1)
    wide, high = map(float, info.get("pixel_aspect_ratio") or densities[::-1])
    return wide / high if 0 < high / _MOST_OBLONG <= wide <= high * _MOST_OBLONG else 1.0


def _is_deep_grey(image: PIL.Image.Image, path: Path) -> bool:
    if image.mode == "F" or (image.mode == "I" and image.format != "PPM"):
        raise InputError(
            "has signed, 32-bit or floating-point samples. Save it as unsigned 16-bit.", path
        )
    return image.mode.startswith("I")


def _is_deep_colour(image: PIL.Image.Image) -> bool:
    # Names the stored samples: as in "RGB;16B", or for PPM by their highest value.
    layout = str(getattr(image, "tile", [])[:1])
    deep = r"(RGB[AX]?|LA);16[BLN]|'RGB', 65535"
    return image.tell() == 0 and re.search(deep, layout) is not None


def _seems_whole(image: PIL.Image.Image, path: Path) -> bool:
    """False where the end of the file leaves a doubt, which only decoding can settle."""
    ending = _ENDINGS.get(image.format or "")
    if ending is None:
        return True
    with path.open("rb") as file:
        file.seek(-len(ending), os.SEEK_END)
        return file.read() == ending
