"""Each failure names its cause, and its commands, run as printed, lead to a pass."""

import shutil
import subprocess
from html import unescape
from pathlib import Path

import av
import numpy as np
import PIL.Image
import pytest

import veilmeter
from tests.audit.footage import clip, mosaic, scene, treated, write
from tests.browser import PHONE, chromium, open_page, overflows  # noqa: F401
from veilmeter.annotations import write_mot
from veilmeter.core.boxes import Boxes
from veilmeter.media import open_source

FRAMES, BOXES = clip(8)
#: A cover that the audit is not told about.
ZONE = Boxes.of(range(8), [(280, 210, 24, 20)] * 8, 2)
MISSED = treated(FRAMES, BOXES, skip={5})
OUT = Path('-it\'s "out" $HOME.mp4')
GIVEN = "--boxes", "boxes.txt", "--no-search"


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_mot(BOXES, "boxes.txt")
    write(tmp_path / "in.mp4", FRAMES, crf=16)


@pytest.fixture
def follow(cli):
    """Run an audit, then each command that it prints. Returns its text and the passing output."""

    def call(*arguments):
        first = cli("audit", *arguments)
        assert first.returncode == 1, first.stderr
        for line in (line for line in first.stdout.splitlines() if line.startswith(" " * 7)):
            split = subprocess.check_output(["bash", "-c", rf"printf '%s\0' {line}"], text=True)
            program, *words = split.split("\0")[:-1]
            if program == "veilmeter":
                last = cli(*words)
                assert last.returncode == 0 or words[0] == "audit", last.stderr
            else:
                subprocess.run([program, *words], check=True)
        assert (words[0], last.returncode) == ("audit", 0), last.stdout + last.stderr
        return first.stdout, Path(words[2])

    return call


def save(path, frame):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(frame).save(path)


@pytest.mark.parametrize("out", [(), ("-o", "./-audit")])
@pytest.mark.parametrize(
    ("frames", "cause", "other"),
    [
        (MISSED, "Missed face", "Weak filter"),
        (treated(FRAMES, BOXES, lambda region: mosaic(region, 4)), "Weak filter", "Missed face"),
        (treated(FRAMES, BOXES, lambda region: mosaic(region, 16)), "Weak filter", "Missed face"),
    ],
)
def test_a_second_cover_keeps_the_first(follow, frames, cause, other, out):
    write(OUT.absolute(), treated(frames, ZONE))
    text, mended = follow("in.mp4", f"./{OUT}", *GIVEN, *out)
    assert cause in text
    assert other not in text
    assert max(frame[214:226, 284:300].max() for frame in open_source(mended).read(range(8))) < 24


def test_another_tools_smaller_mirrored_output(follow):
    write("out.mkv", [frame[::2, ::-2] for frame in MISSED[2:]])
    follow("in.mp4", "out.mkv", *GIVEN, "-o", "audit")


def test_the_reading_of_the_boxes_is_kept(follow):
    rows = [f"{f + 4},1,{x + 1},{y + 1},{w},{h}\n" for f, (x, y, w, h) in enumerate(BOXES.xywh)]
    Path("boxes.txt").write_text("".join(rows))
    follow("in.mp4", write("out.mp4", MISSED), *GIVEN, "--frame-offset", "-3", "-o", "audit")


def test_a_leak(follow):
    write("out.mp4", treated(FRAMES, BOXES))
    with Path("out.mp4").open("ab") as file:
        file.write(Path("in.mp4").read_bytes())
    text, mended = follow("in.mp4", "out.mp4", *GIVEN, "-o", "audit")
    assert "Leak: " in text
    assert "Missed face" not in text
    with av.open(str(mended)) as container:
        assert container.streams.video[0].frames == 8


def test_frames_that_are_not_lined_up(follow):
    write("out.mp4", [*treated(FRAMES, BOXES), scene(seed=7)])
    assert "Not lined up" in follow("in.mp4", "out.mp4", *GIVEN, "-o", "audit")[0]


def two_faces(_):
    return [[*BOXES.xywh[0], 0.95], [200, 140, 40, 40, 0.6]]


def test_a_doubtful_face(follow):
    save("in.png", FRAMES[0])
    save("out.png", treated(FRAMES, BOXES)[0])
    options = "--detector", f"{__name__}:two_faces", "--find", "faces", "--no-search", "-o", "audit"
    assert "Doubtful face" in follow("in.png", "out.png", *options)[0]


