"""No command loses a file, or releases a wrong one."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import veilmeter
from tests.apply.test_folders import ROW, names, outcomes, put
from tests.media.clips import encode, scene
from veilmeter import CustomFilter, InputError, VeilmeterError
from veilmeter.core.output import LISTING, Inputs, claimed, staged_file, staged_folder
from veilmeter.media.encoding import CONTAINERS
from veilmeter.media.still import STILL_FORMATS

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's names and limits")
COMMANDS = {
    "apply": "apply in/a.png --boxes boxes/a.txt -o out.png",
    "apply into": "apply in/a.png --boxes boxes/a.txt -o out",
    "apply folder": "apply in --boxes boxes -o out",
    "track": "track in/a.png --find faces --detector viola-jones -o out.txt",
    "preview": "preview in/a.png --boxes boxes/a.txt -o out.jpg",
    "evaluate": "evaluate in/a.png --boxes boxes/a.txt --filters blank -o out",
    "audit": "audit in/a.png in/b.png --boxes boxes/a.txt --no-search -o out",
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        put(tmp_path / f"in/{name}.png")
        put(tmp_path / f"boxes/{name}.txt", ROW)
    for name in ("out", "odd"):
        (tmp_path / name).mkdir()
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cover(source="in", out="out", **options):
    return veilmeter.apply(source, out, **{"boxes": "boxes", "overwrite": True, **options})


@pytest.mark.parametrize("source", ["in", "in/a.png"])
@pytest.mark.parametrize("out", ["in/day2", "out"])
def test_originals_of_the_same_names_are_never_replaced(home, source, out):
    put(home / "boxes/b.txt", "")
    for name in "ab":
        put(home / out / f"{name}.png", size=(50, 40))
    before = contents(home)
    with pytest.raises(InputError, match="not written by Veilmeter"):
        cover(source, out)
    assert contents(home) == before


def test_an_output_within_the_input_hides_no_originals(home):
    put(home / "in/day2/other.png")
    with pytest.raises(InputError, match=r"holds other\.png"):
        cover(out="in/day2")


@pytest.mark.parametrize("rows", [ROW, ""])
@pytest.mark.parametrize("source", ["seqs", "seqs/walk"])
def test_another_sequence_is_never_replaced(home, source, rows):
    put(home / "seqs/walk/img1/000001.png")
    put(home / "boxes/walk.txt", rows)
    put(home / "out/walk/img1/000001.png", size=(50, 40))
    before = contents(home)
    with pytest.raises(InputError, match="not written by Veilmeter"):
        cover(source, source.replace("seqs", "out"))
    assert contents(home) == before


def test_own_output_is_known_without_its_manifest_and_names_nothing(home):
    cover()
    (home / "out.manifest.json").unlink()
    (home / "out").rename(home / "moved")
    put(home / "boxes/b.txt", "")
    cover("in/a.png", "moved", margin=0)
    assert outcomes(cover(out="moved")) == {"a.png": "covered", "b.png": "withheld"}
    assert names(home / "moved") == ["a.png"]
    assert "png" not in (home / "moved" / LISTING).read_text()
    put(home / "moved/a.png", "retouched")
    with pytest.raises(InputError, match="changed since"):
        cover(out="moved")


def test_a_manifest_alone_shows_own_output(home):
    cover()
    (home / "out" / LISTING).unlink()
    assert cover(margin=0).exit_status == 0


def test_a_file_in_the_manifests_place_is_kept(home):
    put(home / "out.manifest.json", "{}")
    with pytest.raises(InputError, match="not written by Veilmeter"):
        cover()


def fill(folder, *files, **options):
    with staged_folder(folder, overwrite=True, **options) as stage:
        for name in files:
            put(stage / name, "new")


def test_stale_output_goes_unless_it_was_edited_or_is_of_another_kind(home):
    fill(home / "out", "a", "b", "c")
    fill(home / "out", "d", kind="study")
    put(home / "out/b", "own")
    fill(home / "out", "a")
    assert names(home / "out") == ["a", "b", "d"]
    with pytest.raises(InputError, match="changed since"):
        fill(home / "out", "b")


def test_a_listing_of_names_still_counts(home):
    for name in ("a", "figures/b", "mine"):
        put(home / "out" / name, "old")
    put(home / "out" / LISTING, json.dumps(["a", "figures/b", "../in/a.png", "gone"]))
    fill(home / "out", "a")
    assert names(home / "out") == ["a", "mine"]
    assert (home / "in/a.png").exists()
    assert "figures" not in (home / "out" / LISTING).read_text()


@linux
@pytest.mark.parametrize("suffix", sorted({*STILL_FORMATS, *CONTAINERS}))
def test_a_full_disk_is_noticed_in_every_format(home, rng, suffix):
    import resource

    frames, out = rng.integers(0, 256, (1, 128, 160, 3), np.uint8), home / f"out/x{suffix}"
    boxes = veilmeter.Boxes.of(0, [(1, 1, 5, 5)])
    cover(frames, out, boxes=boxes)
    before, limits = contents(home), resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (out.stat().st_size // 2, out.stat().st_size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(VeilmeterError, match="disk is full"):
                cover(frames, out, boxes=boxes)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert contents(home) == before


@linux
@pytest.mark.parametrize("name", ["preview", "audit", "evaluate"])
def test_a_full_disk_is_noticed_by_every_command(home, cli, name):
    import resource

    line = *COMMANDS[name].split(), "--overwrite"
    cli(*line)
    before, limits = contents(home), resource.getrlimit(resource.RLIMIT_FSIZE)
    room = max(len(data) for path, data in before.items() if "out" in str(path.relative_to(home)))
    resource.setrlimit(resource.RLIMIT_FSIZE, (room - 1, limits[1]))
    try:
        done = cli(*line)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (done.returncode, "disk is full" in done.stderr) == (2, True)
    assert before.items() <= contents(home).items()


def replace(path):
    """With the same size and modification time, as `cp -p` of a similar file would."""
    status = path.stat()
    time.sleep(0.02)  # File times are coarser than the clock.
    path.write_bytes(path.read_bytes())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("name", "file"),
    [(n, f) for n in COMMANDS for f in ("in/a.png", "boxes/a.txt") if f in COMMANDS[n]],
)
def test_an_input_that_is_replaced_once_it_was_opened_is_refused(
    home, cli, monkeypatch, name, file
):
    real, pending = Image.open, [home / file]

    def opening(*arguments, **options):
        while pending:
            replace(pending.pop())
        return real(*arguments, **options)

    monkeypatch.setattr(Image, "open", opening)
    before = contents(home)
    done = cli(*COMMANDS[name].split())
    assert (done.returncode, "changed during the run" in done.stderr) == (2, True)
    assert {p for p in contents(home) if ".veilmeter" not in str(p)} == set(before)


@pytest.mark.parametrize("file", ["in/a.png", "boxes/a.txt"])
def test_a_manifest_never_vouches_for_a_replaced_input(home, file):
    def meddle(region):
        replace(home / file)
        return region // 9

    changed, other = cover(filter=CustomFilter(meddle)).files
    assert (changed.outcome, changed.input_sha256, other.outcome) == ("failed", None, "covered")
    assert names(home / "out") == ["b.png"]


def test_an_input_that_is_replaced_late_is_refused(home):
    inputs = Inputs([home / "in"])
    for staging in (staged_file, staged_folder):
        with (
            pytest.raises(InputError, match="changed during"),
            staging(home / "new", overwrite=False, inputs=inputs) as stage,
        ):
            stage.touch()
            replace(home / "in/b.png")
    assert not (home / "new").exists()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_second_run_to_one_output_is_refused(home, cli, name):
    line, before = COMMANDS[name].split(), contents(home)
    with claimed(Path("out/a.png" if name == "apply into" else line[-1])):
        done = cli(*line, "--overwrite")
    assert (done.returncode, "another run" in done.stderr) == (2, True)
    assert contents(home) == before


def test_a_run_keeps_clear_of_one_that_writes_within_its_folder(home):
    with (
        pytest.raises(InputError, match="meanwhile"),
        staged_file(home / "out/a.png", overwrite=True) as stage,
    ):
        stage.write_text("live")
        cover()
        assert stage.read_text() == "live"
    assert Image.open(home / "out/a.png").size == (96, 64)


KILLED = """
import os, signal, sys, veilmeter
def kill(region):
    os.kill(os.getpid(), signal.SIGKILL)
