"""Footage is published as players show it, and what `apply` writes passes an audit."""

import os
import struct
from fractions import Fraction

import av
import numpy as np
import PIL.Image
import pytest

import veilmeter
from tests.media.clips import decode, encode, everything, scene
from veilmeter import Boxes, InputError
from veilmeter.media import open_source
from veilmeter.media.projection import Projection
from veilmeter.media.still import opened_still
from veilmeter.media.timing import Timing

BOX = (8, 8, 32, 32)


def boxes_of(source):
    """A target of its own in each picture track."""
    cameras = open_source(source).cameras
    tracks = [number for number, frames in enumerate(cameras, 1) for _ in frames]
    return Boxes.of(np.arange(len(tracks)), [BOX] * len(tracks), tracks)


def audited(source, out, **options):
    return veilmeter.audit(source, out, boxes=boxes_of(source), search=False, **options)


def published(source, out, **options):
    """The result of `apply`, whose output must pass."""
    result = veilmeter.apply(source, out, boxes=boxes_of(source), **options)
    audit = audited(source, out, accept=["audio"])
    assert audit.verdict == "pass", audit.reasons
    return result


def remux(out, *inputs, edit=lambda packet: None):
    """Every stream of these files, in one."""
    files = [av.open(str(path)) for path in inputs]
    with av.open(str(out), "w") as output:
        copies = {s: output.add_stream_from_template(s) for file in files for s in file.streams}
        for packet in (packet for file in files for packet in file.demux() if packet.size):
            edit(packet)
            packet.stream = copies[packet.stream]
            output.mux(packet)
    for file in files:
        file.close()
    return out


def with_video_elements(path, elements):
    """Put Matroska elements into a live file's `Video` element."""
    content = bytearray(path.read_bytes())
    tracks = content.rindex(b"\x16\x54\xae\x6b")
    entry = content.index(b"\xae\x01\0\0", tracks)
    video = content.index(b"\xe0", content.index(b"V_", entry))
    growth = len(elements)
    for start in (video + 1, entry + 1, tracks + 4):
        width = 9 - content[start].bit_length()
        length = int.from_bytes(content[start : start + width]) & (2 ** (7 * width) - 1)
        inside = elements if start == video + 1 else b""
        content[start : start + width] = (1 << 56 | length + growth).to_bytes(8) + inside
        growth += 8 - width
    path.write_bytes(content)
    return path


def live(path, frames, pix_fmt="yuv420p", **more):
    container = {"live": "1", "write_crc32": "0"}
    return encode(path, frames, "ffv1", pix_fmt, container=container, **more)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_frames_that_share_a_timestamp_keep_the_video_s_length(tmp_path, suffix):
    def in_pairs(packet):
        packet.pts = packet.dts = packet.pts // 80 * 80

    even = encode(tmp_path / "even.mkv", options={"bf": "0"})
    source = remux(tmp_path / "in.mkv", even, edit=in_pairs)
    published(source, tmp_path / f"out{suffix}")
    assert np.allclose(open_source(tmp_path / f"out{suffix}").times, np.arange(30) / 25)


def test_spreading_repeats_moves_no_other_frame(rng):
    for _ in range(50):
        stamps = np.cumsum(rng.choice([0, 0, 1, 2, 40], 30))
        spread = Timing(stamps, 1, Fraction(1, 25), Fraction(25)).without_repeats()
        firsts = np.unique(stamps, return_index=True)[1]
        assert (np.diff(spread.stamps) > 0).all()
        assert np.allclose(spread.seconds[firsts], (stamps[firsts] - stamps[0]) / 25)


def two_cameras(tmp_path, suffix=".mp4", **second):
    front = encode(tmp_path / "front.mp4", scene(10, 128, 96), sound="aac")
    rear = encode(tmp_path / "rear.mp4", **({"frames": scene(10, 128, 96, seed=1)} | second))
    return remux(tmp_path / f"in{suffix}", front, rear), front, rear


@pytest.mark.parametrize(
    ("suffix", "second"),
    [
        (".mp4", {}),
        (".ts", {}),
        (".mkv", {"frames": scene(7, 96, 64, seed=1), "rate": 15, "pix_fmt": "yuv420p10le"}),
        (".mov", {"turn": (90, False)}),
    ],
)
def test_every_picture_track_is_covered_and_kept(tmp_path, suffix, second):
    source, *parts = two_cameras(tmp_path, suffix, **second)
    expected = [frame for part in parts for frame in everything(open_source(part))]
    assert all(map(np.array_equal, everything(open_source(source)), expected))
    out = tmp_path / f"out{suffix}"
    published(source, out, keep_audio=True)
    assert open_source(out).cameras == (range(10), range(10, len(expected)))
    for after, before in zip(everything(open_source(out)), expected, strict=True):
        assert after[10:38, 10:38].mean() < 8
        assert np.abs(after[52:].astype(int) - before[52:]).mean() < 5


