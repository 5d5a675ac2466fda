"""The file of targets, several box files at once, and the targets that `apply` keeps."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import veilmeter
from tests.media.clips import decode, encode, scene
from tests.targets.shaking import hidden, shaking
from veilmeter import Boxes, InputError
from veilmeter.annotations import write_mot
from veilmeter.annotations.targets_file import dump_targets, parse_targets
from veilmeter.core.targets import Targets

FACE, PLATE = (8, 8, 20, 24), (60, 40, 24, 10)
FIND = {"find": "faces", "detector": lambda picture: [(*FACE, 0.9)]}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(Path("clip.mkv"), scene(6), "ffv1", "bgr0")
    for name, box in (("faces.txt", FACE), ("plates.txt", PLATE)):
        write_mot(Boxes.of(range(6), [box] * 6, 1), name)
    return tmp_path


def is_black(video, box):
    return hidden(decode(Path(video)), Boxes.of(range(6), [box] * 6)).min() == 1


@pytest.mark.parametrize("kind", ["faces", "people"])
def test_the_ordinary_mot_file_holds_only_rows(tmp_path, kind):
    boxes = replace(Boxes.of([0, 1], [FACE] * 2, 1), label=np.array([kind] * 2, object))
    write_mot(boxes, tmp_path / "tracks.txt")
    assert np.loadtxt(tmp_path / "tracks.txt", delimiter=",", comments=None).shape == (2, 10)


row = st.tuples(
    st.integers(0, 9),
    st.tuples(*[st.floats(0, 500)] * 4),
    st.integers(-1, 3),
    st.booleans(),
    st.floats(0, 1) | st.just(np.nan),
    st.integers(0, 2),
    st.sampled_from(["", "faces", 'a "b"], [c']),
)


@given(st.lists(row, unique_by=lambda row: row[:3], max_size=12), st.text())
def test_nothing_is_lost(rows, note):
    frame, xywh, track, ignore, score, origin, label = zip(*rows, strict=True) if rows else [()] * 7
    boxes = Boxes.of(frame, xywh, track, ignore=ignore, score=score, origin=origin)
    boxes = replace(boxes, label=np.array(label, object)).sorted()
    visible = dict.fromkeys({2} & set(track), note)
    ours = Targets(boxes, ("t.json",), ("faces",), visible, ((1, 2, 3, 4),), boxes[:2])
    theirs = parse_targets(dump_targets(ours, "abc"), Path("t.json"))
    assert (theirs.sha256, theirs.targets.visible, theirs.targets.zones) == (
        "abc",
        visible,
        ours.zones,
    )
    for name in ("boxes", "dismissed"):
        columns = vars(getattr(theirs.targets, name)) | {"path": None}
        np.testing.assert_equal(columns, vars(getattr(ours, name)))


def test_every_command_reads_what_track_writes(home):
    found = veilmeter.track("clip.mkv", "t.json", **FIND)
    for boxes in (veilmeter.read_boxes("t.json"), veilmeter.preview("clip.mkv", "t.json").boxes):
        np.testing.assert_array_equal(boxes.xywh, found.xywh)
        assert set(boxes.label) == {"faces"}
    assert veilmeter.apply("clip.mkv", "out.mkv", boxes="t.json").files[0].boxes_from == "t.json"
    assert veilmeter.audit("clip.mkv", "out.mkv", "t.json", search=False).verdict == "pass"
    assert veilmeter.evaluate("clip.mkv", "t.json", filters="blank").sequences[0].boxes == 6


def test_targets_of_other_footage_are_refused(home):
    veilmeter.track("clip.mkv", "t.json", **FIND)
    encode(Path("other.mkv"), scene(6, seed=1), "ffv1", "bgr0")
    with pytest.raises(InputError, match="other footage"):
        veilmeter.apply("other.mkv", "out.mkv", boxes="t.json")


def test_a_file_written_by_hand(tmp_path):
    frames, truth = shaking(61)
    keys = [[frame, *truth.xywh[frame]] for frame in (0, 1, 2, 60)]
    shown = {"id": 2, "visible": True, "note": "form 7", "boxes": [[0, 0, 0, 20, 20]]}
    file = {"tracks": [{"id": 1, "boxes": keys}, shown], "zones": [[250, 0, 10, 10]]}
    path = tmp_path / "edited.json"
    path.write_text(json.dumps(file | {"kind": "targets", "format": 1}, indent=2), "utf-8-sig")
    covered = veilmeter.apply(frames, boxes=path).frames
    assert hidden(covered, truth).min() == 1
    assert covered[0][:20, :20].all() and not np.array(covered)[:, :10, 250:].any()
    path.write_text(path.read_text("utf-8-sig").replace("visible", "visibel"))
    with pytest.raises(InputError, match="visibel"):
        veilmeter.apply(frames, boxes=path)


def test_repeated_boxes_all_count(home, cli):
    both = "--boxes", "faces.txt", "--boxes", "plates.txt"
    done = cli("apply", "clip.mkv", *both, "-o", "out.mkv")
    assert (done.returncode, "faces.txt and plates.txt" in done.stdout) == (0, True)
    assert is_black("out.mkv", FACE) and is_black("out.mkv", PLATE)
    assert cli("audit", "clip.mkv", "out.mkv", *both, "--no-search").returncode == 0
    cli("apply", "clip.mkv", "--boxes", "plates.txt", "-o", "half.mkv")
    assert cli("audit", "clip.mkv", "half.mkv", *both, "--no-search").returncode == 1
    scored = cli("evaluate", "clip.mkv", *both, "--filters", "blank", "--json")
    assert json.loads(scored.stdout)["sequences"][0]["boxes"] == 12


def test_boxes_and_a_search_both_count_and_keep_their_ids_apart(home):
    veilmeter.apply("clip.mkv", "out.mkv", boxes="plates.txt", keep_tracks=[1], **FIND)
    assert is_black("out.mkv", FACE) and not is_black("out.mkv", PLATE)


@pytest.mark.parametrize(
    "twice", ["--filter blank --filter blur=3", "-o b.mkv", "--link --no-link", "--crf 1 --crf 2"]
)
def test_no_repeated_option_is_dropped(home, cli, twice):
    done = cli("apply", "clip.mkv", "--boxes", "faces.txt", "-o", "a.mkv", *twice.split())
    assert (done.returncode, "Give it once" in done.stderr) == (2, True)


def test_a_folder_is_tracked_and_corrected_without_a_second_search(home):
    Path("in/day 2").mkdir(parents=True)
    shutil.copy("clip.mkv", "in/day 2")
    Image.fromarray(scene(1)[0]).save("in/a.png")
    assert list(veilmeter.track("in", "found", **FIND)) == ["a.png", "day 2/clip.mkv"]
    assert veilmeter.apply("in", "first", boxes="found").exit_status == 0
    assert veilmeter.apply("in", "out", **FIND).targets == "out.targets"
    kept = Path("out.targets/day 2/clip.mkv.json")
    assert kept.read_text() == Path("found/day 2/clip.mkv.json").read_text()
    kept.write_text(corrected := json.dumps(json.loads(kept.read_text()) | {"zones": [PLATE]}))
    for options in ({"boxes": "out.targets"}, FIND):
        assert veilmeter.apply("in", "out", overwrite=True, **options).targets == "out.targets-2"
        assert is_black("out/day 2/clip.mkv", PLATE) == ("boxes" in options)
    assert kept.read_text() == corrected


def test_one_bad_file_does_not_lose_the_others_targets(home):
    Path("in").mkdir()
    shutil.copy("clip.mkv", "in")
    Path("in/bad.mp4").write_text("no video")
    with pytest.raises(InputError, match=r"1 of 2 files .* bad\.mp4"):
        veilmeter.track("in", "found", **FIND)
    assert len(veilmeter.read_boxes("found/clip.mkv.json")) == 6


def test_the_kept_targets_give_the_same_cover(home):
    write_mot(Boxes.of([0, 5], [FACE, PLATE], 3), "sparse.txt")
    options = {"boxes": ["sparse.txt", "plates.txt"], "keep_tracks": [1], "zones": ["0,50,9,9"]}
    for _ in range(2):
        first = veilmeter.apply("clip.mkv", "a.mkv", manifest="run.json", overwrite=True, **options)
        assert first.targets == "run.targets.json"
    again = veilmeter.apply("clip.mkv", "b.mkv", boxes=first.targets)
    assert again.files[0].boxes == first.files[0].boxes
    np.testing.assert_array_equal(decode(Path("a.mkv")), decode(Path("b.mkv")))


def test_a_sequences_own_boxes_are_named(home, cli):
    for folder in ("seq/img1", "seq/gt"):
        Path(folder).mkdir(parents=True)
    for number, frame in enumerate(scene(6), 1):
        Image.fromarray(frame).save(f"seq/img1/{number:06}.png")
    shutil.copy("faces.txt", "seq/gt/gt.txt")
    assert "came from its own gt/gt.txt" in cli("apply", "seq", "-o", "out").stderr
    assert veilmeter.apply("seq", "found", **FIND).files[0].boxes_from == "tracked faces"
