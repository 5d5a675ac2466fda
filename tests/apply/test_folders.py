import hashlib
import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import veilmeter
from tests.execution.conftest import cluster  # noqa: F401
from tests.media.clips import encode, everything, scene
from veilmeter import Boxes, CustomFilter, InputError
from veilmeter.core.output import LISTING
from veilmeter.execution import Runner
from veilmeter.jobs.apply.item import Covering
from veilmeter.media import open_source

ROW = "1,1,11,11,20,20,1,-1,-1,-1\n"
INSIDE = np.s_[10:30, 10:30]


def put(path, content=None, size=(96, 64)):
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        Image.fromarray(scene(1, *size)[0]).save(path)
    else:
        path.write_text(content)
    return path


def names(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and p.name != LISTING)
    return sorted(p.relative_to(folder).as_posix() for p in files)


def outcomes(result):
    return {file.input: file.outcome for file in result.files}


@pytest.fixture
def footage(tmp_path, monkeypatch):
    """`in/` with stills of mixed sizes and videos, and their boxes in `boxes/`."""
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "in/a.png")
    put(tmp_path / "in/day 2/b.JPG", size=(51, 77))
    encode(tmp_path / "in/day 2/c.mp4", scene(3))
    encode(tmp_path / "in/d.h264", scene(3))
    for name in ("a.txt", "day 2/B.txt", "c.csv", "d.h264.txt"):
        put(tmp_path / "boxes" / name, ROW)
    return tmp_path


def run(**options):
    return veilmeter.apply("in", "out", boxes="boxes", **options)


def test_a_nested_folder_with_bad_files(footage, cli):
    put(footage / "in/broken.jpg", "not a picture")
    put(footage / "in/notes.txt", "names and addresses")
    put(footage / "in/nobody.png")
    put(footage / "in/forgotten.png")
    put(footage / "boxes/broken.txt", ROW)
    put(footage / "boxes/nobody.txt", "")
    done = cli("apply", "in", "-o", "out", "--boxes", "boxes")
    assert done.returncode == 2
    assert "broken.jpg: is damaged" in done.stderr
    assert names(footage / "out") == ["a.png", "d.mp4", "day 2/b.JPG", "day 2/c.mp4"]
    text = (footage / "out.manifest.json").read_text()
    assert str(footage) not in text
    rows = {row["input"]: row for row in json.loads(text)["files"]}
    expected = {
        "broken.jpg": "failed",
        "forgotten.png": "failed",
        "nobody.png": "withheld",
        "notes.txt": "skipped",
    }
    assert {name: row["outcome"] for name, row in rows.items() if not row["output"]} == expected
    for row in (row for row in rows.values() if row["output"]):
        before, after = footage / "in" / row["input"], footage / "out" / row["output"]
        assert row["input_sha256"] == hashlib.sha256(before.read_bytes()).hexdigest()
        assert row["output_sha256"] == hashlib.sha256(after.read_bytes()).hexdigest()
        assert np.array_equal(open_source(after).sizes, open_source(before).sizes)
        assert everything(open_source(after))[0][INSIDE].max() < 25


def test_a_withheld_file_exits_with_1(footage, cli):
    put(footage / "boxes/a.txt", "\n")
    arguments = "apply", "in", "--boxes", "boxes", "--manifest"
    assert cli(*arguments, "kept/1.json", "-o", "one").returncode == 1
    assert cli(*arguments, "kept/2.json", "-o", "two", "--allow-empty").returncode == 0
    assert set(names(footage / "two")) - set(names(footage / "one")) == {"a.png"}
    kept = {path.name for path in footage.glob("kept/*")}
    assert kept == {"1.json", "1.targets", "2.json", "2.targets"}


def test_a_name_that_fits_two_files_serves_neither(footage):
    encode(footage / "in/a.mov", scene(2))
    result = outcomes(run())
    assert result["a.png"] == result["a.mov"] == "failed"


def test_nothing_is_replaced_by_accident(footage):
    before = (footage / "in/a.png").read_bytes()
    run()
    with pytest.raises(InputError, match="--overwrite"):
        run()
    assert run(overwrite=True).exit_status == 0
    put(footage / "in/in/a.png")
    for source, options in [
        ("in", {"out": "in"}),
        ("in", {"out": "."}),
        ("in/a.png", {"out": "in"}),
        ("in/a.png", {"out": "in/a.png"}),
        ("in/a.png", {"out": "x.png", "manifest": "boxes/a.txt"}),
    ]:
        with pytest.raises(InputError, match="would replace"):
            veilmeter.apply(source, boxes="boxes", overwrite=True, **options)
    assert (footage / "in/a.png").read_bytes() == before


def test_an_output_within_the_input_is_not_covered_again(footage):
    for _ in range(2):
        result = veilmeter.apply("in", "in/safe", boxes="boxes", overwrite=True)
    assert list(outcomes(result).values()) == ["covered"] * 4


@pytest.fixture
def work(monkeypatch):
    """The names of the items that get covered. It is interrupted at those in `work.stop`."""

    class Work(list):
        stop = ()

    done, real = Work(), Covering.cover_item

    def cover_item(self, item, *arguments, **options):
        if item.name in done.stop:
            raise KeyboardInterrupt
        done.append(item.name)
        return real(self, item, *arguments, **options)

    monkeypatch.setattr(Covering, "cover_item", cover_item)
    return done


def interrupt(work, **options):
    work.stop = ("day 2/c.mp4",)
    with pytest.raises(KeyboardInterrupt):
        run(**options)
    work.stop = ()
    work.clear()


def test_a_run_resumes_file_by_file(footage, work):
    interrupt(work)
    put(footage / "boxes/a.txt", ROW.replace("11", "13"))
    put(footage / "out/.veilmeter-partial-0123.mp4", "left by the kill")
    with pytest.raises(InputError, match="--overwrite"):
        run(margin=0.5)
    resumed = run()
    assert work == ["a.png", "day 2/c.mp4"]
    assert resumed.files == veilmeter.apply("in", "fresh", boxes="boxes").files
    assert names(footage / "out") == names(footage / "fresh")
    assert not list(footage.glob(".veilmeter*"))


def test_an_output_that_was_edited_is_not_trusted_or_replaced(footage, work):
    interrupt(work)
    put(footage / "out/a.png", "retouched")
    assert outcomes(run())["a.png"] == "failed"
    assert (footage / "out/a.png").read_text() == "retouched"


