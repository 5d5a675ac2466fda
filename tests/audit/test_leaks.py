"""Hidden leaks, in files that are made byte by byte or by other libraries."""

import struct
from fractions import Fraction
from io import BytesIO

import av
import numpy as np
import PIL.Image
import pillow_heif
import pytest
from av.bitstream import BitStreamFilterContext
from av.stream import Disposition
from PIL.ExifTags import GPS, IFD
from PIL.ExifTags import Base as Tag
from PIL.PngImagePlugin import PngInfo

import veilmeter
from tests.audit.footage import clip, treated, write
from veilmeter.media.leaks import find_leaks

FRAMES, BOXES = clip(12)
COVERED = treated(FRAMES, BOXES)
PICTURE = PIL.Image.fromarray(COVERED[0])
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"></x:xmpmeta>'


def kinds(path, original=None):
    return sorted(leak.kind for leak in find_leaks(path, original))


def saved(path, **options):
    pillow_heif.register_heif_opener(thumbnails=False)
    PICTURE.save(path, **options)
    return path


def jpeg():
    stream = BytesIO()
    PIL.Image.fromarray(FRAMES[0]).resize((80, 60)).save(stream, "JPEG")
    return stream.getvalue()


def appended(path, content):
    path.write_bytes(path.read_bytes() + content)
    return path


def with_segment(path, marker, body):
    plain = saved(path).read_bytes()
    path.write_bytes(plain[:2] + struct.pack(">BBH", 255, marker, len(body) + 2) + body + plain[2:])
    return path


