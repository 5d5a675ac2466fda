"""Every format passes as its usual writer leaves it, and fails with anything more in it."""

import struct
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import PIL.Image
import pytest
from av.bitstream import BitStreamFilterContext
from PIL.ExifTags import GPS, IFD

from tests.audit.test_leaks import (
    COVERED,
    PICTURE,
    appended,
    kinds,
    saved,
    second_stream,
    video,
    with_segment,
)
from veilmeter.media.leaks import find_leaks

PLACE = b"Ann Lee, 51.4400 N 0.9400 W"
NOISE = np.random.default_rng(0).integers(2, 255, 300, np.uint8).tobytes()
X264, X265, AV1 = "libx264", "libx265", "libsvtav1"
VIDEOS = [
    *[
        (X264, suffix)
        for suffix in ("mp4", "mov", "mkv", "avi", "ts", "m2ts", "flv", "nut", "h264")
    ],
    *[(X265, suffix) for suffix in ("mp4", "mkv", "ts", "hevc")],
    *[(AV1, suffix) for suffix in ("mp4", "mkv", "ivf", "obu")],
    *[("mpeg2video", suffix) for suffix in ("mpg", "vob", "m2v", "mxf")],
    *[("mjpeg", suffix) for suffix in ("mjpeg", "avi", "mov")],
    *[("mpeg4", "avi"), ("mpeg4", "mp4"), ("wmv2", "wmv"), ("libvpx", "ogg"), ("libvpx", "webm")],
    *[("rawvideo", "y4m"), ("gif", "gif"), ("apng", "apng"), ("png", "mov"), ("ffv1", "mkv")],
]
PIXELS = {"mjpeg": "yuvj420p", "gif": "rgb8", "apng": "rgb24", "png": "rgb24"}
SETTINGS = {X265: {"x265-params": "log-level=none:pools=1"}, AV1: {"preset": "12"}}
PANORAMA = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<r:Description r:about="" xmlns:G="http://ns.google.com/photos/1.0/panorama/" '
    'G:ProjectionType="equirectangular" {}><G:FullPanoWidthPixels>320</G:FullPanoWidthPixels>'
    "</r:Description></r:RDF></x:xmpmeta>"
)


