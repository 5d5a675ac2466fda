import json

import numpy as np
import pytest
from PIL import Image

import veilmeter
from tests.media.clips import decode, encode, scene
from veilmeter.core.images import resized
from veilmeter.media import open_source
from veilmeter.portrait import FACE, portrait


@pytest.fixture
def model(samples, monkeypatch):
    monkeypatch.setenv("VEILMETER_MODELS", str(samples / "models"))


def bright_square(image):
    rows, columns = np.nonzero(image.min(axis=2) == 255)
    return [(columns.min(), rows.min(), 12, 12, 0.9)] if len(rows) else []


def square_lost_twice():
    frames = np.array(scene(1) * 12) // 2
    frames[:, 20:32, 40:52] = 255
    frames[5:7, 20:32, 40:52] = 250
    return frames


def test_a_face_that_the_detector_loses_stays_covered(tmp_path):
    source = encode(tmp_path / "in.mkv", square_lost_twice(), "ffv1", "bgr0")
    veilmeter.apply(source, tmp_path / "out.mkv", detector=bright_square, find="faces")
    assert not np.array(decode(tmp_path / "out.mkv"))[:, 20:32, 40:52].any()


@pytest.mark.parametrize(("link", "withheld"), [(None, 0), (False, 2)])
def test_numbered_frames_are_tracked(tmp_path, link, withheld):
    (tmp_path / "in").mkdir()
    for number, frame in enumerate(square_lost_twice()):
        Image.fromarray(frame).save(tmp_path / f"in/frame{number}.png")
    result = veilmeter.apply(
        tmp_path / "in", tmp_path / "out", detector=bright_square, link=link, find="faces"
    )
    assert [file.outcome for file in result.files].count("withheld") == withheld
    assert {file.boxes_from for file in result.files} == {"tracked faces"}
    assert not any(np.array(Image.open(f))[20:32, 40:52].any() for f in tmp_path.glob("out/[!.]*"))


def test_photos_with_no_other_option(tmp_path, cli, model):
    (tmp_path / "in").mkdir()
    left, top, right, bottom = FACE
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(portrait())).save(tmp_path / "in/sideways.jpg", exif=exif)
    close_up = resized(portrait()[top:bottom, left:right], (768, 912))
    Image.fromarray(close_up).save(tmp_path / "in/close.jpg")
    Image.fromarray(portrait()[400:]).save(tmp_path / "in/nobody.jpg")
    done = cli("apply", tmp_path / "in", "-o", tmp_path / "out", "--find=faces")
    assert done.returncode == 1
    assert "nobody.jpg was withheld" in done.stderr
    assert "not for plates, people, vehicles, text or motion" in done.stderr
    assert not (tmp_path / "out/nobody.jpg").exists()
    assert (
        np.array(Image.open(tmp_path / "out/sideways.jpg"))[
            top + 30 : bottom - 20, left:right
        ].max()
        < 9
    )
    assert np.array(Image.open(tmp_path / "out/close.jpg"))[100:-100, 100:-100].max() < 9
    detector = json.loads((tmp_path / "out.manifest.json").read_bytes())["settings"]["detector"]
    assert (detector["sha256"][:8], detector["threshold"]) == ("8f2383e4", 0.5)


def test_a_face_behind_a_book_is_covered_in_every_frame(tmp_path, data, model):
    """The figures in docs/apply.md come from this test."""
    clip = data / "FaceOcc1"
    veilmeter.apply(clip / "video.mp4", tmp_path / "out.mp4", find="faces")
    truth = veilmeter.read_boxes(clip / "groundtruth_rect.txt").xywh
    shares = []
    for (left, top, width, height), image in zip(
        truth, open_source(tmp_path / "out.mp4").read(range(892)), strict=True
    ):
        black = image.max(axis=2) < 8
        middle = np.s_[
            round(top + height / 4) : round(top + 3 * height / 4),
            round(left + width / 4) : round(left + 3 * width / 4),
        ]
        assert black[middle].mean() > 0.99
        shares.append(black.sum() / (width * height))
    print(f"cover / true box: {np.mean(shares):.2f}")
    assert np.mean(shares) < 3


@pytest.mark.parametrize("flaw", ["gap", "stray", "cut short", "undecodable"])
def test_a_flaw_in_a_folder_of_frames_does_not_end_the_tracking(tmp_path, flaw):
    (tmp_path / "in").mkdir()
    for number, frame in enumerate(square_lost_twice()):
        Image.fromarray(frame).save(tmp_path / f"in/frame{number}.png")
    second = tmp_path / "in/frame1.png"
    whole = second.read_bytes()
    if flaw == "gap":
        second.unlink()
    elif flaw == "stray":
        Image.new("RGB", (9, 9)).save(tmp_path / "in/poster.jpg")
    else:
        second.write_bytes(whole[:200] + (b"" if flaw == "cut short" else whole[-200:]))
    result = veilmeter.apply(
        tmp_path / "in", tmp_path / "out", detector=bright_square, find="faces"
    )
    assert result.exit_status == {"gap": 0, "stray": 1}.get(flaw, 2)
    for lost in (5, 6):
        assert not np.array(Image.open(tmp_path / f"out/frame{lost}.png"))[20:32, 40:52].any()


@pytest.mark.parametrize("other", [None, "0/first.png", "a.gif"])
def test_the_track_file_of_photos_fits_the_same_photos(tmp_path, other, caplog):
    places = {"b.png": 5, "nobody.png": None, "z.png": 60} | ({other: None} if other else {})
    for seed, (name, left) in enumerate(places.items()):
        photo = scene(1, seed=seed)[0] // 2
        if left:
            photo[20:32, left : left + 12] = 255
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True)
        Image.fromarray(photo).save(tmp_path / "in" / name)
    veilmeter.track(
        tmp_path / "in", tmp_path / "t.txt", detector=bright_square, link=False, find="faces"
    )
    assert ("only its own images" in caplog.text) == (other == "0/first.png")
    result = veilmeter.apply(tmp_path / "in", tmp_path / "out", boxes=tmp_path / "t.txt")
    assert result.exit_status == 1
    assert sorted(file.name for file in tmp_path.glob("out/[!.]*")) == ["b.png", "z.png"]
    assert all(np.array(Image.open(file)).max() < 255 for file in tmp_path.glob("out/[!.]*"))


def test_keeping_every_track_is_named_as_the_reason_to_withhold():
    result = veilmeter.apply(
        square_lost_twice(), detector=bright_square, keep_tracks=[1], find="faces"
    )
    assert result.files[0].reason.startswith("--keep-tracks leaves nothing")