@pytest.mark.parametrize("frames", [range(10), range(0, 10, 3)])
def test_a_track_that_given_boxes_do_not_reach_is_not_published(tmp_path, frames):
    source, out = two_cameras(tmp_path)[0], tmp_path / "out.mp4"
    boxes = Boxes.of(frames, [BOX] * len(frames))
    result = veilmeter.apply(source, out, boxes=boxes, allow_empty=True)
    assert open_source(out).cameras == (range(10),)
    assert any("picture track 2" in note and "left out" in note for note in result.notes)
    assert veilmeter.audit(source, out, boxes=boxes, search=False).verdict == "pass"


def test_the_audit_judges_every_picture_track(tmp_path):
    source, front, rear = two_cameras(tmp_path)
    published(front, tmp_path / "covered.mp4")
    out = remux(tmp_path / "out.mp4", tmp_path / "covered.mp4", rear)
    assert audited(source, out).files[0].exposed_frames == list(range(10, 20))
    unseen = veilmeter.audit(source, out, boxes=boxes_of(front), search=False)
    assert [leak.kind for leak in unseen.files[0].leaks] == ["second_video"]


def test_evaluate_scores_boxes_of_the_first_track_as_if_it_were_alone(tmp_path):
    source, front, _ = two_cameras(tmp_path)
    both, alone = (
        veilmeter.evaluate(path, boxes=boxes_of(front), filters=["blur=4"]).table().rows
        for path in (source, front)
    )
    assert [row[1:] for row in both] == [row[1:] for row in alone]


