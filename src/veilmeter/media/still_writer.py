"""Writes stills from bare pixels, so that nothing else of an original can get through."""

from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import XMP, AppendingTiffWriter

from veilmeter.core.errors import InputError
from veilmeter.media.icc import bare_profile
from veilmeter.media.panorama import panorama_xmp, read_panorama
from veilmeter.media.still import STILL_FORMATS, opened_still

_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "WEBP": {"quality": 95, "exact": True},
    "AVIF": {"quality": 90, "max_threads": 1},
}
#: The formats that are written with 16 bits, by the number of channels.
_DEEP_FORMATS = {
    1: ("PNG", "TIFF", "PPM", "JPEG2000"),
    3: ("PNG", "TIFF", "PPM", "HEIF"),
    4: ("PNG", "TIFF", "HEIF"),
}
_HEIF_COLOURS = ("color_primaries", "transfer_characteristics")


@dataclass(frozen=True)
class StillTraits:
    """The few facts about an original that its copy needs in order to look the same."""

    profile: bytes | None = None
    #: HEIF's own colour tags, which say whether it is HDR.
    colours: dict[str, int] | None = None
    lossless: bool = True
    #: A 360 photo's place on its sphere.
    panorama: dict[str, int] | None = None

    @classmethod
    def of(cls, path: Path) -> Self:
        with opened_still(path) as image, path.open("rb") as file:
            tags = image.info.get("nclx_profile")
            return cls(
                bare_profile(image.info.get("icc_profile")),
                tags and {name: tags[name] for name in _HEIF_COLOURS},
                b"VP8L" in file.read(4096) or image.format not in ("JPEG", "MPO", "WEBP"),
                read_panorama(image.info.get("xmp")),
            )


def check_still_target(name: Path, count: int) -> None:
    if count > 1 and STILL_FORMATS[name.suffix.lower()] != "TIFF":
        raise InputError(f"cannot hold {count} frames. Write a video, or a .tif file.", name)


def write_still(
    path: Path, pages: Iterable[NDArray[Any]], traits: StillTraits, *, name: Path
) -> None:
    """Write pixels as `Source.read_stored` gives them to `path`, which messages call `name`."""
    kind = STILL_FORMATS[path.suffix.lower()]
    options = _OPTIONS.get(kind, {}) | {"icc_profile": traits.profile}
    if kind == "WEBP":
        options["lossless"] = traits.lossless
    if traits.panorama is not None:
        xmp, text = panorama_xmp(traits.panorama), PngInfo()
        text.add_itxt("XML:com.adobe.xmp", xmp)
        options |= {"xmp": xmp, "pnginfo": text, "tiffinfo": {XMP: xmp}}  # Each takes its own.
    with path.open("w+b") as file:
        if kind != "TIFF":
            (pixels,) = pages
            file.write(_encoded(pixels, kind, options, traits, name))
            return
        with AppendingTiffWriter(file) as pages_file:
            for pixels in pages:
                pages_file.write(_encoded(pixels, kind, options, traits, name))
                pages_file.newFrame()


def save_picture(path: Path, pixels: NDArray[Any], **options: Any) -> None:
    """Write an 8-bit picture of Veilmeter's own making, with Pillow's options."""
    kind = STILL_FORMATS[path.suffix.lower()]
    path.write_bytes(_encoded(pixels, kind, options, StillTraits(), path))


def _encoded(
    pixels: NDArray[Any], kind: str, options: dict[str, Any], traits: StillTraits, name: Path
) -> bytes:
    """The file's bytes, made in memory: Pillow's encoders mishandle a write to a full disk."""
    file = BytesIO()
    deep = pixels.dtype == np.uint16
    if deep and kind not in _DEEP_FORMATS.get(np.atleast_3d(pixels).shape[2], ("HEIF",)):
        raise InputError("cannot hold 16 bits. Write a .png or .tif file.", name)
    if kind == "HEIF":
        _save_heif(file, pixels, traits)
    elif deep and pixels.ndim == 3:  # Pillow has no 16-bit colour.
        bgr = pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
        file.write(cv2.imencode(f".{kind.lower()}", bgr)[1].tobytes())
    else:
        image = PIL.Image.fromarray(pixels)
        if image.has_transparency_data and kind in ("JPEG", "PPM", "BMP"):
            # Dropping alpha would bring to light what it hid.
            backdrop = PIL.Image.new(image.mode[:-1], image.size, "white")
            backdrop.paste(image, mask=image)
            image = backdrop
        try:
            image.save(file, kind, **options)
        except ValueError as error:
            raise InputError(f"cannot be encoded ({error}). Write a .png file.", name) from error
    return file.getvalue()


def _save_heif(file: BytesIO, pixels: NDArray[Any], traits: StillTraits) -> None:
    from pillow_heif import from_bytes

    mode = ("L", "LA", "RGB", "RGBA")[np.atleast_3d(pixels).shape[2] - 1]
    depth = ";16" if pixels.dtype == np.uint16 else ""
    picture = from_bytes(mode + depth, pixels.shape[1::-1], pixels.tobytes())
    if traits.profile:
        picture.info["icc_profile"] = traits.profile
    if traits.panorama is not None:
        picture.info["xmp"] = panorama_xmp(traits.panorama)
    speed = {"preset": "ultrafast", "x265:pools": "1", "x265:frame-threads": "1"}
    picture.save(file, quality=70, enc_params=speed, **(traits.colours or {}))
