from fractions import Fraction

import av
import numpy as np
import pytest

import veilmeter
from tests.media.clips import decode, encode, everything, scene, stored_frames
from veilmeter import Boxes, InputError
from veilmeter.media import open_source
from veilmeter.media.encoding import hdr_metadata
from veilmeter.media.planes import planes_of

BOX = (21.5, 11.2, 29.7, 19.5)  # Columns 21 to 51 and rows 11 to 30, rounded outward.
INSIDE = np.s_[11:31, 21:52]
HLG = {"colorspace": 9, "color_range": 1, "color_primaries": 9, "color_trc": 18}


def cover(source, out, **options):
    count = len(open_source(source))
    veilmeter.apply(
        source, out, boxes=Boxes.of(np.arange(count), [BOX] * count, 1), margin=0, **options
    )
    return out


def tinted(*shape):
    """A scene whose colours change gently, so that subsampling and palettes keep them."""
    return [frame[..., [0, 0, 0]] - np.uint8([0, 10, 30]) for frame in scene(*shape)]


def seconds(path, kind="video"):
    with av.open(str(path)) as file:
        packets = (p for p in file.demux(**{kind: 0}) if p.size)
        return sorted(p.pts * Fraction(str(p.time_base)) for p in packets)


@pytest.mark.parametrize("size", [(96, 64), (97, 65)])
@pytest.mark.parametrize(
    ("pix_fmt", "black"),
    [
        ("yuv420p", (16, 128, 128)),
        ("yuv422p10le", (64, 512, 512)),
        ("yuv444p16le", (4096, 32768, 32768)),
        ("yuva420p", (16, 128, 128, 255)),
        ("gbrp12le", (0, 0, 0)),
        ("gray", (0,)),
        ("gray16le", (0,)),
    ],
)
@pytest.mark.parametrize("filter", ["blank", "pixelate=8"])
def test_lossless_footage_changes_only_under_the_cover(tmp_path, pix_fmt, black, size, filter):
    source = encode(tmp_path / "in.mkv", scene(2, *size), "ffv1", pix_fmt)
    before, after = (
        stored_frames(source)[1],
        stored_frames(cover(source, tmp_path / "out.mkv", filter=filter))[1],
    )
    assert after.format.name == pix_fmt
    for old, new, level in zip(planes_of(before), planes_of(after), black, strict=True):
        down, across = np.round(np.divide(size[::-1], old.shape)).astype(int)
        place = np.s_[11 // down : 30 // down + 1, 21 // across : 51 // across + 1]
        expected = old.copy()
        expected[place] = level if filter == "blank" else new[place]
        assert np.array_equal(new, expected)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt", "options"),
    [
        ("a.mkv", "ffv1", "bgr0", {}),
        ("a.avi", "rawvideo", "bgr24", {}),
        ("a.mp4", "libx264rgb", "rgb24", {"qp": "0"}),
    ],
)
def test_lossless_rgb(tmp_path, name, codec, pix_fmt, options):
    frames = np.array(scene(3))
    source = encode(tmp_path / name, frames, codec, pix_fmt, options=options)
    frames[:, *INSIDE] = 0
    assert np.array_equal(decode(cover(source, tmp_path / f"out_{name}")), frames)


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le", "bgr0"])
@pytest.mark.parametrize("filter", ["pixelate=25%", "blur=9", "mask=0.5", "cartoon@30", "perturb"])
def test_a_filter_looks_as_it_does_in_evaluate(tmp_path, pix_fmt, filter):
    from veilmeter.filters import parse_setting

    tags = {"colorspace": 1, "color_range": 1} if "yuv" in pix_fmt else None
    source = encode(tmp_path / "in.mkv", tinted(1), "ffv1", pix_fmt, tags=tags)
    expected = parse_setting(filter).apply(decode(source)[0], (21, 11, 52, 31))
    got = decode(cover(source, tmp_path / "out.mkv", filter=filter))[0][INSIDE]
    assert np.abs(got.astype(int) - expected).mean() <= (4 if tags else 0)


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv444p10le", "yuv411p"])
@pytest.mark.parametrize(("matrix", "levels"), [(1, 1), (6, 2), (9, 1)])
@pytest.mark.parametrize("ellipse", [False, True])
def test_a_filter_keeps_a_flat_colour(tmp_path, pix_fmt, matrix, levels, ellipse):
    red = [np.full((64, 96, 3), (200, 40, 90), np.uint8)]
    tags = {"colorspace": matrix, "color_range": levels}
    source = encode(tmp_path / "in.mkv", red, "ffv1", pix_fmt, tags=tags)
    out = cover(source, tmp_path / "out.mkv", filter="blur=5", ellipse=ellipse)
    for old, new in zip(
        *(planes_of(stored_frames(path)[0]) for path in (source, out)), strict=True
    ):
        assert np.abs(new.astype(int) - old).max() <= 2 * 4 ** (old.itemsize - 1)