def video(path, dress=lambda container: (), **options):
    """`dress` adds streams or tags, and gives the packets that go with them."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libx264", 25)
        stream.codec_context.width, stream.codec_context.height = 320, 240
        packets = dress(container) or ()
        for frame in COVERED:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
        container.mux(list(packets))
    return path


def sound(container):
    stream = container.add_stream("aac", 8000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
    frame.sample_rate = 8000
    return [*stream.encode(frame), *stream.encode()]


def telemetry(container):
    packet = av.Packet(b"\x06\x0e\x2b\x34" + bytes(40))
    packet.stream = container.add_data_stream("klv")
    packet.pts = packet.dts = 0
    packet.time_base = Fraction(1, 25)
    return [packet]


def second_stream(container, codec="libx264", pixels="yuv420p", disposition=None):
    stream = container.add_stream(codec, 25)
    context = stream.codec_context
    context.width, context.height, context.pix_fmt = 80, 60, pixels
    if disposition:
        stream.disposition = disposition
    return [*stream.encode(av.VideoFrame.from_ndarray(FRAMES[0], "rgb24")), *stream.encode()]


@pytest.mark.parametrize(
    "suffix", ["jpg", "png", "webp", "tif", "bmp", "heic", "avif", "ppm", "jp2"]
)
def test_a_plain_still_has_none(suffix, tmp_path):
    assert kinds(saved(tmp_path / f"a.{suffix}")) == []


def test_harmless_jpeg_traits_are_no_leak(tmp_path):
    exif = PIL.Image.Exif()
    exif[Tag.Orientation] = 1
    path = saved(tmp_path / "a.jpg", progressive=True, exif=exif, restart_marker_rows=1)
    assert kinds(appended(path, bytes(100))) == []


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic", "avif"])
def test_gps(suffix, tmp_path):
    exif = PIL.Image.Exif()
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (51.0, 26.0, 7.0)}
    (leak,) = find_leaks(saved(tmp_path / f"a.{suffix}", exif=exif.tobytes()))
    assert leak.kind == "gps"
    assert "51" not in leak.detail


def test_exif_thumbnail(tmp_path):
    small = jpeg()
    second = struct.pack(">HHHIIHHIII", 2, 513, 4, 1, 44, 514, 4, 1, len(small), 0)
    body = b"Exif\0\0MM\0*" + struct.pack(">IHI", 8, 0, 14) + second + small
    assert kinds(with_segment(tmp_path / "a.jpg", 0xE1, body)) == ["thumbnail"]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
def test_xmp(suffix, tmp_path):
    text = PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    options = {"png": {"pnginfo": text}, "tif": {"tiffinfo": {700: XMP}}}.get(suffix, {"xmp": XMP})
    assert kinds(saved(tmp_path / f"a.{suffix}", **options)) == ["xmp"]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic", "tif", "bmp", "ppm", "jp2"])
def test_a_video_or_a_picture_after_a_still(suffix, tmp_path):
    movie = write(tmp_path / "v.mp4", FRAMES[:2]).read_bytes()
    assert kinds(appended(saved(tmp_path / f"a.{suffix}"), movie)) == ["appended_video"]
    assert kinds(appended(saved(tmp_path / f"b.{suffix}"), jpeg())) == ["second_image"]


def test_other_pictures_within(tmp_path):
    more = {"save_all": True, "append_images": [PIL.Image.fromarray(FRAMES[0])]}
    assert kinds(saved(tmp_path / "a.jpg", format="MPO", **more)) == ["second_image"]
    assert kinds(saved(tmp_path / "a.heic", **more)) == ["second_image"]
    assert kinds(with_segment(tmp_path / "b.jpg", 0xE5, b"vendor" + jpeg())) == ["second_image"]
    assert kinds(with_segment(tmp_path / "c.jpg", 0xE3, bytes(range(256)) * 9)) == ["extra_data"]
    heif = pillow_heif.from_pillow(PICTURE)
    heif.info["thumbnails"] = [64]
    heif.save(tmp_path / "b.heic")
    assert kinds(tmp_path / "b.heic") == ["thumbnail"]


def test_a_real_flir_picture(data):
    assert "flir_data" in kinds(data / "thermal-stills" / "flir_example.jpg")


def test_text_leaks_only_if_it_came_from_the_original(tmp_path):
    original = saved(tmp_path / "o.jpg", comment="Ann at home")
    assert kinds(saved(tmp_path / "a.jpg", comment="Ann at home"), original) == ["metadata"]
    assert kinds(saved(tmp_path / "b.jpg", comment="Covered by a tool"), original) == []


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "avi", "ts", "flv"])
def test_a_plain_video_has_none(suffix, tmp_path):
    assert kinds(video(tmp_path / f"a.{suffix}")) == []


@pytest.mark.parametrize("flags", ["faststart", "frag_keyframe+empty_moov"])
def test_nor_has_an_mp4_that_is_laid_out_for_streaming(flags, tmp_path):
    assert kinds(video(tmp_path / "a.mp4", movflags=flags)) == []


@pytest.mark.parametrize(
    ("name", "dress", "kind"),
    [
        ("a.mp4", sound, "audio"),
        ("a.mp4", second_stream, "second_video"),
        ("a.ts", telemetry, "data_track"),
        (
            "a.mp4",
            lambda c: second_stream(c, "png", "rgb24", Disposition.attached_pic),
            "cover_art",
        ),
        ("a.mp4", lambda c: c.metadata.update(location="+51.4400-000.9400/"), "gps"),
        ("a.mkv", lambda c: c.metadata.update(LOCATION="+51.4400-000.9400/"), "gps"),
        (
            "a.mkv",
            lambda c: c.add_attachment("a.bin", "application/x", b"data") and (),
            "attachment",
        ),
    ],
)
def test_tracks_and_tags(name, dress, kind, tmp_path):
    assert kinds(video(tmp_path / name, dress)) == [kind]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "flv"])
def test_the_original_after_the_video(suffix, tmp_path):
    path = appended(video(tmp_path / f"a.{suffix}"), write(tmp_path / "o.mp4", FRAMES).read_bytes())
    assert "appended_video" in kinds(path)


def test_frames_that_an_edit_list_hides(tmp_path):
    """A cut without re-encoding keeps the frames back to the last keyframe."""
    with (
        av.open(str(write(tmp_path / "whole.mp4", FRAMES))) as whole,
        av.open(str(tmp_path / "cut.mp4"), "w") as cut,
    ):
        stream = cut.add_stream_from_template(whole.streams.video[0])
        for packet in filter(lambda packet: packet.size, whole.demux()):
            packet.pts, packet.dts = (t - 5 * packet.duration for t in (packet.pts, packet.dts))
            packet.stream = stream
            cut.mux(packet)
    assert kinds(tmp_path / "cut.mp4") == ["hidden_frames"]


def test_a_leak_fails_the_audit_and_only_sound_can_be_accepted(tmp_path):
    path = video(tmp_path / "a.mp4", sound)
    result = veilmeter.audit(FRAMES, path, BOXES, search=False)
    assert (result.verdict, result.exposed_frames) == ("fail", [])
    result = veilmeter.audit(FRAMES, path, BOXES, search=False, accept="audio")
    assert (result.verdict, result.leaks[0].accepted) == ("pass", True)
    with pytest.raises(veilmeter.InputError, match="obscured, doubtful, audio, missing"):
        veilmeter.audit(FRAMES, path, BOXES, accept="gps")


@pytest.mark.parametrize("suffix", ["bmp", "ppm"])
def test_an_uncompressed_picture_after_another(suffix, tmp_path):
    path = saved(tmp_path / f"a.{suffix}")
    assert kinds(appended(path, path.read_bytes())) == ["extra_data"]


@pytest.mark.filterwarnings("ignore:Metadata Warning")
def test_iptc_outside_a_jpeg(tmp_path):
    caption, text = b"\x1c\x02\x78\x00\x03Ann", PngInfo()
    text.add_text("Raw profile type iptc", f"\niptc\n8\n{caption.hex()}", zip=True)
    assert kinds(saved(tmp_path / "a.png", pnginfo=text)) == ["extra_data"]
    assert kinds(saved(tmp_path / "a.tif", tiffinfo={Tag.IPTCNAA: caption})) == ["extra_data"]


def test_a_clear_frame_of_a_gif_that_only_browsers_show(tmp_path):
    more = {"save_all": True, "append_images": [PIL.Image.fromarray(FRAMES[0])]}
    path = saved(tmp_path / "a.gif", **more)
    with pytest.raises(veilmeter.InputError, match="state no delay"):
        veilmeter.audit(FRAMES[0], path, BOXES[:1], search=False)
    assert kinds(saved(tmp_path / "b.gif", duration=40, **more)) == []


@pytest.mark.parametrize(("rows", "expected"), [(8, []), (100, ["hidden_pixels"])])
def test_a_crop_without_re_encoding_keeps_the_whole_picture(rows, expected, tmp_path):
    with (
        av.open(str(write(tmp_path / "whole.mp4", FRAMES))) as whole,
        av.open(str(tmp_path / "cropped.mp4"), "w") as cropped,
    ):
        source = whole.streams.video[0]
        stream = cropped.add_stream_from_template(source)
        crop = BitStreamFilterContext(f"h264_metadata=crop_bottom={rows}", source, stream)
        for given in filter(lambda packet: packet.size, whole.demux()):
            for packet in crop.filter(given):
                packet.stream = stream
                cropped.mux(packet)
    assert kinds(tmp_path / "cropped.mp4") == expected
