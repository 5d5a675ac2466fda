import csv
import errno
import json
import subprocess
import sys

import pytest

import veilmeter
from tests.evaluate.footage import clip, mot_folder
from veilmeter.results.base import Result

QUICK = ("--filters", "blank,blur=5")


@pytest.fixture
def sequence(tmp_path):
    return mot_folder(tmp_path / "=walk", *clip(6))


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("veilmeter.reporting.write_report", lambda *_, **__: None)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_outputs(cli, sequence, tmp_path):
    out = tmp_path / "out"
    done = cli("evaluate", sequence, *QUICK, "-o", out, "--json", "--frames-csv", "--per-box")
    assert done.returncode == 0
    assert done.stdout == (out / "result.json").read_text()
    assert str(tmp_path) not in done.stdout + (out / "report.html").read_text()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["=walk", "out"]
    result = veilmeter.load_result(out)
    assert result.to_json() == done.stdout
    with (out / "frames.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["setting"] == "blur=5"]
    assert {row["sequence"] for row in rows} == {"'=walk"}
    utility = result.scores()["utility"][:, 1]
    assert [float(row["utility"]) for row in rows] == pytest.approx(utility, abs=1e-5)
    assert len((out / "boxes.csv").read_text().splitlines()) == 1 + 2 * result.sequences[0].boxes
    assert len((out / "summary.csv").read_text().splitlines()) == 3


@pytest.mark.usefixtures("no_report")
def test_overwrite_replaces_only_its_own_files(cli, sequence, tmp_path):
    out = tmp_path / "out"
    cli("evaluate", sequence, *QUICK, "-o", out, "--frames-csv")
    (out / "scores/mine.txt").write_text("notes")
    before = contents(out)
    refused = cli("evaluate", sequence, "--filters", "blank", "-o", out)
    assert (refused.returncode, contents(out)) == (2, before)
    assert "--overwrite" in refused.stderr
    assert cli("evaluate", sequence, "--filters", "blank", "-o", out, "--overwrite").returncode == 0
    assert len(veilmeter.load_result(out).summary) == 1
    assert (out / "scores/mine.txt").exists()
    assert not (out / "frames.csv").exists()


@pytest.mark.usefixtures("no_report")
def test_an_input_is_never_replaced(cli, sequence, tmp_path):
    boxes = (sequence / "gt/gt.txt").rename(tmp_path / "boxes.csv")
    before = boxes.read_bytes()
    done = cli(
        "evaluate", sequence, *QUICK, "--boxes", boxes, "--per-box", "-o", tmp_path, "--overwrite"
    )
    assert (done.returncode, boxes.read_bytes()) == (2, before)
    assert not (tmp_path / "result.json").exists()


@pytest.mark.usefixtures("no_report")
def test_full_disk_leaves_the_earlier_result_whole(cli, sequence, tmp_path, monkeypatch):
    out = tmp_path / "out"
    cli("evaluate", sequence, *QUICK, "-o", out)
    before = contents(out)

    def fill(self, folder):
        (folder / "result.json").write_text("{")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Result, "write", fill)
    done = cli("evaluate", sequence, *QUICK, "-o", out, "--overwrite")
    assert (done.returncode, contents(out)) == (2, before)
    assert "disk is full" in done.stderr


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("", ["gt.txt", "empty"]),
        ("1,1,5,5,20,20,1,-1,-1,-1\n2,1,5,nan,20,20,1,-1,-1,-1\n", ["gt.txt, line 2"]),
        ("1,1,5,5,20,20,1,-1,-1,-1\n2,1,5,5", ["gt.txt, line 2"]),
        (
            "1,1,5,5,20,20,1,-1,-1,-1\n9,1,5,5,20,20,1,-1,-1,-1\n",
            ["gt.txt, line 2", "frames 0 to 5"],
        ),
        ("1,1,500,500,20,20,1,-1,-1,-1\n", ["gt.txt", "inside a frame"]),
    ],
)
def test_bad_boxes(cli, sequence, tmp_path, rows, words):
    (sequence / "gt/gt.txt").write_text(rows)
    done = cli("evaluate", sequence, "-o", tmp_path / "out")
    assert done.returncode == 2
    assert [word for word in words if word not in done.stderr] == []
    assert [path.name for path in tmp_path.iterdir()] == ["=walk"]


def test_a_damaged_frame_stops_the_run(cli, sequence, tmp_path):
    frame = sequence / "img1/000005.png"
    frame.write_bytes(frame.read_bytes()[:2000])
    done = cli("evaluate", sequence, *QUICK, "-o", tmp_path / "out")
    assert done.returncode == 2
    assert "000005.png" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["--filters", "pixelat"], "'pixelate'"),
        (["--intensity", "0:100"], "from 1 to 100"),
        (["--frames", "9:1"], "first:last"),
        (["--boxes", "missing.txt"], "missing.txt"),
        (["--whole-frame", "--filters", "perturb"], "nothing could be scored"),
    ],
)
def test_bad_arguments(cli, sequence, arguments, word):
    done = cli("evaluate", sequence, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert word in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"kind": "evalu', "not a whole"),
        ("[]", "not a result"),
        (json.dumps({"kind": "evaluate", "format": 2}), "Upgrade"),
        (json.dumps({"kind": "evaluate", "format": 1}), "damaged"),
    ],
)
def test_bad_results(tmp_path, text, message):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(veilmeter.InputError, match=message):
        veilmeter.load_result(tmp_path)


@pytest.mark.usefixtures("no_report")
def test_demo_replaces_only_a_demo(cli, sequence, tmp_path):
    for _ in range(2):
        assert "cartoon" in cli("demo", "-o", tmp_path / "demo").stdout
    cli("evaluate", sequence, *QUICK, "-o", tmp_path / "mine")
    assert cli("demo", "-o", tmp_path / "mine").returncode == 2


def test_a_result_shows_itself_and_gives_rows():
    pandas = pytest.importorskip("pandas")
    own = veilmeter.CustomFilter(lambda region: 255 - region, name="<b>")
    result = veilmeter.evaluate(*clip(3), filters=["blur=3", own])
    assert "<td>&lt;b&gt;</td>" in result._repr_html_()
    assert pandas.DataFrame(result.rows())["filter"].tolist() == ["blur", "<b>"]


def test_polars_takes_rows_whose_kind_changes_late():
    polars = pytest.importorskip("polars")
    result = veilmeter.evaluate(*clip(2), filters="blur,blur=3:9,mask=0.9,pixelate=25%")
    frame = polars.DataFrame(result.rows())
    assert (frame["size"][-2], frame["share"][-1], frame["intensity"][99]) == (0.9, 0.25, 100)


def test_help_loads_no_heavy_library():
    code = "import sys, veilmeter.cli as c; c.run(['--help']); sys.exit('numpy' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0
    assert "evaluate" in done.stdout
