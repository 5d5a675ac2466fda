import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import product

import av
import cv2
import numpy as np
import pytest

from tests.media.clips import decode, encode, everything, scene, stored_frames
from veilmeter.core.errors import InputError
from veilmeter.media import decoder, index, open_source

OPEN_GOP = {"x264-params": "keyint=8:open-gop=1:bframes=3:b-adapt=0"}
GOOD = {
    "b_frames.mp4": {},
    "front_index.mp4": {"container": {"movflags": "faststart"}},
    "fragments.mp4": {"container": {"movflags": "frag_keyframe+empty_moov"}},
    "edit_list.mp4": {"stamps": range(-11, 19)},
    "late_start.mp4": {"stamps": range(50, 80)},
    "open_gop.mp4": {"options": OPEN_GOP},
    "refresh.mp4": {"options": {"x264-params": "keyint=8:intra-refresh=1:bframes=0"}},
    "no_count.mkv": {"sound": "pcm_s16le"},
    "live.mkv": {"container": {"live": "1"}},
    "raw.h264": {},
    "stream.ts": {"sound": "aac"},
    "open_gop.m2ts": {"options": OPEN_GOP},
    "b_frames.avi": {},
    "flash.flv": {},
    "hevc.mov": {"codec": "libx265"},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2", "g": "8"}},
    "dropped.avi": {"codec": "mpeg4", "stamps": [*range(15), *range(20, 35)]},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "program.mpg": {"codec": "mpeg2video", "options": {"bf": "2", "g": "8"}},
    "vp8.webm": {"codec": "libvpx"},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "8", "deadline": "realtime"}},
    "broadcast.mxf": {"codec": "mpeg2video"},
    "vp8.ogv": {"codec": "libvpx"},
    "windows.wmv": {"codec": "wmv2"},
    "lossless.mkv": {"codec": "ffv1", "pix_fmt": "bgr0"},
    "plain.y4m": {"codec": "rawvideo"},
    "moving.gif": {"codec": "gif", "pix_fmt": "rgb8"},
}


@pytest.mark.parametrize("name", GOOD)
def test_any_frame_equals_a_full_decode(tmp_path, rng, name):
    path = encode(tmp_path / name, **GOOD[name])
    expected, source = decode(path), open_source(path)
    assert len(source) == len(expected) == (19 if name == "edit_list.mp4" else 30)
    assert (np.diff(source.times) > 0).all()
    assert source.notes == ()
    for frame in rng.permutation(len(source)):
        assert np.array_equal(next(source.read([frame])), expected[frame]), frame
    assert np.array_equal(everything(pickle.loads(pickle.dumps(source))), expected)
    if name != "dropped.avi":
        assert source.fps == pytest.approx(25)


@pytest.mark.parametrize("name", ["b_frames.mp4", "edit_list.mp4", "no_count.mkv", "stream.ts"])
def test_opening_does_not_decode_the_whole_file(tmp_path, monkeypatch, name):
    monkeypatch.delattr(index, "_order_by_decoding")
    assert len(open_source(encode(tmp_path / name, **GOOD[name])).keyframes) > 1


#: Written whole or not at all, so only a failed copy leaves one short.
FINISHED = [
    name
    for name in GOOD
    if name.endswith((".mp4", ".mov", ".mxf", ".ogv", ".wmv", ".gif")) and name != "fragments.mp4"
]


@pytest.mark.parametrize("name", FINISHED)
@pytest.mark.parametrize("share", [0.37, 0.71, 0.85])
def test_a_truncated_copy_is_refused(tmp_path, name, share):
    path = encode(tmp_path / name, **GOOD[name])
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size) | 1])
    with pytest.raises(InputError, match=f"{name}.*(truncated|damaged)"):
        open_source(path)


RECORDINGS = {name: GOOD[name] for name in GOOD if name not in [*FINISHED, "program.mpg"]} | {
    "hevc.ts": {"codec": "libx265"},
    "raw.hevc": {"codec": "libx265"},
    "raw.mjpeg": GOOD["mjpeg.avi"],
}


