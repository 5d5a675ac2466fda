"""Scope, consent, dismissed doubts and files without a target."""

import hashlib
import json
from datetime import date
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import veilmeter
from tests.audit.footage import scene, treated
from tests.audit.test_steps import follow  # noqa: F401
from tests.browser import PHONE, chromium, open_page, overflows  # noqa: F401
from tests.faces import needs_yunet, paste_face
from veilmeter.core.boxes import Boxes
from veilmeter.vision.detect import Detections
from veilmeter.vision.models import YUNET

pytestmark = needs_yunet
DOUBTS = [[20, 180, 40, 40], [120, 185, 40, 40]]


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def faces():
    """The boxes of two faces in `in.png`."""
    frame = scene()
    boxes = [paste_face(frame, x, 40, 36).round().tolist() for x in (50, 220)]
    PIL.Image.fromarray(frame).save("in.png")
    return boxes


def cover(*boxes):
    frame = np.array(PIL.Image.open("in.png"))
    PIL.Image.fromarray(treated([frame], Boxes.of(0, boxes))[0]).save("out.png")


def track(id, box, score=None, kind="faces", **more):
    row = [0, *box, "drawn" if score is None else "found", score]
    return {"id": id, "kind": kind, "boxes": [row], **more}


def digest(name):
    return hashlib.sha256(Path(name).read_bytes()).hexdigest()


def audit(*tracks, out=None, **more):
    """With a file of targets that holds these tracks."""
    head = {"format": 1, "kind": "targets", "sha256": digest("in.png"), "searched": ["faces"]}
    Path("targets.json").write_text(json.dumps(head | {"tracks": tracks} | more))
    return veilmeter.audit("in.png", "out.png", "targets.json", out=out)


def test_a_verdict_names_its_scope(faces):
    cover(*faces)
    result = audit(track(1, faces[0]), track(2, faces[1]))
    assert result.scope == ["faces"]
    assert result.statement == "Pass for faces. Bodies and clothes were not checked."
    assert "number plates" in result.not_checked[0]
    result = veilmeter.audit("in.png", "out.png", Boxes.of(0, faces), search=False)
    assert (result.scope, result.statement) == ([], "Pass for the given boxes.")


def test_kept_tracks_pass_and_nobody_else_does(faces):
    options = {"find": "faces", "keep_tracks": [1]}
    veilmeter.apply("in.png", "out.png", **options)
    result = veilmeter.audit("in.png", "out.png", **options)
    assert (result.verdict, [each.track for each in result.files[0].consents]) == ("pass", [1])
    assert "1 track is visible by consent" in result.statement
    assert veilmeter.audit("in.png", "out.png", find="faces", keep_tracks=[2]).verdict == "fail"
    assert veilmeter.audit("in.png", "in.png", **options).verdict == "fail"
    with pytest.raises(veilmeter.InputError, match="no track 7"):
        veilmeter.audit("in.png", "out.png", find="faces", keep_tracks=[7])


@pytest.mark.parametrize(
    ("kind", "box", "exposed"),
    [
        ("faces", None, 1),
        ("people", [30, 20, 250, 220], 1),
        ("faces", [30, 20, 250, 220], 2),
        ("vehicles", [30, 20, 250, 220], 2),
    ],
)
def test_a_visible_box_answers_for_one_face_at_most(faces, kind, box, exposed):
    cover()
    (file,) = audit(track(1, box or faces[0], kind=kind, visible=True)).files
    assert (file.verdict, len(file.exposures)) == ("fail", exposed)


def test_a_target_that_overlaps_a_visible_one_is_still_judged(faces):
    cover(faces[1])
    behind = np.add(faces[0], [6, 0, 0, 0]).tolist()
    result = audit(track(1, faces[0], visible=True), track(2, faces[1]), track(3, behind))
    assert [(each.track, each.kind) for each in result.files[0].exposures] == [(3, "faces")]


def test_a_stranger_that_the_search_finds_across_a_visible_face_fails(faces):
    cover()
    finds = [faces[0], np.add(faces[0], [18, 0, 0, 0])]
    audit(track(1, faces[0], visible=True))
    result = veilmeter.audit(
        "in.png", "out.png", "targets.json", detector=lambda _: Detections.of(finds)
    )
    assert [each.xywh for each in result.files[0].exposures] == [tuple(finds[1])]