def test_the_fill_does_not_depend_on_what_it_covers(tmp_path, rng):
    outputs = []
    for number in range(2):
        frames = np.array(scene(5))
        frames[:, *INSIDE] = rng.integers(0, 256, (5, 20, 31, 3))
        source = encode(tmp_path / f"{number}.mkv", frames, "ffv1", "bgr0")
        outputs.append(cover(source, tmp_path / f"{number}.mp4").read_bytes())
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".avi", ".ts", ".webm", ".gif"])
@pytest.mark.parametrize("size", [(96, 70), (97, 65)])
def test_count_and_size_are_kept(tmp_path, suffix, size):
    source = encode(tmp_path / "in.webm", tinted(12, *size), "libvpx", options={"b": "2M"})
    out = open_source(cover(source, tmp_path / f"out{suffix}"))
    assert out.sizes.tolist() == [list(size)] * 12
    assert out.fps == pytest.approx(25)
    frames, expected = np.array(everything(out)), np.array(decode(source))
    assert frames[:, *INSIDE].mean() < 8
    assert np.abs(frames[:, 36:].astype(int) - expected[:, 36:]).mean() < 5


@pytest.mark.parametrize("name", ["raw.h264", "a.ts", "a.avi", "a.flv", "no_count.mkv"])
def test_other_containers_as_input(tmp_path, name):
    out = cover(encode(tmp_path / name), tmp_path / "out.mp4")
    assert seconds(out)[-1] - seconds(out)[0] == Fraction(29, 25)
    assert len(decode(out)) == 30


@pytest.mark.parametrize("kind", ["30.015", "variable", "late"])
def test_timestamps_are_kept(tmp_path, rng, kind):
    timing = {
        "30.015": {"rate": Fraction(30015, 1000)},
        "variable": {
            "stamps": np.cumsum([0, *rng.integers(1, 9000, 29)]).tolist(),
            "time_base": Fraction(1, 90000),
        },
        "late": {"stamps": range(50, 80)},
    }[kind]
    source = encode(tmp_path / "in.mp4", **timing)
    out = cover(source, tmp_path / "out.mp4")
    assert len(decode(out)) == 30
    assert seconds(out) == seconds(source)