@pytest.mark.parametrize(
    ("name", "zeros"),
    [(name, 0) for name in RECORDINGS]
    + [(name, 40_000) for name in ("stream.ts", "live.mkv", "fragments.mp4", "raw.h264")],
)
def test_a_recording_that_lost_its_tail_gives_its_whole_frames(tmp_path, name, zeros):
    path = encode(tmp_path / name, scene(30, 160, 120), **RECORDINGS[name])
    whole = [frame.tobytes() for frame in decode(path)]
    with av.open(str(path)) as file:
        places = [(p.pos, p.size, p.is_keyframe) for p in file.demux(video=0) if p.size]
    kept = next(number for number, (*_, key) in enumerate(places) if key and number > 10)
    start, size, _ = places[kept]
    path.write_bytes(path.read_bytes()[: start + size // 2 | 1] + bytes(zeros))
    source = open_source(path)
    shown = [whole.index(frame.tobytes()) for frame in everything(source)]
    assert len(shown) == kept
    assert shown == sorted(set(shown))
    assert f"cut short. Its {kept} whole frames" in source.notes[-1]
    with pytest.raises(InputError, match="truncated"):
        source.in_full()


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("b_frames.mp4", 0),
        *product(["no_count.mkv", "stream.ts", "mpeg4.avi", "fragments.mp4"], [0, 701]),
    ],
)
def test_a_hole_is_an_error(tmp_path, name, lost):
    path = encode(tmp_path / name, scene(30, 320, 240), **GOOD[name])
    with av.open(str(path)) as file:
        start = [p.pos + p.size // 2 for p in file.demux(video=0) if p.is_keyframe][1]
    content = bytearray(path.read_bytes())
    content[start : start + 1500] = bytes(1500)
    path.write_bytes(content[: len(content) - lost])
    with pytest.raises(InputError, match="damaged"):
        everything(open_source(path))


@pytest.mark.parametrize("name", ["hevc.ts", "raw.hevc", "raw.h264", "raw.mjpeg", "stream.ts"])
def test_a_cut_anywhere_leaves_only_whole_frames(tmp_path, rng, name):
    path = encode(tmp_path / name, scene(20, 160, 120), **RECORDINGS[name])
    content, whole = path.read_bytes(), {frame.tobytes() for frame in decode(path)}
    assert open_source(path).notes == ()
    for cut in rng.integers(len(content) // 2, len(content), 6):
        path.write_bytes(content[: cut - cut % 188])
        assert {frame.tobytes() for frame in everything(open_source(path))} <= whole


@pytest.mark.parametrize("setting", ["wpp=0", "slices=2", "aud=1:hash=1"])
def test_whole_hevc_is_not_taken_for_cut(tmp_path, setting):
    options = {"x265-params": f"log-level=none:{setting}"}
    source = open_source(encode(tmp_path / "a.ts", scene(9, 256, 192), "libx265", options=options))
    assert (len(source), source.notes) == (9, ())


def test_data_appended_by_a_camera_is_no_damage(tmp_path):
    for name in ("a.mp4", "a.mkv", "a.avi"):
        path = encode(tmp_path / name)
        path.write_bytes(path.read_bytes() + b"camera's own trailer" * 9)
        assert len(everything(open_source(path))) == 30


def test_a_clock_that_restarts_keeps_the_order_of_frames(tmp_path):
    parts = [encode(tmp_path / f"{seed}.ts", scene(seed=seed)) for seed in (1, 2)]
    joined = tmp_path / "joined.ts"
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    source = open_source(joined)
    assert np.array_equal(everything(source), decode(parts[0]) + decode(parts[1]))
    assert np.allclose(np.diff(source.times), 0.04)


def test_a_recording_that_starts_between_keyframes(tmp_path):
    path = encode(tmp_path / "a.ts")
    expected = decode(path)[8:]
    with av.open(str(path)) as file:
        start = [packet.pos for packet in file.demux(video=0)][3]
    path.write_bytes(path.read_bytes()[start:])
    source = open_source(path)
    assert np.array_equal(everything(source), expected)
    assert "5 frames before the first keyframe" in source.notes[0]


def test_variable_rate(tmp_path, rng):
    stamps = np.cumsum(rng.integers(1, 90, 30)).tolist()
    source = open_source(encode(tmp_path / "a.mp4", stamps=stamps, time_base=Fraction(1, 1000)))
    assert np.allclose(source.times, (np.array(stamps) - stamps[0]) / 1000)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_frames_are_upright(tmp_path, degrees, mirrored):
    path = encode(tmp_path / "a.mp4", scene(2), turn=(degrees, mirrored))
    expected = np.rot90(decode(path)[0], degrees // 90)
    expected = expected[:, ::-1] if mirrored else expected
    source = open_source(path)
    assert np.array_equal(next(source.read([0])), expected)
    assert tuple(source.sizes[0]) == expected.shape[1::-1]
    assert np.array_equal(next(source.regions([0], [3, 9, 40, 31])), expected[9:31, 3:40])
    if not mirrored:
        by_opencv = cv2.VideoCapture(str(path)).read()[1][..., ::-1]
        assert np.abs(by_opencv.astype(int) - expected).mean() < 3


@pytest.mark.parametrize(("matrix", "levels"), [(1, 1), (1, 2), (6, 1), (6, 2), (9, 1)])
def test_matrix_and_range_are_obeyed(tmp_path, matrix, levels):
    red = [np.full((32, 32, 3), (200, 40, 40), np.uint8)] * 2
    path = encode(tmp_path / "a.mp4", red, tags={"colorspace": matrix, "color_range": levels})
    weights = {1: (0.2126, 0.7874), 6: (0.299, 0.701), 9: (0.2627, 0.7373)}[matrix]
    luma = np.dot(weights, (200, 40))
    stored = bytes(stored_frames(path)[0].planes[0])[0]
    assert stored == pytest.approx(luma if levels == 2 else 16 + luma * 219 / 255, abs=1)
    assert np.abs(next(open_source(path).read([1])).astype(int) - red[0]).max() <= 3


@pytest.mark.parametrize(
    "pix_fmt", ["yuv420p", "yuv422p", "yuv444p", "yuv420p10le", "yuv411p", "bgr0", "gray"]
)
@pytest.mark.parametrize("size", [(200, 122), (97, 65)])
def test_regions_equal_cuts_of_the_whole_frame(tmp_path, rng, pix_fmt, size):
    noise = list(rng.integers(0, 256, (3, size[1], size[0], 3), np.uint8))
    tags = {"colorspace": 1, "color_range": 1} if "yuv" in pix_fmt else None
    source = open_source(encode(tmp_path / "a.mkv", noise, "ffv1", pix_fmt, tags=tags))
    frames = np.sort(rng.choice([0, 2], 40))
    starts = rng.integers(0, size, (40, 2))
    corners = np.hstack([starts, np.minimum(starts + rng.integers(1, 90, (40, 2)), size)])
    whole = everything(source)
    regions = source.regions(frames, corners)
    for frame, (left, top, right, bottom), region in zip(frames, corners, regions, strict=True):
        assert np.array_equal(region, whole[frame][top:bottom, left:right])


def test_grey_video_gives_two_dimensions(tmp_path):
    grey = [frame[..., 0].copy() for frame in scene(3)]
    assert np.array_equal(
        everything(open_source(encode(tmp_path / "a.mkv", grey, "ffv1", "gray"))), grey
    )


def test_consecutive_ranges_decode_each_frame_once(tmp_path, monkeypatch):
    source = open_source(encode(tmp_path / "a.mp4", options={"g": "300"}))
    decoded = []
    monkeypatch.setattr(decoder, "is_damaged", decoded.append)
    for start in range(0, 30, 3):
        list(source.read(range(start, min(start + 3, 30))))
    assert len(decoded) == 30


def test_threads_share_a_source(tmp_path):
    path = encode(tmp_path / "a.mp4", scene(60))
    source = open_source(path)
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda start: list(source.read(range(start, start + 3))), range(0, 60, 3))
    assert np.array_equal([frame for part in parts for frame in part], decode(path))


def test_a_playlist_is_not_followed(tmp_path):
    encode(tmp_path / "other.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match="not a video"):
        open_source(tmp_path / "list.mp4")


def test_real_clips(data):
    for name, count in {"FaceOcc1/video.mp4": 892, "clips/classroom.gif": 45}.items():
        source = open_source(data / name)
        assert len(source) == count
        assert np.array_equal(next(source.read([count - 2])), decode(data / name)[-2])
