"""One rule matches files with their footage, in every command."""

from pathlib import Path

import pytest

import veilmeter
from tests.media.clips import encode, scene
from veilmeter.annotations import write_mot
from veilmeter.datasets.naming import companions


@pytest.mark.parametrize(
    ("footage", "files", "expected"),
    [
        ("a/c.mov", "c.txt a/c.txt a/C.MOV.txt", ["a/C.MOV.txt a/c.txt c.txt"]),
        ("c.mov", "c_anonymized.mp4 c.mp4 c.mov c_old.txt", ["c.mov c.mp4 c_anonymized.mp4"]),
        ("c.mov c.mp4", "c.txt c.mp4.txt", ["", "c.mp4.txt"]),
        ("c.mp4 c_b.mp4", "c_b.mp4", ["", "c_b.mp4"]),
        ("a/c.mp4 b/c.mp4", "c.txt b/c.txt", ["", "b/c.txt"]),
        ("c.jpg C.jpg", "C.jpg c.txt", ["", "C.jpg"]),
        ("d.h264 d.h264.mp4", "d.h264.txt", ["d.h264.txt", ""]),
        ("seq", "seq/gt/gt.txt", ["seq/gt/gt.txt"]),
    ],
)
def test_who_owns_what(footage, files, expected):
    found = companions(map(Path, footage.split()), map(Path, files.split())).values()
    assert [" ".join(str(f) for group in groups for f in group) for groups in found] == expected


def test_evaluate_and_audit_take_the_same_folders(tmp_path):
    raw, boxes, done = folders = [tmp_path / name for name in ("raw", "boxes", "done")]
    for folder in folders:
        folder.mkdir()
    for seed, name in enumerate("ab"):
        encode(raw / f"{name}.mp4", scene(4, 160, 120, seed))
        write_mot(veilmeter.Boxes.of(range(4), [(20, 20, 30, 30)] * 4), boxes / f"{name}.mp4.txt")
        veilmeter.apply(raw / f"{name}.mp4", done / f"{name}_anonymized.mp4", boxes=boxes)
    assert veilmeter.audit(raw, done, boxes, search=False).verdict == "pass"
    clips = sorted(raw.iterdir())
    result = veilmeter.evaluate(clips, boxes, filters="blank", protected={"tool": done})
    assert [row.filter for row in result.summary].count("tool") == 2
