import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

import veilmeter
from tests.media.clips import scene
from veilmeter import Boxes, InputError
from veilmeter.media import open_source
from veilmeter.media.still import register_heif

PICTURE = scene(1)[0]
BOX, INSIDE = Boxes.of(0, [20, 10, 30, 20]), np.s_[10:30, 20:50]


def cover(source, name, **options):
    veilmeter.apply(source, source.with_name(name), **{"boxes": BOX, "margin": 0} | options)
    return source.with_name(name)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P", "I;16"])
def test_lossless_stills_change_only_under_the_cover(tmp_path, suffix, mode):
    image = Image.fromarray(np.dstack([PICTURE, PICTURE[::-1, :, 0]]))
    if mode == "I;16":
        image = Image.fromarray(PICTURE[..., 0] + np.uint16(7000))
    image = image.convert("RGB").convert("P") if mode == "P" else image.convert(mode)
    image.save(tmp_path / f"in{suffix}")
    expected = np.array(image.convert("RGB") if mode == "P" else image)
    expected[INSIDE] = 0
    if "A" in mode:
        expected[INSIDE][..., -1] = 255
    assert np.array_equal(Image.open(cover(tmp_path / f"in{suffix}", f"out{suffix}")), expected)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [3, 4])
def test_sixteen_bit_colour(tmp_path, rng, suffix, channels):
    pixels = rng.integers(0, 2**16, (40, 60, channels), np.uint16)
    cv2.imwrite(str(tmp_path / f"in{suffix}"), pixels)
    pixels[INSIDE] = (0, 0, 0, 65535)[:channels]
    out = cover(tmp_path / f"in{suffix}", f"out{suffix}")
    assert np.array_equal(cv2.imread(str(out), cv2.IMREAD_UNCHANGED), pixels)
    with pytest.raises(InputError, match="16 bits"):
        cover(tmp_path / f"in{suffix}", "out.jpg")


def test_lossless_webp_stays_lossless(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "in.webp", lossless=True)
    assert np.array_equal(
        np.array(Image.open(cover(tmp_path / "in.webp", "out.webp")))[30:], PICTURE[30:]
    )


def test_a_ten_bit_heic_keeps_its_depth_and_curve(tmp_path):
    import pillow_heif

    deep = pillow_heif.from_bytes("RGB;16", (96, 64), (PICTURE * np.uint16(257)).tobytes())
    deep.save(tmp_path / "in.heic", color_primaries=9, transfer_characteristics=18)
    info = pillow_heif.open_heif(cover(tmp_path / "in.heic", "out.heic")).info
    assert (info["bit_depth"], info["nclx_profile"]["transfer_characteristics"]) == (10, 18)
    assert next(open_source(tmp_path / "out.heic").read([0]))[INSIDE].mean() < 8


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic", ".avif"])
def test_a_sideways_photo_loses_everything_but_its_pixels(tmp_path, suffix):
    register_heif()
    exif = Image.Exif()
    exif[274], exif[270], exif[0x8825] = 6, "SECRET", {1: "N", 27: b"SECRET"}
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", "SECRET")
    source = tmp_path / f"in{suffix}"
    Image.fromarray(PICTURE).save(
        source, exif=exif.tobytes(), xmp=b"<x>SECRET</x>", comment="SECRET", pnginfo=text
    )
    if suffix in (".jpg", ".png"):
        source.write_bytes(source.read_bytes() + b"SECRET appended video")
    out = cover(source, f"out{suffix}")
    assert b"SECRET" in source.read_bytes()
    assert b"SECRET" not in out.read_bytes()
    image = Image.open(out)
    assert (image.size, image.getexif().get(274, 1)) == ((64, 96), 1)
    assert np.array(image)[INSIDE].mean() < 8


@pytest.mark.parametrize(
    "suffix", [".jpg", ".png", ".heic", ".avif", ".webp", ".bmp", ".pgm", ".jp2"]
)
@pytest.mark.parametrize("shape", [(1, 1), (31, 45), (31, 45, 3)])
def test_every_format_keeps_an_odd_size(tmp_path, suffix, shape):
    out = tmp_path / f"out{suffix}"
    veilmeter.apply(np.full(shape, 200, np.uint8), out, boxes=Boxes.of(0, [0, 0, 9, 9]))
    (image,) = open_source(out).read([0])
    assert image.shape[:2] == shape[:2]
    assert image[:9, :9].max() < 8


def test_a_second_image_is_dropped(tmp_path):
    image = Image.fromarray(PICTURE)
    image.save(tmp_path / "in.jpg", "MPO", save_all=True, append_images=[image])
    assert cover(tmp_path / "in.jpg", "out.jpg").read_bytes().count(b"\xff\xd8\xff") == 1


def test_a_profile_keeps_its_colours_and_loses_its_text(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    marked = profile.tobytes().replace("No copyright".encode("utf-16-be"), b"SECRET".ljust(24))
    assert b"SECRET" in marked
    Image.fromarray(PICTURE).save(tmp_path / "in.jpg", icc_profile=marked)
    kept = Image.open(cover(tmp_path / "in.jpg", "out.jpg")).info["icc_profile"]
    assert b"SECRET" not in kept
    shown = ImageCms.profileToProfile(Image.fromarray(PICTURE), io.BytesIO(kept), profile)
    assert np.abs(np.array(shown, int) - PICTURE).max() <= 1


def test_what_alpha_hid_stays_hidden_in_a_jpeg(tmp_path):
    Image.fromarray(np.dstack([PICTURE, np.zeros((64, 96), np.uint8)])).save(tmp_path / "in.png")
    assert np.array(Image.open(cover(tmp_path / "in.png", "out.jpg")))[40:].min() > 250


def test_pages_of_a_tiff(tmp_path):
    pages = [Image.fromarray(frame[..., 0] + np.uint16(7000)) for frame in scene(3)]
    source = tmp_path / "in.tif"
    pages[0].save(source, save_all=True, append_images=pages[1:])
    expected = np.array(pages)
    expected[0][INSIDE] = 0
    assert np.array_equal(
        list(open_source(cover(source, "out.tif")).read_stored(range(3))), expected
    )
    with pytest.raises(InputError, match="3 frames"):
        cover(source, "out.png")
    pages[0].save(source, save_all=True, append_images=[pages[0].resize((24, 16))])
    assert not cover(source, "with_preview.tif").exists()


def test_real_thermal_stills(tmp_path, data):
    source = data / "thermal-stills/flir_example.jpg"
    veilmeter.apply(source, tmp_path / "out.jpg", boxes=BOX)
    assert b"FLIR" in source.read_bytes()
    assert b"FLIR" not in (tmp_path / "out.jpg").read_bytes()


@pytest.mark.parametrize(("suffix", "shape"), [(".ppm", (64, 96, 3)), (".jp2", (64, 96))])
def test_sixteen_bits_in_rarer_formats(tmp_path, rng, suffix, shape):
    pixels, source = rng.integers(0, 2**16, shape, np.uint16), tmp_path / f"in{suffix}"
    if suffix == ".jp2":
        Image.fromarray(pixels).save(source)
    else:
        cv2.imwrite(str(source), pixels)
    pixels[INSIDE] = 0
    out = cover(source, f"out{suffix}")
    assert np.array_equal(cv2.imread(str(out), cv2.IMREAD_UNCHANGED), pixels)
