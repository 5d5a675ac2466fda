import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.media.clips import encode, everything, scene
from veilmeter.core.errors import InputError
from veilmeter.media import footage_files, limits, open_source
from veilmeter.media.still import register_heif

PICTURE = scene(1)[0]


def save(path, pixels=PICTURE, **options):
    register_heif()
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def sequence(folder, numbers, info=None):
    for number in numbers:
        save(folder / "img1" / f"{number:06}.png", np.full((4, 6), number, np.uint8))
    if info is not None:
        (folder / "seqinfo.ini").write_bytes(info)
    return folder


def test_seqinfo_with_only_a_size(tmp_path):
    folder = sequence(tmp_path, [1, 2], b"[Sequence]\nimWidth=6\nimHeight=4\n")
    assert len(open_source(folder)) == 2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".heic"])
@pytest.mark.parametrize("tag", range(1, 9))
def test_stills_are_upright(tmp_path, suffix, tag):
    exif = Image.Exif()
    exif[274] = tag
    pixels = PICTURE[..., [0, 0, 0]]  # Without colour, which lossy formats blur.
    source = open_source(save(tmp_path / f"a{suffix}", pixels, exif=exif.tobytes()))
    stored = Image.fromarray(pixels)
    stored.info["exif"] = exif.tobytes()
    expected = np.asarray(ImageOps.exif_transpose(stored))
    assert tuple(source.sizes[0]) == expected.shape[1::-1]
    assert np.abs(everything(source)[0].astype(int) - expected).mean() < 8


def test_a_folder_is_in_natural_order_and_may_mix_sizes(tmp_path):
    for name, side in {
        "f10.PNG": 10,
        "F2.Jpg": 2,
        "f1.bmp": 1,
        ".f0.png": 5,
        "sub/f3.png": 3,
    }.items():
        save(tmp_path / name, np.zeros((side, 7), np.uint8))
    (tmp_path / "._f1.jpg").write_bytes(b"resource fork")
    (tmp_path / "notes.txt").write_text("x")
    encode(tmp_path / "clip.MP4")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    source = open_source(tmp_path)
    assert source.image_names == ("f1.bmp", "F2.Jpg", "f10.PNG")
    assert [frame.shape for frame in everything(source)] == [(1, 7), (2, 7), (10, 7)]
    listed = [file.relative_to(tmp_path).as_posix() for file in footage_files(tmp_path)]
    assert listed == ["clip.MP4", "f1.bmp", "F2.Jpg", "f10.PNG", "sub/f3.png"]


@pytest.mark.parametrize("mode", ["P", "RGBA", "LA", "1", "CMYK"])
def test_other_modes(tmp_path, mode):
    stored = Image.fromarray(PICTURE).convert(mode)
    stored.save(tmp_path / "a.tif")
    expected = stored.convert("L" if mode in ("LA", "1") else "RGB")
    assert np.array_equal(everything(open_source(tmp_path / "a.tif"))[0], expected)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".bmp", ".heic", ".ppm"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_truncated_still_is_refused(tmp_path, suffix, share):
    path = save(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"a\{suffix}: is (empty|truncated|damaged)"):
        everything(open_source(tmp_path))


def test_a_trailer_is_no_damage(tmp_path):
    path = save(tmp_path / "a.jpg")
    expected = everything(open_source(path))
    path.write_bytes(path.read_bytes() + b"an appended video")
    assert np.array_equal(everything(open_source(path)), expected)