@pytest.mark.parametrize("turn", [(90, False), (180, False), (270, True)])
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv422p"])
def test_a_phone_video_stored_sideways(tmp_path, turn, pix_fmt):
    source = encode(tmp_path / "in.mp4", scene(3), pix_fmt=pix_fmt, turn=turn)
    out = cover(source, tmp_path / "out.mp4", crf=0)
    expected = everything(open_source(source))[2]
    expected[INSIDE] = 0
    assert stored_frames(out)[0].rotation == 0
    assert np.abs(decode(out)[2].astype(int) - expected).mean() < 2


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov"])
@pytest.mark.parametrize(
    ("pix_fmt", "tags"),
    [
        ("yuv420p10le", HLG),
        ("yuv420p", {"colorspace": 1, "color_range": 2, "color_primaries": 1, "color_trc": 1}),
        ("yuv420p", {"colorspace": 6, "color_range": 1, "color_primaries": 6, "color_trc": 6}),
    ],
)
def test_depth_and_colour_tags_are_kept(tmp_path, suffix, pix_fmt, tags):
    source = encode(tmp_path / "in.mp4", scene(4, 128, 96), pix_fmt=pix_fmt, tags=tags)
    out = cover(source, tmp_path / f"out{suffix}")
    frame = stored_frames(out)[0]
    assert frame.format.name.replace("j", "") == pix_fmt
    assert {name: getattr(frame, name) for name in tags} == tags
    before, after = (everything(open_source(path))[3].astype(int) for path in (source, out))
    assert after[INSIDE].mean() < 8
    assert np.abs((after - before)[40:].mean(axis=(0, 1))).max() < 1