@pytest.mark.parametrize(("version", "redone"), [(None, 4), ("1", 1)])
def test_a_filter_without_a_version_is_never_reused(footage, work, version, redone):
    filter = CustomFilter(lambda region: region // 9, version=version)
    interrupt(work, filter=filter)
    run(filter=filter)
    assert len(work) == redone


def test_a_task_that_runs_twice_does_no_harm(footage, monkeypatch):
    def twice(self, work, chunks, key, **_):
        first = [work(chunk) for chunk in chunks]
        np.testing.assert_equal(
            first, [work(chunk) for chunk in pickle.loads(pickle.dumps(chunks))]
        )
        return first

    monkeypatch.setattr(Runner, "resumable", twice)
    assert run().exit_status == 0


def test_one_box_file_for_photos(tmp_path):
    files = ["a.png", "broken.png", "nobody.png", "sub/b.png"]
    for name in files:
        put(tmp_path / "in" / name, "?" if name == "broken.png" else None)
    coco = {
        "images": [{"id": i, "file_name": name} for i, name in enumerate(files)],
        "annotations": [
            {"image_id": i, "bbox": [10 * i, 0, 5, 5], "category_id": 1} for i in (0, 1, 3)
        ],
        "categories": [{"id": 1, "name": "face"}],
    }
    boxes = put(tmp_path / "coco.json", json.dumps(coco))
    result = veilmeter.apply(tmp_path / "in", tmp_path / "out", boxes=boxes, margin=0)
    assert list(outcomes(result).values()) == ["covered", "failed", "withheld", "covered"]
    painted = ~np.array(Image.open(tmp_path / "out/sub/b.png")).any(axis=2)
    assert np.flatnonzero(painted[0]).tolist() == [30, 31, 32, 33, 34]


def test_a_folder_of_yolo_files(tmp_path):
    for name in ("x", "y"):
        put(tmp_path / f"in/{name}.png")
        put(tmp_path / f"labels/{name}.txt", "0 0.5 0.5 0.25 0.5\n")
    veilmeter.apply(tmp_path / "in", tmp_path / "out", boxes=tmp_path / "labels", margin=0)
    assert (~np.array(Image.open(tmp_path / "out/y.png")).any(axis=2)).sum() == 24 * 32


@pytest.mark.parametrize("given", ["in/seq", "in"])
def test_a_mot_sequence_stays_one(tmp_path, given):
    for number in range(1, 4):
        put(tmp_path / f"in/seq/img1/{number:06}.png")
    put(tmp_path / "in/seq/gt/gt.txt", ROW)
    put(tmp_path / "in/seq/seqinfo.ini", "[Sequence]\nname=SECRET\nframeRate=14\n")
    assert veilmeter.apply(tmp_path / given, tmp_path / "out").exit_status == 0
    out = open_source(tmp_path / "out" / ("seq" if given == "in" else ""))
    assert out.fps == 14
    assert [frame[INSIDE].any() for frame in everything(out)] == [False, True, True]
    assert "SECRET" not in (out.path / "seqinfo.ini").read_text()


@pytest.mark.parametrize("out", ["out", "out.mkv"])
def test_frames_with_tracks_are_one_sequence(tmp_path, out):
    for number in range(4):
        put(tmp_path / f"in/{number}.png")
    boxes = Boxes.of([0, 2], [(10, 10, 20, 20)] * 2, 1)
    assert veilmeter.apply(tmp_path / "in", tmp_path / out, boxes=boxes, margin=0).exit_status == 0
    expected = np.array(scene(1) * 4)
    expected[:3, *INSIDE] = 0
    assert np.array_equal(everything(open_source(tmp_path / out)), expected)


def test_a_cluster_writes_the_same_files(footage, cluster):  # noqa: F811
    put(footage / "in/seq/img1/000001.png")
    put(footage / "boxes/seq.txt", ROW)
    local = veilmeter.apply("in", "local", boxes="boxes")
    assert run(scheduler=cluster.address).files == local.files
    assert list(outcomes(local).values()) == ["covered"] * 5


def test_a_full_disk_leaves_earlier_output_whole(footage, command, rng):
    resource = pytest.importorskip("resource")
    encode(footage / "in/day 2/c.mp4", list(rng.integers(0, 256, (9, 240, 320, 3), np.uint8)))
    run()
    before = {name: (footage / "out" / name).read_bytes() for name in names(footage / "out")}
    done = subprocess.run(
        [*command, "apply", "in", "-o", "out", "--boxes", "boxes", "--overwrite"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "c.mp4: the disk is full" in done.stderr) == (2, True)
    assert {
        name: (footage / "out" / name).read_bytes() for name in names(footage / "out")
    } == before


@pytest.mark.parametrize(("source", "out"), [("in", "out"), ("in/a.png", "out/a.png")])
def test_overwriting_removes_the_output_of_what_is_now_withheld(footage, source, out):
    put(footage / "boxes/a.txt", "")
    run(allow_empty=True)
    others = set(names(footage / "out")) - {"a.png"}
    boxes = "boxes" if source == "in" else Boxes.of(0, [])
    with pytest.raises(InputError, match="--overwrite"):
        veilmeter.apply(source, out, boxes=boxes)
    assert (footage / "out/a.png").exists()
    result = veilmeter.apply(source, out, boxes=boxes, overwrite=True)
    assert "earlier run was removed" in result.files[0].reason
    assert set(names(footage / "out")) == others


def test_a_withheld_sequence_loses_only_its_own_earlier_images(tmp_path):
    put(tmp_path / "in/img1/000001.png")
    arguments = {"source": tmp_path / "in", "out": tmp_path / "out", "boxes": Boxes.of(0, [])}
    veilmeter.apply(**arguments, allow_empty=True)
    put(tmp_path / "out/img1/mine.png")
    assert veilmeter.apply(**arguments, overwrite=True).exit_status == 1
    assert names(tmp_path / "out/img1") == ["mine.png"]


def test_output_whose_input_is_gone_is_pointed_out(footage):
    assert not any("did not write" in note for note in run().notes)
    (footage / "in/a.png").unlink()
    assert any("did not write, such as a.png" in note for note in run(overwrite=True).notes)


def test_no_two_inputs_share_an_output(footage):
    for name in ("d.mp4", "d.h264.mp4"):
        encode(footage / "in" / name, scene(2))
        put(footage / f"boxes/{name}.txt", ROW)
    result = run()
    assert len(names(footage / "out")) == len(result.files) == 6
    assert all(len(open_source(footage / "out" / f.output)) == f.frames for f in result.files)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8(footage):
    for name, old in [(b"caf\xe9.png", "a.png"), (b"th\xe9.mp4", "day 2/c.mp4")]:
        (footage / "in" / old).rename(footage / "in" / os.fsdecode(name))
        put(footage / f"boxes/{os.fsdecode(name)}.txt", ROW)
    assert r"caf\xe9.png" in [row[0] for row in run().table().rows]
    assert {b"caf\xe9.png", b"th\xe9.mp4"} < set(map(os.fsencode, names(footage / "out")))


@pytest.mark.parametrize("suffix", [".png", ".webp", ".avif"])
def test_an_animation_never_loses_its_frames(footage, suffix):
    first, *rest = map(Image.fromarray, scene(3))
    first.save(footage / f"in/moving{suffix}", save_all=True, append_images=rest)
    put(footage / "boxes/moving.txt", ROW)
    assert "cannot hold 3 frames" in (reason := run().files[-1].reason)
    assert reason.endswith("give it on its own.")
    veilmeter.apply(f"in/moving{suffix}", "moving.mp4", boxes="boxes")
    assert len(open_source("moving.mp4")) == 3