def test_the_steps_keep_consent(faces, follow):  # noqa: F811
    cover()
    tracks = veilmeter.track("in.png", find="faces")
    left = tracks.track[tracks.xywh[:, 0].argmin()]
    _, mended = follow("in.png", "out.png", "--find", "faces", "--keep-tracks", left, "-o", "audit")
    before, after = (np.array(PIL.Image.open(name)) for name in ("in.png", mended))
    kept, other = (np.s_[int(y) : int(y + h), int(x) : int(x + w)] for x, y, w, h in faces)
    assert np.array_equal(before[kept], after[kept])
    assert not after[other].any()


@pytest.fixture
def doubts(faces):
    """Tracks of two covered faces, and of two uncovered things that a detector half believed."""
    cover(*faces)
    return [*map(track, (1, 2), faces), *map(track, (3, 4), DOUBTS, (0.6, 0.6))]


def test_each_doubt_is_settled_on_its_own(doubts):
    assert len(audit(*doubts).files[0].doubtful) == 2
    (file,) = audit(*doubts, dismissed=[track(1, DOUBTS[0], note="a hand")]).files
    assert (file.verdict, [each.track for each in file.doubtful]) == ("inconclusive", [4])
    assert [(each.track, each.note) for each in file.dismissed] == [(3, "a hand")]
    assert audit(*doubts, dismissed=[*map(track, (1, 2), DOUBTS)]).verdict == "pass"


@pytest.mark.parametrize(
    "dismissed",
    [[track(1, [0, 0, 320, 240])], [track(n, DOUBTS[n], kind="plates") for n in (0, 1)]],
    ids=["the whole frame", "another kind"],
)
def test_a_dismissal_settles_only_the_doubt_that_it_names(doubts, dismissed):
    assert len(audit(*doubts, dismissed=dismissed).files[0].doubtful) == 2


def test_a_sure_exposure_cannot_be_dismissed(faces):
    cover(faces[0])
    for known in ([], [track(2, faces[1], 0.93)]):
        assert audit(track(1, faces[0]), *known, dismissed=[track(1, faces[1])]).verdict == "fail"


def test_decisions_lapse_with_the_footages_hash(doubts):
    dismissed = [*map(track, (1, 2), DOUBTS)]
    with pytest.raises(veilmeter.InputError, match="other footage"):
        audit(*doubts, dismissed=dismissed, sha256="0" * 64)
    assert audit(*doubts, dismissed=dismissed, sha256=None).verdict == "inconclusive"
    assert audit(*doubts, dismissed=dismissed).verdict == "pass"
    arrays = (np.array(PIL.Image.open(name)) for name in ("in.png", "out.png"))
    assert veilmeter.audit(*arrays, "targets.json").verdict == "inconclusive"


def test_a_file_without_a_target_passes_only_when_that_is_accepted(faces):
    assert "--accept empty" in veilmeter.audit(scene(), scene(), find="faces").reasons[0]
    (file,) = veilmeter.audit(scene(), scene(), find="faces", accept="empty").files
    assert (file.verdict, file.not_found) == ("pass", ["faces"])
    assert veilmeter.audit("in.png", "in.png", find="faces", accept="empty").verdict == "fail"


def test_empty_is_not_accepted_where_nothing_was_looked_for(faces, tmp_path):
    (tmp_path / "none.txt").touch()
    result = veilmeter.audit("in.png", "in.png", "none.txt", search=False, accept="empty")
    assert result.verdict == "inconclusive"


def test_the_report_is_a_record_to_file(faces, doubts, tmp_path, open_page):  # noqa: F811
    cover(faces[1])
    result = audit(
        track(1, faces[0], visible=True, note="Form <b>12</b>, signed"),
        *doubts[1:],
        dismissed=[track(1, DOUBTS[0], note="a hand")],
        reviewer="<i>The reviewer</i>",
        out="audit",
    )
    page = open_page((tmp_path / "audit/report.html").as_uri(), PHONE)
    text = " ".join(page.inner_text("main").split())
    hashes = [YUNET.sha256, *map(digest, ("in.png", "out.png", "targets.json"))]
    facts = [date.today().isoformat(), veilmeter.__version__, "Inconclusive for faces."]
    decisions = ["Form <b>12</b>, signed", "Dismissed: a hand", "Open", "<i>The reviewer</i>"]
    assert [each for each in (*hashes, *facts, *decisions) if each not in text] == []
    assert not overflows(page)
    assert veilmeter.load_result("audit").to_json() == result.to_json()