def test_missing_and_empty(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        open_source(tmp_path)
    with pytest.raises(InputError, match="No such file"):
        open_source(tmp_path / "gone.mp4")
    (tmp_path / "a.mp4").touch()
    with pytest.raises(InputError, match="is empty"):
        open_source(tmp_path / "a.mp4")


def test_limits(tmp_path, monkeypatch):
    still, video = save(tmp_path / "a.png"), encode(tmp_path / "a.mp4")
    monkeypatch.setattr(limits, "MAX_FRAMES", 29)
    with pytest.raises(InputError, match="more than 29 frames"):
        open_source(video)
    monkeypatch.undo()
    monkeypatch.setattr(limits, "MAX_PIXELS", 1000)
    for given in (still, video, PICTURE):
        with pytest.raises(InputError, match="more than 1,000 pixels"):
            open_source(given)


@pytest.mark.parametrize(
    "info",
    [
        b"[Sequence]\nimDir=img1\nframeRate=10\nseqLength=600\n",
        b"\xef\xbb\xbf[sequence]\r\n\r\n FRAMERATE = 10.0 ; rate\r\nseqlength: 600\r\nimExt=.jpg",
    ],
)
def test_an_overstated_length_only_warns(tmp_path, caplog, info):
    source = open_source(sequence(tmp_path, [1, 2, 3], info))
    assert (len(source), source.fps, source.times[2]) == (3, 10, 0.2)
    assert "600" in source.notes[0]
    assert source.notes[0] in caplog.text


@pytest.mark.parametrize("numbers", [[1, 2, 4], [2, 3, 4]])
def test_a_gap_in_a_sequence_is_refused(tmp_path, numbers):
    with pytest.raises(InputError, match="wrong frames"):
        open_source(sequence(tmp_path, numbers))


def test_a_gap_in_a_plain_folder_is_noted(tmp_path):
    source = open_source(sequence(tmp_path, [1, 2, 4, 5]) / "img1")
    assert "000002.png" in source.notes[0]


def test_arrays():
    frames = scene(5)
    assert np.array_equal(everything(open_source(frames[0])), frames[:1])
    assert np.array_equal(everything(open_source(np.array(frames))), frames)
    grey = np.array(frames)[..., 0]
    assert np.array_equal(everything(open_source(grey)), grey)
    source = open_source([frames[0], grey[0, :9]])
    assert [frame.shape for frame in everything(source)] == [(64, 96, 3), (9, 96, 3)]
    assert open_source(source) is source
    for bad in (frames[0] / 255, np.zeros((9, 9, 4), np.uint8), [], ["a.png"], np.array(3), 3):
        with pytest.raises(InputError):
            open_source(bad)


def thermal():
    frames = np.tile(np.arange(7000, 7064, dtype=np.uint16), (4, 48, 1))
    frames[2, 20:24, 20:24] = 7255  # A small warm target, in one frame only.
    frames[:, 5, 5], frames[:, 0, 0] = 65535, 0
    return frames


@pytest.mark.parametrize("kind", ["array", "png", "pages", "ffv1"])
def test_one_window_for_a_thermal_sequence(tmp_path, kind):
    frames = given = thermal()
    if kind == "png":
        for number, frame in enumerate(frames):
            given = save(tmp_path / f"{number}.png", frame).parent
    elif kind == "pages":
        others = [Image.fromarray(frame) for frame in frames[1:]]
        given = save(tmp_path / "a.tiff", frames[0], save_all=True, append_images=others)
    elif kind == "ffv1":
        given = encode(tmp_path / "a.mkv", list(frames), "ffv1", "gray16le")
    source = open_source(given)
    assert source.window == (7000, 7255)
    assert np.array_equal(everything(source), np.clip(frames.astype(int) - 7000, 0, 255))
    shifted = np.clip(frames.astype(int) - 6990, 0, 255)
    for other in (given, source):
        assert np.array_equal(everything(open_source(other, window=(6990, 7245))), shifted)
    assert source.window == (7000, 7255)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_deep_colour_is_scaled(tmp_path, suffix):
    cv2.imwrite(str(tmp_path / f"a{suffix}"), PICTURE[..., ::-1] * np.uint16(257))
    source = open_source(tmp_path)
    assert np.array_equal(everything(source)[0], PICTURE)
    assert next(source.read_stored([0])).dtype == np.uint16


def test_real_thermal_still(data):
    source = open_source(data / "thermal-stills/example_radiometric.tiff")
    assert source.window == (6743, 7077)
    assert len(np.unique(everything(source))) > 200