veilmeter.apply(*sys.argv[1:], boxes="boxes", filter=kill, jobs=1)
"""


@linux
@pytest.mark.parametrize(("source", "out"), [("in/a.png", "out/a.png"), ("in", "out")])
def test_a_rerun_clears_away_what_a_killed_run_left(home, source, out):
    assert subprocess.run([sys.executable, "-c", KILLED, source, out]).returncode == -9
    assert any(home.rglob(".veilmeter-partial*"))
    assert cover(source, out, overwrite=False).exit_status == 0
    assert {path.name for path in home.rglob(".*")} <= {LISTING}


def test_a_read_only_parent_keeps_records_out_of_the_output(home, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != home)  # Root may write.
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    put(home / "in/broken.png", "?")
    assert cover().exit_status == 2
    assert names(home / "out") == ["a.png", "b.png"]
    assert sorted(path.name for path in home.glob("state/veilmeter-*/*")) == [
        ".veilmeter-resume-out",
        "out.manifest.json",
        "out.targets",
    ]


@linux
@pytest.mark.parametrize(
    "line",
    [
        "evaluate odd/N.mp4 --boxes boxes/N.txt --filters blank --frames-csv --per-box -o out",
        "evaluate odd/N.mp4 odd/N.mkv --whole-frame --filters blank -o out",
        "audit odd/N.mp4 odd/N.mkv --boxes boxes/N.txt --no-search -o out",
        "audit odd odd --boxes boxes --no-search -o out",
        "preview odd/N.mp4 --boxes boxes/N.txt -o out/N.png",
        "track odd/N.mp4 --find faces --detector viola-jones -o out/N.txt",
        "study create odd/N.mp4 --boxes boxes/N.txt --filters blank --no-recognition -o out/N",
    ],
)
def test_names_that_are_not_utf8(home, cli, line):
    name = os.fsdecode(b"caf\xe9")
    for suffix in ("", ".mp4", ".mkv"):
        put(home / f"boxes/{name}{suffix}.txt", ROW)
    for suffix in (".mp4", ".mkv"):
        encode(home / f"odd/{name}{suffix}", scene(3))
    done = cli(*line.replace("N", name).split())
    assert done.returncode < 2, done.stderr
    if (home / "out/result.json").exists():
        assert r"caf\xe9" in (home / "out/report.html").read_text("utf-8")
        assert r"caf\xe9" in (home / "out/summary.csv").read_text("utf-8")
        assert name in str(veilmeter.load_result("out").inputs[0].name) or "odd odd" in line
        assert cli("report", "out", "-o", "again").returncode == 0


def test_a_name_that_the_terminal_cannot_show(home, command):
    (home / "in/a.png").rename(home / "in/Łódź.png")
    done = subprocess.run(
        [*command, "apply", "in/Łódź.png", "--boxes", "boxes/a.txt", "-o", "x.png"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert (done.returncode, b"\\u0141\xf3d\\u017a.png" in done.stdout) == (0, True)