def encoded(path, codec=X264, *, edit=None, dress=None, size=(128, 96), settings=None, **options):
    """Five frames. `edit` changes the bytes of the fourth packet."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 25, options=settings or SETTINGS.get(codec, {}))
        context = stream.codec_context
        (context.width, context.height), context.pix_fmt = size, PIXELS.get(codec, "yuv420p")
        if dress:
            dress(container)
        frames = [av.VideoFrame.from_ndarray(cv2.resize(f, size), "rgb24") for f in COVERED[:5]]
        packets = [packet for frame in [*frames, None] for packet in stream.encode(frame)]
        if edit:
            old, new = packets[3], av.Packet(edit(bytes(packets[3])))
            new.stream, new.time_base, new.pts, new.dts = stream, old.time_base, old.pts, old.dts
            packets[3] = new
        container.mux(packets)
    return path


def replaced(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))
    return path


def with_box(path, parents, kind, body):
    """Put a box at the end of the last of `parents`, in a file whose header comes last."""
    data, box = bytearray(path.read_bytes()), struct.pack(">I4s", 8 + len(body), kind) + body
    for parent in parents:
        start = data.rindex(parent) - 4
        (size,) = struct.unpack_from(">I", data, start)
        struct.pack_into(">I", data, start, size + len(box))
    path.write_bytes(data[: start + size] + box + data[start + size :])
    return path


def sei(codec, kind, message):
    header = b"\x06" if codec == X264 else b"\x4e\x01"
    return b"\0\0\0\1" + header + bytes([kind, len(message)]) + message + b"\x80"


@pytest.mark.parametrize(("codec", "suffix"), VIDEOS)
def test_a_video_passes_until_anything_follows_it(codec, suffix, tmp_path):
    path = encoded(tmp_path / f"a.{suffix}", codec)
    assert kinds(path, path) == []
    plain = path.read_bytes()
    for extra in (PLACE, NOISE):
        path.write_bytes(plain + extra)
        assert kinds(path)


def test_bytes_after_a_matroska_file_of_unknown_length(tmp_path):
    path = encoded(tmp_path / "a.mkv", live="1")
    assert kinds(path) == []
    assert kinds(appended(path, PLACE)) == ["extra_data"]


@pytest.mark.parametrize("codec", [X264, X265])
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "raw"])
def test_user_data_in_a_later_frame(codec, suffix, tmp_path):
    suffix = {X264: "h264", X265: "hevc"}[codec] if suffix == "raw" else suffix
    unit = sei(codec, 5, b"sixteen byte id." + PLACE)
    path = encoded(tmp_path / f"a.{suffix}", codec, edit=lambda packet: unit + packet)
    assert kinds(path) == ["user_data"]


@pytest.mark.parametrize(
    ("codec", "unit", "expected"),
    [
        (X264, sei(X264, 4, b"\xb5\0\x31GA94\3" + PLACE), ["subtitles"]),
        (X264, sei(X264, 4, b"\xb5\0\x99" + PLACE), ["user_data"]),
        (X264, sei(X264, 200, PLACE), ["user_data"]),
        (X264, sei(X264, 5, b"sixteen byte id.x264 - core 164 " + PLACE), ["user_data"]),
        (X264, b"\0\0\0\1\x18" + PLACE, ["user_data"]),
        (X264, b"\0\0\0\1\x0c" + PLACE, ["user_data"]),
        (X264, b"\0\0\0\1\x0c\xff\xff\xff\x80", []),
        (X265, sei(X265, 144, b"\3\xe8\1\x90"), []),
        (X265, b"\0\0\0\1\x02\x09" + NOISE, ["second_video"]),
        (AV1, bytes([0x2A, len(PLACE) + 2, 6]) + PLACE + b"\x80", ["user_data"]),
        (AV1, b"\x2a\x06\x01\3\xe8\1\x90\x80", []),
        ("mpeg2video", b"\0\0\1\xb2" + PLACE, ["user_data"]),
        ("mpeg4", b"\0\0\1\xb2" + PLACE, ["user_data"]),
    ],
    ids=lambda value: "unit" if isinstance(value, bytes) else str(value),
)
def test_only_units_that_serve_playback_pass(codec, unit, expected, tmp_path):
    assert kinds(encoded(tmp_path / "a.mkv", codec, edit=lambda p: p + unit)) == expected


@pytest.mark.parametrize("suffix", ["mjpeg", "avi"])
def test_each_frame_of_motion_jpeg_is_a_file(suffix, tmp_path):
    exif = PIL.Image.Exif()
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (51.0, 26.0, 7.0)}

    def adding(marker, body):
        return lambda p: p[:2] + struct.pack(">BBH", 255, marker, len(body) + 2) + body + p[2:]

    edits = {
        "gps": adding(0xE1, exif.tobytes()),
        "user_data": adding(0xFE, PLACE),
        "extra_data": lambda packet: packet + PLACE,
    }
    for kind, edit in edits.items():
        assert kinds(encoded(tmp_path / f"a.{suffix}", "mjpeg", edit=edit)) == [kind]


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "mov", "nut"])
def test_chapter_titles(suffix, tmp_path):
    chapter = {"id": 1, "start": 0, "end": 4, "time_base": Fraction(1, 25)}
    chapters = [chapter | {"metadata": {"title": "Ann at home"}}]
    path = encoded(tmp_path / f"a.{suffix}", dress=lambda file: file.set_chapters(chapters))
    assert "chapters" in kinds(path)


@pytest.mark.parametrize("suffix", ["mov", "mp4"])
def test_a_timecode_is_the_only_harmless_data_track(suffix, tmp_path):
    path = tmp_path / f"a.{suffix}"
    encoded(path, dress=lambda file: file.metadata.update(timecode="01:00:00:00"))
    assert kinds(path) == []
    head, _, tail = path.read_bytes().rpartition(b"tmcd")
    path.write_bytes(head + b"rtmd" + tail)
    assert "data_track" in kinds(path)


def test_any_tag_of_the_original_that_is_not_technical(tmp_path):
    path = encoded(tmp_path / "a.mkv", dress=lambda file: file.metadata.update(PATIENT="Ann"))
    assert kinds(path, path) == ["metadata"]


def test_an_audited_picture_track_is_no_leak(tmp_path):
    path = video(tmp_path / "a.mp4", second_stream)
    assert (kinds(path), find_leaks(path, audited_tracks={0, 1})) == (["second_video"], [])


@pytest.mark.parametrize(("width", "expected"), [(128, []), (64, ["hidden_pixels"])])
def test_a_clean_aperture(width, expected, tmp_path):
    parents = b"moov trak mdia minf stbl stsd avc1".split()
    aperture = struct.pack(">8I", width, 1, 96, 1, 0, 1, 0, 1)
    assert kinds(with_box(encoded(tmp_path / "a.mp4"), parents, b"clap", aperture)) == expected


def test_a_crop_tag_in_matroska(tmp_path):
    parents = b"moov trak mdia minf stbl stsd avc1".split()
    aperture = struct.pack(">8I", 128, 1, 48, 1, 0, 1, 0, 1)
    tagged = with_box(encoded(tmp_path / "a.mp4"), parents, b"clap", aperture)
    assert kinds(remuxed(tagged, tmp_path / "a.mkv", "null")) == ["hidden_pixels"]


def remuxed(source, target, bitstream_filter):
    with av.open(str(source)) as given, av.open(str(target), "w") as written:
        stream = written.add_stream_from_template(given.streams.video[0])
        edit = BitStreamFilterContext(bitstream_filter, given.streams.video[0], stream)
        for packet in [p for each in given.demux() if each.size for p in edit.filter(each)]:
            packet.stream = stream
            written.mux(packet)
    return target


@pytest.mark.parametrize(("codec", "name", "rows"), [(X264, "h264", 16), (X265, "hevc", 32)])
def test_a_codec_may_crop_only_its_padding(codec, name, rows, tmp_path):
    assert kinds(encoded(tmp_path / "padded.mp4", codec, size=(130, 98))) == []
    whole = encoded(tmp_path / "a.mp4", codec)
    cropped = remuxed(whole, tmp_path / "b.mp4", f"{name}_metadata=crop_bottom={rows}")
    assert kinds(cropped) == ["hidden_pixels"]


def test_interlaced_h264_is_padded_further(tmp_path):
    settings = {"x264-params": "interlaced=1"}
    assert kinds(encoded(tmp_path / "a.ts", size=(128, 80), settings=settings)) == []


@pytest.mark.parametrize("parents", [[b"moov"], [b"moov", b"udta"], [b"moov", b"trak"]])
def test_a_small_unknown_box_in_the_header(parents, tmp_path):
    assert kinds(with_box(encoded(tmp_path / "a.mp4"), parents, b"gps ", PLACE)) == ["extra_data"]


@pytest.mark.parametrize(
    ("more", "expected"),
    [("", []), ('G:FirstPhotoDate="2020"', ["xmp"]), ('G:PoseRollDegrees="Ann"', ["xmp"])],
)
@pytest.mark.parametrize("suffix", ["jpg", "webp", "heic", "avif", "mp4"])
def test_a_bare_projection_is_no_leak(suffix, more, expected, tmp_path):
    path, packet = tmp_path / f"a.{suffix}", PANORAMA.format(more).encode()
    if suffix == "mp4":
        with_box(encoded(path), [b"moov", b"trak"], b"uuid", b"sixteen byte id." + packet)
    else:
        saved(path, xmp=packet)
    assert kinds(path) == expected


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        *[(s, {}) for s in ("jpg", "png", "webp", "bmp", "heic", "avif", "ppm", "jp2", "gif")],
        ("jp2", {"no_jp2": True, "tile_size": (64, 64)}),
        ("tif", {}),
        ("tif", {"big_tiff": True}),
        *[("tif", {"compression": name}) for name in ("jpeg", "tiff_lzw")],
        ("tif", {"save_all": True, "append_images": [PICTURE] * 2}),
        ("tif", {"save_all": True, "append_images": [PICTURE], "compression": "tiff_lzw"}),
    ],
)
def test_a_still_passes_until_anything_follows_it(suffix, options, tmp_path):
    path = saved(tmp_path / f"a.{suffix}", **options)
    assert kinds(path, path) == []
    assert kinds(appended(path, PLACE)) == ["extra_data"]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp", "webp", "jp2", "ppm"])
def test_what_opencv_writes_passes(suffix, tmp_path):
    assert cv2.imwrite(str(tmp_path / f"a.{suffix}"), COVERED[0])
    assert kinds(tmp_path / f"a.{suffix}") == []


@pytest.mark.parametrize("content", [b"P1 2 2 1 0 01\n", b"P2 2 1 255 7 200\n", b"P4 9 1\nab"])
def test_the_end_of_plain_and_bilevel_netpbm(content, tmp_path):
    (path := tmp_path / "a.pnm").write_bytes(content)
    assert kinds(path) == []
    assert kinds(appended(path, content)) == ["extra_data"]


def test_the_old_pixels_of_a_tiff_that_was_edited_in_place(tmp_path):
    path = saved(tmp_path / "a.tif")
    with PIL.Image.open(path) as image:
        (old,) = image.tag_v2[273]
    entry = struct.pack("<HHI", 273, 4, 1)
    replaced(path, entry + struct.pack("<I", old), entry + struct.pack("<I", path.stat().st_size))
    assert kinds(appended(path, bytes(COVERED[0].size))) == ["extra_data"]


def test_bytes_within_the_last_box_of_a_jpeg_2000(tmp_path):
    path = saved(tmp_path / "a.jp2")
    data = path.read_bytes()
    start = data.index(b"jp2c") - 4
    path.write_bytes(data[:start] + bytes(4) + data[start + 4 :])
    assert kinds(path) == []
    assert kinds(appended(path, PLACE)) == ["extra_data"]


def test_small_unknown_blocks_in_stills(tmp_path):
    assert kinds(with_segment(tmp_path / "a.jpg", 0xE7, PLACE)) == ["extra_data"]
    body = b"gdAT" + PLACE
    chunk = struct.pack(">I", len(PLACE)) + body + struct.pack(">I", zlib.crc32(body))
    end = b"\0\0\0\0IEND"
    assert kinds(replaced(saved(tmp_path / "a.png"), end, chunk + end)) == ["extra_data"]
    assert kinds(saved(tmp_path / "a.tif", tiffinfo={65000: PLACE})) == ["extra_data"]


@pytest.mark.parametrize("size", [(33, 21), (321, 241)])
@pytest.mark.parametrize("suffix", ["heic", "avif"])
def test_heif_may_have_padding_and_transparency(suffix, size, tmp_path):
    picture = PICTURE.resize(size)
    picture.putalpha(picture.getchannel(0))
    picture.save(saved(tmp_path / f"a.{suffix}"))
    assert kinds(tmp_path / f"a.{suffix}") == []


def test_a_heif_that_is_cropped_by_its_tag(tmp_path):
    PICTURE.resize((321, 241)).save(path := saved(tmp_path / "a.heic"))
    replaced(path, b"clap" + struct.pack(">I", 321), b"clap" + struct.pack(">I", 161))
    assert kinds(path) == ["hidden_pixels"]


def test_a_heif_item_that_is_no_part_of_the_picture(tmp_path):
    """As a gain map is: the alpha plane stands in for it, once nothing ties it to the picture."""
    picture = PICTURE.copy()
    picture.putalpha(picture.getchannel(0))
    picture.save(path := tmp_path / "a.avif")
    assert kinds(replaced(path, b"auxl", b"dimg")) == ["second_image"]


def test_a_heif_whose_codec_holds_a_larger_picture(tmp_path):
    path = saved(tmp_path / "a.heic")
    replaced(path, struct.pack(">4sII", b"ispe", 0, 320), struct.pack(">4sII", b"ispe", 0, 256))
    assert kinds(path) == ["hidden_pixels"]


@pytest.mark.parametrize(("width", "expected"), [(320, []), (260, ["hidden_pixels"])])
def test_tiles_that_reach_far_beyond_the_picture(width, expected, tmp_path):
    PICTURE.resize((width, 128)).save(path := saved(tmp_path / "a.heic"), tile_size=64)
    assert kinds(path) == expected