def resized_midway(tmp_path, later):
    parts = [
        encode(tmp_path / f"{seed}.ts", scene(9, *size, seed=seed))
        for seed, size in enumerate([(96, 64), later])
    ]
    (tmp_path / "in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    return tmp_path / "in.ts", decode(parts[1])


@pytest.mark.parametrize("later", [(192, 128), (48, 32), (128, 64)])
def test_frames_of_another_size_get_that_of_the_first(tmp_path, later):
    source, originals = resized_midway(tmp_path, later)
    assert "size changes" in " ".join(published(source, tmp_path / "out.mp4").notes)
    assert "size" not in " ".join(published(tmp_path / "0.ts", tmp_path / "steady.mp4").notes)
    frames = [PIL.Image.fromarray(frame).convert("L") for frame in decode(tmp_path / "out.mp4")]
    assert [frame.size for frame in frames] == [(96, 64)] * 18
    expected = np.array(PIL.Image.fromarray(originals[-1]).convert("L").resize((96, 64)), int)
    assert np.abs(np.array(frames[-1]) - expected)[:, 52:].mean() < 5


def test_a_camera_that_is_turned_midway_gets_bars(tmp_path):
    source, originals = resized_midway(tmp_path, (32, 64))
    last = everything(open_source(source))[-1]
    assert last[:, :32].max() == last[:, 64:].max() == 0
    assert np.array_equal(last[:, 32:64], originals[-1])


def test_a_protected_file_is_not_audited_scaled_down(tmp_path):
    source, _ = resized_midway(tmp_path, (192, 128))
    (tmp_path / "copy.ts").write_bytes(source.read_bytes())
    with pytest.raises(InputError, match="grows by frame"):
        audited(source, tmp_path / "copy.ts")


@pytest.mark.parametrize("suffix", [".ts", ".mkv", ".mp4"])
def test_a_lost_tail_is_told_and_only_an_original_may_have_one(tmp_path, suffix):
    fragments = {"movflags": "frag_keyframe+empty_moov"} if suffix == ".mp4" else None
    source = encode(tmp_path / f"in{suffix}", sound="aac", container=fragments)
    out = tmp_path / f"out{suffix}"
    os.truncate(source, source.stat().st_size * 3 // 4 | 1)
    result = published(source, out, keep_audio=True)
    assert any("cut short" in note for note in result.files[0].notes)
    os.truncate(out, out.stat().st_size * 3 // 4 | 1)
    with pytest.raises(InputError, match="is truncated"):
        audited(source, out)


@pytest.mark.parametrize(
    ("left", "top", "pix_fmt", "degrees"),
    [(32, 8, "yuv420p", 0), (31, 7, "yuv420p", 0), (32, 8, "yuv422p10le", 90), (5, 3, "bgr0", 180)],
)
def test_what_a_crop_tag_hides_is_not_published(tmp_path, left, top, pix_fmt, degrees):
    source = live(tmp_path / "in.mkv", scene(3, 128, 96), pix_fmt, turn=(degrees, False))
    expected = np.rot90(decode(source)[2][top:-4, left:-10], degrees // 90)
    sides = {0xAA: 4, 0xBB: top, 0xCC: left, 0xDD: 10}
    with_video_elements(source, b"".join(bytes([0x54, n, 0x81, v]) for n, v in sides.items()))
    published(source, tmp_path / "out.mkv")
    last = decode(tmp_path / "out.mkv")[2]
    assert last.shape == expected.shape
    assert np.abs(last.astype(int) - expected)[52:].mean() < 3


@pytest.mark.parametrize("turn", [1, 6])
def test_an_avif_is_cropped_by_its_tag(tmp_path, turn):
    path, exif = tmp_path / "in.avif", PIL.Image.Exif()
    exif[0x112] = turn
    # A colour profile makes room for the tag: its box is overwritten.
    PIL.Image.fromarray(scene(1, 128, 96)[0]).save(path, icc_profile=b"x" * 28, exif=exif)
    expected = np.rot90(np.array(PIL.Image.open(path))[20:80, 8:72], -(turn == 6))
    aperture = b"clap" + struct.pack(">4IiIiI", 64, 1, 60, 1, -24, 1, 2, 1)
    content = bytearray(path.read_bytes().replace(b"colrprof" + b"x" * 28, aperture))
    links = content.index(b"ipma") + 14
    for at in range(links + 1, links + 1 + content[links]):
        content[at] |= 0x80  # A transformation must be marked as essential.
    path.write_bytes(content)
    assert np.array_equal(everything(open_source(path)), [expected])
    published(path, tmp_path / "out.avif")


def test_an_avif_past_pillow_s_own_limit_is_read(tmp_path, monkeypatch):
    PIL.Image.fromarray(scene(1)[0]).save(tmp_path / "a.avif")
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 96 * 64 + 1)
    assert everything(open_source(tmp_path / "a.avif"))[0].shape == (64, 96, 3)


def on_sphere(tmp_path, pix_fmt="yuv420p"):
    """Equirectangular, turned by 20 degrees, with one eye above the other."""
    projection = b"\x76\x71\x81\x01" + b"\x76\x73\x84" + struct.pack(">f", 20)
    elements = b"\x53\xb8\x81\x03" + b"\x76\x70\x8b" + projection
    return with_video_elements(live(tmp_path / "in.mkv", scene(3, 128, 64), pix_fmt), elements)


@pytest.mark.parametrize(
    ("suffix", "pix_fmt"),
    [(s, "yuv420p") for s in (".mp4", ".mov", ".mkv", ".webm")] + [(".mp4", "yuv420p10le")],
)
def test_a_360_video_stays_one(tmp_path, suffix, pix_fmt):
    source, out = on_sphere(tmp_path, pix_fmt), tmp_path / f"out{suffix}"
    assert any("360" in note for note in published(source, out).notes) == (suffix == ".mov")
    assert open_source(out).spherical
    with av.open(str(out)) as file:
        found = Projection.of(file.streams.video[0])
    if suffix == ".mp4":  # FFmpeg reads Apple's tag over this one, which has the pose.
        assert b"prhd" + struct.pack(">ii", 0, 20 * 2**16) in out.read_bytes()
        assert b"st3d" + struct.pack(">ib", 0, 1) in out.read_bytes()
    elif suffix != ".mov":
        assert (found.yaw, found.stereo) == (20 * 2**16, 2)


def test_a_container_without_projections_is_told_of(tmp_path):
    notes = published(on_sphere(tmp_path), tmp_path / "out.ts").notes
    assert any("360 projection was dropped" in note for note in notes)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"])
def test_a_360_photo_keeps_its_projection_and_no_other_tag(tmp_path, suffix):
    xmp = (
        b'<x:xmpmeta><rdf:Description GPano:ProjectionType="equirectangular" dc:creator="SECRET" '
        b'GPano:PoseHeadingDegrees="271"><GPano:FullPanoWidthPixels>128</GPano:FullPanoWidthPixels>'
    )
    source, out = tmp_path / "in.jpg", tmp_path / f"out{suffix}"
    PIL.Image.fromarray(scene(1, 128, 64)[0]).save(source, xmp=xmp, quality=95)
    published(source, out)
    assert open_source(out).spherical
    with opened_still(out) as image:
        assert b'FullPanoWidthPixels="128"' in image.info["xmp"]
        assert b"SECRET" not in image.info["xmp"]
        assert b"Heading" not in image.info["xmp"]


@pytest.mark.parametrize("obstacle", ["unknown", "not for MP4"])
def test_the_sound_that_can_be_kept_is_kept(tmp_path, obstacle):
    first = encode(tmp_path / "a.mov", sound="aac")
    with av.open(str(tmp_path / "b.wav"), "w") as file:
        voice = file.add_stream("pcm_alaw", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        file.mux(voice.encode(silence) + voice.encode(None))
    source = remux(tmp_path / "in.mov", first, tmp_path / "b.wav")
    if obstacle == "unknown":
        source.write_bytes(source.read_bytes().replace(b"alaw", b"zzzz"))
    result = published(source, tmp_path / "out.mp4", keep_audio=True)
    assert any("Sound track 2 was left out" in note for note in result.notes)
    with av.open(str(tmp_path / "out.mp4")) as file:
        assert [track.codec_context.name for track in file.streams.audio] == ["aac"]


@pytest.mark.parametrize(("matrix", "name"), [(8, "YCgCo"), (10, "constant lum"), (14, "ICtCp")])
def test_a_foreign_colour_matrix_is_named(tmp_path, matrix, name):
    def tag(file):
        file.streams.video[0].codec_context.colorspace = matrix

    with pytest.raises(InputError, match=name):
        open_source(encode(tmp_path / "a.mp4", scene(2), prepare=tag))


@pytest.mark.parametrize("name", ["a.dng", "a.CR3", "a.nef", "renamed.tif"])
def test_a_raw_photo_is_named(tmp_path, name):
    preview = PIL.Image.fromarray(scene(1)[0])
    preview.save(tmp_path / name, "TIFF", tiffinfo={50706: b"\1\4\0\0"})
    with pytest.raises(InputError, match="camera's raw file"):
        open_source(tmp_path / name)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("name", ["p.jpg", "p.mp4"])
def test_a_pipe_is_refused(tmp_path, name):
    os.mkfifo(tmp_path / name)
    with pytest.raises(InputError, match="is a pipe"):
        open_source(tmp_path / name)


@pytest.mark.parametrize(
    ("suffix", "turn", "shape"), [(".tif", 1, 0.5), (".jpg", 6, 2), (".png", 1, 0.5)]
)
def test_a_still_s_pixel_shape_is_that_of_the_upright_picture(tmp_path, suffix, turn, shape):
    exif = PIL.Image.Exif()
    exif[0x112] = turn
    PIL.Image.fromarray(scene(1)[0]).save(tmp_path / f"a{suffix}", dpi=(200, 100), exif=exif)
    source = open_source(tmp_path / f"a{suffix}")
    assert source.pixel_shape == pytest.approx(shape, 0.001)
    assert source.orientations[0].transpose == (turn == 6)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(
    ("kind", "private", "box"),
    [(2, (0, 0, 4), b"cbmp"), (1, (0, 0, 0, 2**30, 2**30), b"equi")],
    ids=["cube", "half"],
)
def test_other_projections_are_kept(tmp_path, suffix, kind, private, box):
    numbers = struct.pack(f">{len(private)}I", *private)
    inner = bytes([0x76, 0x71, 0x81, kind, 0x76, 0x72, 0x80 | len(numbers)]) + numbers
    element = bytes([0x76, 0x70, 0x80 | len(inner)]) + inner
    source = with_video_elements(live(tmp_path / "in.mkv", scene(3, 128, 64)), element)
    published(source, tmp_path / f"out{suffix}")
    assert (box * (suffix == ".mp4") + numbers) in (tmp_path / f"out{suffix}").read_bytes()


def test_a_matrix_tag_that_means_nothing_is_ignored(tmp_path):
    def tag(file):
        file.streams.video[0].codec_context.colorspace = 3

    tagged = encode(tmp_path / "a.mp4", scene(2), prepare=tag)
    assert np.array_equal(
        everything(open_source(tagged)), decode(encode(tmp_path / "b.mp4", scene(2)))
    )
    published(tagged, tmp_path / "out.mp4")
