"""Nothing that was acknowledged is lost, and nothing that is not the review's is replaced."""

import errno
import json
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from PIL import Image

import veilmeter
from tests.review.footage import GREEN, RED, Page, boxes, detector, opened, picture
from veilmeter import InputError
from veilmeter.annotations import write_mot
from veilmeter.api.review import reviewing


def test_a_killed_review_loses_nothing_and_frees_its_output(clip, out, command, cli):
    write_mot(boxes(RED), given := out.with_name("boxes.txt"))
    arguments = ["review", clip, "--boxes", given, "-o", out, "--no-browser"]
    for sent, status in ((signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 0)):
        with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as server:
            try:
                page = Page(server.stdout.readline().strip()).opened()
                assert "another run" in cli(*arguments).stderr
                page.edit("zone", box=[sent, 0, 5, 5])
            finally:
                server.send_signal(sent)
        assert server.returncode == status
    stored = json.loads(out.read_text())
    assert stored["zones"] == [[signal.SIGKILL, 0, 5, 5], [signal.SIGINT, 0, 5, 5]]
    assert len(stored["tracks"]) == 1
    assert sorted(file.name for file in out.parent.iterdir()) == ["boxes.txt", "targets.json"]


def test_of_two_tabs_one_wins_and_a_repeat_counts_once(clip, out):
    with opened(clip, out, boxes=boxes(RED)) as page, ThreadPoolExecutor(6) as tabs:

        def send(number):
            return page.send("zone", id=str(number), revision=0, box=[number, 0, 5, 5]).status_code

        statuses = list(tabs.map(send, range(6)))
        assert sorted(statuses) == [200] + [409] * 5
        assert send(winner := statuses.index(200)) == 200
        assert page.file()["revision"] == 1
        assert json.loads(out.read_text())["zones"] == [[winner, 0, 5, 5]]


def test_an_edit_that_cannot_be_saved_does_not_count(clip, out, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "full")

    with opened(clip, out, boxes=boxes(RED)) as page:
        before = out.read_text()
        with monkeypatch.context() as patch:
            patch.setattr("os.fsync", full)
            assert "disk is full" in page.send("delete", tracks=[1]).json()["detail"]
        assert (out.read_text(), list(page.tracks()), page.file()["undo"]) == (before, [1], None)
        page.edit("delete", tracks=[1])


@pytest.mark.parametrize("changed", ["targets.json", "copy.mp4"])
def test_a_file_that_changes_meanwhile_stops_the_edits(clip, out, changed):
    with opened(shutil.copy(clip, out.with_name("copy.mp4")), out, boxes=boxes(RED)) as page:
        with out.with_name(changed).open("a") as file:
            file.write(" ")
        before = out.read_text()
        assert "changed" in page.send("delete", tracks=[1]).json()["detail"]
        assert out.read_text() == before


def test_reopening_adds_only_what_is_new(clip, out):
    with opened(clip, out, boxes=boxes(RED)) as page:
        page.edit("keep", tracks=[1], note="agreed")
        page.http.post("api/reviewer", json={"name": "Zoë"}).raise_for_status()
    search = {"find": "faces", "detector": detector({GREEN: 0.9})}
    for options, notes in [
        ({}, ["agreed"]),
        ({"boxes": [boxes(RED), out]}, ["agreed"]),
        ({"boxes": boxes(GREEN, range(3), 1)}, ["agreed", ""]),
        (search, ["agreed", "", ""]),
        (search, ["agreed", "", ""]),
    ]:
        with opened(clip, out, **options) as page:
            assert [track["note"] for track in page.tracks().values()] == notes
            assert page.get("api/state")["reviewer"] == "Zoë"
    with opened(clip, out, overwrite=True, **search) as page:
        assert [track["visible"] for track in page.tracks().values()] == [False]


def test_targets_of_other_footage_are_refused_and_decisions_lapse_without_the_hash(clip, out):
    with opened(clip, out, find="faces", detector=detector({RED: 0.6})) as page:
        page.edit("settle", item=page.queue()[0]["id"], decision="fine")
    other = out.with_name("other.mp4")
    other.write_bytes(clip.read_bytes() + b"\0\0\0\x08free")
    before = out.read_text()
    with pytest.raises(InputError, match="other footage"):
        veilmeter.review(other, out, browser=False)
    assert out.read_text() == before
    out.write_text(json.dumps(json.loads(before) | {"sha256": None}))
    with opened(other, out) as page:
        assert len(page.queue()) == 1


def test_bad_input_ends_the_command(clip, out, cli):
    (foreign := out.with_name("coco.json")).write_text('{"images": [], "annotations": []}')
    write_mot(boxes(RED, [50]), late := out.with_name("late.txt"))
    for arguments, cause in [
        ([clip, "-o", foreign], "no file of targets"),
        ([clip, "-o", out.with_suffix(".txt")], "End -o with .json"),
        ([out.with_name("none.mp4"), "-o", out], "Check the path"),
        ([clip, "-o", out, "--boxes", late], "has only frames"),
        ([clip, "-o", out, "--audit", out.parent], "output folder"),
        ([clip, "-o", out, "--port", "70000"], "another --port"),
    ]:
        done = cli("review", *arguments, "--no-browser")
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not out.exists() and foreign.read_text().startswith('{"images"')


def test_the_search_runs_behind_the_page_with_its_progress(clip, out):
    go_on, detect = Event(), detector({RED: 0.9})

    def slow(image):
        go_on.wait()
        return detect(image)

    with reviewing(clip, out, find="faces", detector=slow, jobs=1) as link:
        try:
            page = Page(link)
            state = page.wait(lambda state: state["progress"])
            assert state["progress"]["done"] == 0 < state["progress"]["total"]
            assert page.image("api/files/0/frames/7").shape == (160, 240, 3)
            assert page.send("zone", box=[0, 0, 9, 9]).status_code == 409
            assert page.http.post("api/publish", json={}).status_code == 409
            assert not out.exists()
        finally:
            go_on.set()
        assert list(page.opened().tracks()) == [1]


def test_a_folder_gets_a_file_for_each_piece_and_a_bad_one_fails_alone(clip, tmp_path):
    (folder := tmp_path / "in" / "inner").mkdir(parents=True)
    shutil.copy(clip, folder)
    Image.fromarray(picture(0)).save(folder.parent / "still.png")
    (folder.parent / "broken.jpg").write_bytes(b"no picture")
    out, search = tmp_path / "targets", {"find": "faces", "detector": detector({RED: 0.9})}
    with opened(folder.parent, out, **search) as page:
        files = page.get("api/state")["files"]
        phases = {file["name"]: file["phase"] for file in files}
        assert phases == {"broken.jpg": "failed", "inner/clip.mp4": "ready", "still.png": "ready"}
        still = list(phases).index("still.png")
        page.edit("draw", file=still, frame=0, box=[190, 105, 32, 32])
        result = page.publish()
        assert result["verdict"] == "inconclusive" and "broken.jpg" in result["left_out"][0]
    assert Image.open(tmp_path / "in-covered" / "still.png").getpixel((200, 120)) == (0, 0, 0)
    (folder.parent / "broken.jpg").unlink()
    with opened(folder.parent, out, **search) as page:
        assert sorted(file["tracks"] for file in page.get("api/state")["files"]) == [1, 2]
        assert page.publish(overwrite=True)["verdict"] == "pass"