@pytest.mark.parametrize("home", ["img1/", ""])
@pytest.mark.parametrize("fault", ["missed", "leak"])
def test_a_sequence(follow, home, fault):
    outputs = MISSED if fault == "missed" else treated(FRAMES, BOXES)
    for number, (ours, theirs) in enumerate(zip(FRAMES, outputs, strict=True), 1):
        save(f"in/{home}{number:06}.png", ours)
        save(f"out/{home}{number:06}.png", theirs)
    with Path(f"out/{home}000002.png").open("ab") as file:
        file.write(b"a secret " * 20 * (fault == "leak"))
    Path("out/notes.doc").write_text("names")
    follow("in", "out", *GIVEN, "-o", "audit")
    assert Path("out-set-aside/notes.doc").read_text() == "names"


def test_a_folder_with_every_fault(follow):
    for folder in ("in/day", "out/day", "boxes/day"):
        Path(folder).mkdir(parents=True)
    extra = [*treated(FRAMES, BOXES), scene(seed=7)]
    for name, frames in (("day/missed", MISSED), ("day/longer", extra)):
        shutil.copy("in.mp4", f"in/{name}.mp4")
        shutil.copy("boxes.txt", f"boxes/{name}.txt")
        write(f"out/{name}_anonymized.mp4", frames)
    for name in ("good", "absent"):
        save(f"in/{name}.png", FRAMES[0])
        write_mot(BOXES[:1], f"boxes/{name}.txt")
    save("out/good.png", treated(FRAMES, BOXES)[0])
    save("out/day/-stray.png", FRAMES[0])
    text, mended = follow("in", "out", "--boxes", "boxes", "--no-search", "-o", "audit")
    for cause in ("Missed face", "Not lined up", "Extra file", "Missing output"):
        assert cause in text
    assert len([*mended.rglob("*.mp4"), *mended.rglob("*.png")]) == 3
    page = Path("audit-2/report.html").read_text()
    assert "<td>no output</td>" in page
    assert page.count("<td>pass</td>") == 3


def test_the_page_has_the_commands_but_not_their_folder(tmp_path, open_page):  # noqa: F811
    paths = [tmp_path / name for name in ("in.mp4", write("out <b>.mp4", MISSED), "boxes.txt")]
    result = veilmeter.audit(*paths, search=False, out=tmp_path / "audit")
    page = open_page((tmp_path / "audit/report.html").as_uri(), PHONE)
    assert page.locator(".steps pre").all_inner_texts() == [
        "veilmeter apply 'out <b>.mp4' -o 'out <b>-2.mp4' --boxes audit/cover.txt --allow-empty",
        "veilmeter audit in.mp4 'out <b>-2.mp4' --boxes boxes.txt --no-search -o audit-2",
    ]
    assert tmp_path.name not in page.content() + result.to_json()
    box = page.locator(".timeline img").bounding_box()
    assert box["x"] + box["width"] <= PHONE["width"]
    assert not overflows(page)


def test_commands_that_would_name_the_home_folder_are_not_stored(tmp_path, monkeypatch):
    Path("ann").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "ann"))
    result = veilmeter.audit("in.mp4", write("ann/out.mp4", MISSED), "boxes.txt", search=False)
    assert all(step.local_commands and not step.commands for step in result.next_steps)


def test_a_page_says_that_it_leaves_files_out():
    for number in range(9):
        save(f"in/{number}.png", FRAMES[0])
        save(f"out/{number}.png", np.array(MISSED[0]))
    write_mot(Boxes.of(range(9), [BOXES.xywh[0]] * 9, range(1, 10)), "boxes.txt")
    veilmeter.audit("in", "out", "boxes.txt", search=False, out="audit")
    assert "the worst 8 of these 9 files" in unescape(Path("audit/report.html").read_text())


@pytest.mark.parametrize("command", ["audit", "evaluate"])
def test_a_report_drawn_again_in_place_keeps_its_pictures(cli, command):
    rest = [write("out.mp4", MISSED), *GIVEN]
    if command == "evaluate":
        rest = ["--boxes", "boxes.txt", "--filters", "pixelate@50"]
    cli(command, "in.mp4", *rest, "--pictures", "-o", "result")
    first = Path("result/report.html").read_text()
    assert "the footage" in first
    for _ in range(2):
        assert cli("report", "result", "-o", "result", "--overwrite").returncode == 0
        assert Path("result/report.html").read_text() == first
    assert cli("report", "result", "-o", "public").returncode == 0
    assert not Path("public/figures/pictures").exists()
