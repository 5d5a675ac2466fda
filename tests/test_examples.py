"""Runs the examples in the docstrings of the public calls, and in the page on architecture."""

import doctest
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import veilmeter
from tests.media.clips import encode, scene
from veilmeter.media import open_source

ROOT = Path(__file__).parents[1]
CALLS = (
    *("apply", "audit", "evaluate", "faces", "preview", "recommend", "report", "track"),
    *("bodies", "read_boxes", "protection", "utility", "detail", "load_result", "CustomFilter"),
)


@pytest.mark.parametrize("call", [*CALLS, open_source])
def test_a_public_call_has_an_example_that_runs(call, tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    call = getattr(veilmeter, call) if isinstance(call, str) else call
    names = {"np": np, "veilmeter": veilmeter, "Path": Path, "rng": rng}
    names |= {
        "frames": scene(3, 160, 120),
        "boxes": veilmeter.Boxes.of(range(3), [(40, 20, 30, 36)] * 3, 1),
    }
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(call), names, call.__name__, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_a_mistyped_keyword_is_named():
    assert "min_score" in inspect.signature(veilmeter.apply).parameters
    with pytest.raises(TypeError, match="Did you mean 'min_score'"):
        veilmeter.apply(scene(1), min_scor=0.5)


def test_help_loads_nothing_heavy():
    code = "import sys, veilmeter.cli; print({'numpy', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_worked_example_adds_an_option_in_two_files(tmp_path):
    shutil.copytree(Path(veilmeter.__file__).parent, tmp_path / "veilmeter")
    page = (ROOT / "docs/architecture.md").read_text()
    edits = re.findall(r"`([\w/]+\.py)`[^`]*```diff\n(.*?)```", page, re.DOTALL)
    assert len(edits) == 2
    for name, diff in edits:
        before, after = ("".join(x[1:] for x in diff.splitlines(True) if x[0] != s) for s in "+-")
        file = tmp_path / "veilmeter" / name
        assert file.read_text().count(before) == 1
        file.write_text(file.read_text().replace(before, after))
    encode(tmp_path / "clip.mp4", scene(1))
    (tmp_path / "boxes.txt").write_text("1,1,5,5,9,9,1,-1,-1,-1\n1,2,30,5,40,40,1,-1,-1,-1\n")
    (line,) = re.findall(r"^veilmeter (apply .*--min-height.*)", page, re.MULTILINE)
    command = [sys.executable, "-m", "veilmeter", *line.split()]
    (tmp_path / "out.json").write_bytes(subprocess.check_output(command, cwd=tmp_path))
    result = veilmeter.load_result(tmp_path / "out.json")
    assert (result.files[0].boxes, result.settings["min_height"]) == (1, 20)