def test_hdr10_metadata_is_kept(tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = {"x265-params": f"log-level=none:master-display={display}:max-cll=900,300"}
    tags = HLG | {"color_trc": 16}
    source = encode(
        tmp_path / "in.mp4", scene(2), "libx265", "yuv420p10le", options=options, tags=tags
    )
    assert hdr_metadata(stored_frames(cover(source, tmp_path / "out.mp4"))[0]) == (
        display,
        "900,300",
    )


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_the_shape_of_pixels_is_kept(tmp_path, suffix):
    source = encode(tmp_path / "in.mp4", scene(2), tags={"sample_aspect_ratio": Fraction(4, 3)})
    with av.open(str(cover(source, tmp_path / f"out{suffix}"))) as file:
        assert str(file.streams.video[0].display_aspect_ratio) in ("2", "2/1")


def test_sound_is_dropped_unless_asked_for(tmp_path, caplog):
    source = encode(tmp_path / "in.mp4", sound="aac")
    with av.open(str(cover(source, tmp_path / "silent.mp4"))) as file:
        assert not file.streams.audio
    assert "sound was dropped" in caplog.text
    out = cover(source, tmp_path / "heard.mp4", keep_audio=True)
    assert (seconds(out), seconds(out, "audio")) == (seconds(source), seconds(source, "audio"))
    with av.open(str(source)) as before, av.open(str(out)) as after:
        assert [bytes(p) for p in before.demux(audio=0)] == [bytes(p) for p in after.demux(audio=0)]


@pytest.mark.parametrize(
    ("name", "suffix"), [("a.ts", ".mp4"), ("a.mp4", ".mkv"), ("a.mkv", ".mkv")]
)
def test_sound_stays_in_step(tmp_path, name, suffix):
    source = encode(tmp_path / name, sound="aac", stamps=range(7, 37))
    out = cover(source, tmp_path / f"out{suffix}", keep_audio=True)
    before, after = (seconds(path)[0] - seconds(path, "audio")[0] for path in (source, out))
    assert float(after) == pytest.approx(float(before), abs=0.001)


def test_no_sound_track(tmp_path, caplog):
    assert (
        len(decode(cover(encode(tmp_path / "in.mp4"), tmp_path / "out.mp4", keep_audio=True))) == 30
    )
    assert "sound" not in caplog.text


@pytest.mark.parametrize("suffix", [".mp4", ".ts"])
def test_sound_that_the_container_cannot_hold(tmp_path, suffix):
    source = encode(tmp_path / "in.mov", sound="pcm_alaw")
    with pytest.raises(InputError, match=r"Write a \.mkv"):
        cover(source, tmp_path / f"out{suffix}", keep_audio=True)
    assert list(tmp_path.iterdir()) == [source]


def test_nothing_else_gets_through(tmp_path):
    def add_secrets(file):
        file.metadata.update(location="+51.5-000.1/", title="SECRET")
        for stream in file.streams:
            stream.metadata.update(title="SECRET")
        file.add_attachment("cover.jpg", "application/octet-stream", b"SECRET picture")

    source = encode(tmp_path / "in.mkv", sound="aac", prepare=add_secrets)
    source.write_bytes(source.read_bytes() + b"SECRET appended video")
    out = cover(source, tmp_path / "out.mkv", keep_audio=True)
    assert b"SECRET" not in out.read_bytes()
    assert b"+51.5" not in out.read_bytes()
    with av.open(str(out)) as file:
        assert [stream.type for stream in file.streams] == ["video", "audio"]


def test_thermal_video_keeps_its_sixteen_bits(tmp_path):
    frames = np.array(scene(3))[..., 0].astype(np.uint16) + 7000
    source = encode(tmp_path / "in.mkv", frames, "ffv1", "gray16le")
    with pytest.raises(InputError, match="16-bit grey"):
        cover(source, tmp_path / "out.mp4")
    result = veilmeter.apply(
        source, tmp_path / "out.mkv", boxes=Boxes.of(1, BOX), margin=0, filter="mask=0.9"
    )
    low = frames.min()
    frames[1][INSIDE] = (frames[1][INSIDE] - low + 5) // 10 + low
    assert np.array_equal(decode(tmp_path / "out.mkv", "gray16le"), frames)
    assert result.files[0].detail_max > 0.5


@pytest.mark.parametrize(
    ("suffix", "pix_fmt", "crf"),
    [
        (".mp4", "yuv420p", 18),
        (".mp4", "yuv420p10le", 18),
        (".mkv", "yuv420p", 0),
        (".webm", "yuv420p", 18),
    ],
)
def test_the_number_of_threads_changes_no_byte(tmp_path, suffix, pix_fmt, crf):
    source = encode(tmp_path / "in.mp4", scene(12, 640, 480), pix_fmt=pix_fmt)
    files = [cover(source, tmp_path / f"{jobs}{suffix}", jobs=jobs, crf=crf) for jobs in (1, 2, 16)]
    assert len({file.read_bytes() for file in files}) == 1


def test_a_damaged_video_leaves_no_output(tmp_path, cli):
    source = encode(tmp_path / "in.mp4", scene(30, 320, 240))
    content = bytearray(source.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 3000] = bytes(3000)
    source.write_bytes(content)
    (tmp_path / "b.txt").write_text("1,1,10,10,20,20,1,-1,-1,-1\n")
    done = cli("apply", source, "--boxes", tmp_path / "b.txt", "-o", tmp_path / "out.mp4")
    assert (done.returncode, "damaged" in done.stderr) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.txt", "in.mp4"]


def moved_by(tmp_path, shift):
    """A clip with sound that starts at `shift` seconds. An edit list hides what lies before 0."""
    whole, moved = encode(tmp_path / "whole.mp4", sound="aac"), tmp_path / "moved.mp4"
    with av.open(str(whole)) as before, av.open(str(moved), "w") as after:
        copies = [after.add_stream_from_template(stream) for stream in before.streams]
        for packet in (packet for packet in before.demux() if packet.size):
            ticks = round(shift / float(packet.time_base))
            packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
            packet.stream = copies[packet.stream_index]
            after.mux(packet)
    return moved


def test_sound_that_an_avi_would_put_out_of_step(tmp_path):
    with pytest.raises(InputError, match="starts late"):
        cover(moved_by(tmp_path, 0.64), tmp_path / "out.avi", keep_audio=True)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_sound_that_was_trimmed_away_does_not_come_back(tmp_path, suffix):
    source = moved_by(tmp_path, -0.64)
    out = cover(source, tmp_path / f"out{suffix}", keep_audio=True)
    with av.open(str(source)) as before, av.open(str(out)) as after:
        hidden = [packet.is_discard for packet in before.demux(audio=0) if packet.size]
        assert sum(hidden) > 3
        assert sum(bool(p.size) for p in after.demux(audio=0)) == hidden.count(False) + 1
    assert float(seconds(out)[0] - seconds(out, "audio")[0]) == pytest.approx(0.128, abs=0.001)
