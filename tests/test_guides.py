"""Runs each guide's commands as they are written."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import veilmeter
from veilmeter.annotations import write_mot
from veilmeter.api.demo import demo_clip
from veilmeter.media import open_source
from veilmeter.media.writer import write_h264

ROOT = Path(__file__).parents[1]


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])  # Loading a filter adds this folder.

    def run(guide):
        text = (ROOT / "docs/guides" / guide).read_text()
        for name, code in re.findall(r"`(\w+\.py)`[^`]*```python\n(.*?)```", text, re.DOTALL):
            Path(name).write_text(code)
            monkeypatch.delitem(sys.modules, Path(name).stem, raising=False)
        printed = []
        for line in "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines():
            program, *arguments = shlex.split(line)
            done = cli(*arguments)
            assert (program, done.returncode) == ("veilmeter", 0), (line, done.stdout, done.stderr)
            printed.append(done.stdout)
        promised = re.findall(r"`([\w-]+/[\w/.-]+\.\w+|[\w.]+\.(?:png|json))`", text)
        assert [name for name in promised if not Path(name).exists()] == []
        return printed

    return run


def short_clip(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_h264(path, open_source(source).read(range(12)), 30, crf=20)


def test_own_filter(follow, tmp_path):
    clip, boxes = demo_clip()
    short_clip(clip, tmp_path / "street.mp4")
    write_mot(boxes[:12], tmp_path / "street.txt")
    follow("own-filter.md")
    means = veilmeter.load_result("compare").means
    assert [row.filter for row in means] == ["blur", "pixelate", "cartoon", "mine:smudge"]


def test_phone_videos(follow, tmp_path, data):
    short_clip(data / "clips/walk.mkv", tmp_path / "phone/IMG_0001.MOV")
    short_clip(data / "clips/book.mkv", tmp_path / "phone/day 2/IMG_0002.mp4")
    shutil.copy(data / "London/001/1_neutral.jpg", tmp_path / "phone/IMG_0003.JPG")
    follow("phone-videos.md")
    assert veilmeter.load_result("proof").verdict == "pass"
    assert len(veilmeter.load_result("public.manifest.json").files) == 3


def test_choose_a_setting(follow, tmp_path, data):
    pytest.importorskip("dlib")
    short_clip(data / "clips/walk.mkv", tmp_path / "interview.mp4")
    (tmp_path / "people").symlink_to(data / "London")
    _, default, looser, *_ = follow("choose-a-setting.md")
    assert "--filter blank" in default
    assert "--filter pixelate=100%" in looser


def test_links_in_the_docs_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []
