"""The button: apply, audit, and failures back into the queue."""

import json
import shutil

import pytest
from PIL import Image

import veilmeter
from tests.review.footage import FRAMES, GREEN, RED, boxes, detector, opened, picture
from veilmeter import InputError

SEES_BOTH = detector({RED: 0.95, GREEN: 0.95})


@pytest.fixture
def faces_only(clip, out):
    """Targets from a search for faces that missed the green one."""
    veilmeter.track(clip, out, find="faces", detector=detector({RED: 0.95}), jobs=1)
    return out


@pytest.mark.parametrize("decision", ["cover", "keep"])
def test_a_miss_comes_back_and_its_answer_leads_to_a_pass(clip, faces_only, decision):
    with opened(clip, faces_only, detector=SEES_BOTH) as page:
        first = page.publish()
        assert (first["verdict"], first["stale"]) == ("fail", False)
        assert "<html" in page.http.get(first["report"]).text
    with opened(clip, faces_only, detector=SEES_BOTH) as page:
        (item,) = page.queue()
        assert (item["reason"], item["first"], item["last"]) == ("exposed", 0, FRAMES - 1)
        page.edit("settle", item=item["id"], decision=decision, note="seen to")
        assert page.queue() == [] and page.get("api/state")["publishing"]["stale"]
        assert page.http.post("api/publish", json={}).status_code == 409
        assert page.publish(overwrite=True)["verdict"] == "pass"
    audits = [faces_only.with_name(f"targets-audit-{number}") for number in (1, 2)]
    assert [veilmeter.load_result(each).verdict for each in audits] == ["fail", "pass"]


def test_a_doubt_is_settled_on_its_own_and_enters_the_record(clip, faces_only, tmp_path):
    def audit(name):
        search = {"find": "faces", "detector": detector({GREEN: 0.6}), "search": False}
        return veilmeter.audit(clip, covered, faces_only, out=tmp_path / name, jobs=1, **search)

    veilmeter.apply(clip, covered := tmp_path / "covered.mp4", boxes=faces_only)
    assert audit("first").verdict == "inconclusive"
    with opened(clip, faces_only, audit=tmp_path / "first") as page:
        (item,) = page.queue()
        assert item["reason"] == "doubt"
        page.edit("settle", item=item["id"], decision="dismiss", note="a green sign")
        page.http.post("api/reviewer", json={"name": "Zoë"})
    (file,) = audit("second").files
    assert (file.verdict, file.reviewer, file.dismissed[0].note) == ("pass", "Zoë", "a green sign")


def test_an_audit_counts_only_for_its_own_footage(clip, faces_only, tmp_path):
    veilmeter.apply(clip, covered := tmp_path / "covered.mp4", boxes=faces_only)
    veilmeter.audit(clip, covered, faces_only, out=tmp_path / "audit", detector=SEES_BOTH, jobs=1)
    with opened(clip, faces_only, audit=tmp_path / "audit") as page:
        page.edit("settle", item=page.queue()[0]["id"], decision="cover")
        assert page.get("api/state")["publishing"]["verdict"] is None
    with opened(clip, faces_only, audit=tmp_path / "audit") as page:
        assert page.queue() == []
    with pytest.raises(InputError, match="audit of other footage"):
        veilmeter.review(
            covered, tmp_path / "t.json", boxes=boxes(RED), audit=tmp_path / "audit", browser=False
        )


def test_nothing_is_replaced_unasked_and_the_source_never(clip, faces_only, tmp_path):
    source = shutil.copy(clip, tmp_path / "source.mp4")
    with opened(source, faces_only, publish=source) as page:
        assert page.http.post("api/publish", json={}).status_code == 409
        result = page.publish(overwrite=True)
        assert "replace an input" in result["error"] and result["verdict"] is None
    assert source.read_bytes() == clip.read_bytes()


def test_footage_with_nothing_to_cover_is_withheld(clip, out):
    with opened(clip, out, find="faces", detector=detector({})) as page:
        result = page.publish()
        assert (result["verdict"], result["exists"], len(result["left_out"])) == (None, False, 1)


def test_a_sequence_of_stills_gets_its_findings_on_the_right_frames(tmp_path, out):
    (folder := tmp_path / "stills").mkdir()
    for frame in range(4):
        image = picture(frame, (RED, GREEN) if frame == 2 else (RED,))
        Image.fromarray(image).save(folder / f"{frame}.png")
    veilmeter.track(folder, out, find="faces", detector=detector({RED: 0.95}), link=False, jobs=1)
    with opened(folder, out, detector=SEES_BOTH) as page:
        page.http.post("api/reviewer", json={"name": "A. Reviewer"})
        assert page.publish()["verdict"] == "fail"
        (item,) = (each for each in page.queue() if each["reason"] == "exposed")
        assert (item["first"], item["last"]) == (2, 2)
        page.edit("settle", item=item["id"], decision="cover")
        assert page.publish(overwrite=True)["verdict"] == "pass"
    assert json.loads(out.read_text())["reviewer"] == "A. Reviewer"
