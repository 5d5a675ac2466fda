"""Each edit is judged by what `apply` then covers, from the file on disk."""

import json
from dataclasses import replace

import numpy as np
import pytest

import veilmeter
from tests.review.footage import FRAMES, GREEN, HEIGHT, RED, WIDTH, boxes, detector, opened, place
from veilmeter import Boxes
from veilmeter.annotations.targets_file import dump_targets
from veilmeter.core.boxes import Origin
from veilmeter.core.geometry import iou
from veilmeter.core.targets import Targets
from veilmeter.media import open_source

BOTH = Boxes.joined([boxes(RED), boxes(GREEN)])


def covered(clip, out):
    """For each frame and pixel, whether `apply` paints it. The footage holds no black."""
    frames = veilmeter.apply(open_source(clip), boxes=out, margin=0, allow_empty=True).frames
    return np.array(frames).max(axis=3) == 0


def mask(rows):
    painted = np.zeros((FRAMES, HEIGHT, WIDTH), bool)
    for frame, (left, top, width, height) in zip(rows.frame, rows.xywh.astype(int), strict=True):
        painted[frame, top : top + height, left : left + width] = True
    return painted


def path(page, track):
    rows = page.get("api/files/0/boxes", first=0, last=FRAMES - 1)["boxes"]
    return np.array([row[2:6] for row in rows if row[1] == track])


def start_from(out, *parts, **fields):
    out.write_text(dump_targets(Targets(Boxes.joined(parts).sorted(), **fields), None))


def test_keep_split_trim_and_delete_uncover_just_what_they_name(clip, out):
    with opened(clip, out, boxes=BOTH) as page:
        assert (covered(clip, out) == mask(BOTH)).all()
        (tail,) = page.edit("split", track=1, frame=12)
        page.edit("keep", tracks=[tail], note='Signed "form" <7>, café')
        page.edit("trim", track=2, first=5, last=20)
        left = Boxes.joined([boxes(RED, range(12)), boxes(GREEN, range(5, 21))])
        assert (covered(clip, out) == mask(left)).all()
        assert page.tracks()[tail]["note"] == 'Signed "form" <7>, café'
        page.edit("delete", tracks=[1, 2])
        page.edit("hide", tracks=[tail])
        assert (covered(clip, out) == mask(boxes(RED, range(12, FRAMES)))).all()


def test_merging_keeps_every_box_and_passes_no_consent_on(clip, out):
    with opened(clip, out, boxes=BOTH) as page:
        page.edit("keep", tracks=[1], note="agreed")
        page.edit("merge", tracks=[1, 2])
        assert (covered(clip, out) == mask(BOTH)).all()
        page.edit("keyframe", track=1, frame=4, box=place(GREEN, 4))
        assert (covered(clip, out) == mask(BOTH)).all()


def test_resizing_and_zones(clip, out):
    with opened(clip, out, boxes=BOTH) as page:
        page.edit("resize", tracks=[1, 2], factor=1.5)
        page.edit("zone", box=[0, 70, 10, 10])
        larger = replace(BOTH, xywh=BOTH.xywh + np.array([-8, -8, 16, 16]))
        zone = Boxes.of(range(FRAMES), [[0, 70, 10, 10]] * FRAMES)
        assert (covered(clip, out) == mask(larger) | mask(zone)).all()
        page.edit("unzone", index=0)
        assert (covered(clip, out) == mask(larger)).all()


def test_a_box_drawn_once_follows_both_ways_and_is_corrected_at_keyframes(clip, out, monkeypatch):
    monkeypatch.setattr("veilmeter.web.review.following.BLOCK_PIXELS", 5 * WIDTH * HEIGHT)
    with opened(clip, out, boxes=boxes(RED)) as page:
        (track,) = page.edit("draw", frame=17, box=place(GREEN, 17), kind="plates")
        assert iou(path(page, track), boxes(GREEN).xywh).min() > 0.85
        assert page.queue() == []
        larger = np.add(place(GREEN, 25), [-6, -6, 12, 12])
        page.edit("keyframe", track=track, frame=25, box=larger.tolist())
        widths = path(page, track)[:, 2]
        assert widths[17] == 32 < widths[21] < widths[25] == widths[29] == 44
        assert page.tracks()[track]["keyframes"] == [17, 25]
        page.edit("unkey", track=track, frame=25)
        assert iou(path(page, track), boxes(GREEN).xywh).min() > 0.85
        assert "only keyframe" in page.send("unkey", track=track, frame=17).text


def test_a_keyframe_past_the_end_extends_a_track_but_no_consent(clip, out):
    with opened(clip, out, boxes=Boxes.joined([boxes(c, range(9)) for c in (RED, GREEN)])) as page:
        page.edit("keep", tracks=[2])
        for track, colour in ((1, RED), (2, GREEN)):
            page.edit("keyframe", track=track, frame=20, box=place(colour, 20))
        assert [each["spans"] for each in page.tracks().values()] == [[[0, 20]], [[0, 8], [20, 20]]]
        assert covered(clip, out)[mask(boxes(RED, range(21)))].all()


def test_random_edits_uncover_nothing_and_undo_and_redo_restore_the_file(clip, out, rng):
    with opened(clip, out, boxes=BOTH) as page:
        texts = [out.read_text()]
        while len(texts) < 15:
            ids = rng.permutation(list(page.tracks())).tolist()
            op, fields = [
                ("split", {"track": ids[0], "frame": int(rng.integers(FRAMES))}),
                ("merge", {"tracks": ids[:2]}),
                ("resize", {"tracks": ids[:2], "factor": 1.1}),
            ][rng.integers(3)]
            if page.send(op, **fields).is_success:
                texts.append(out.read_text())
            assert out.read_text() == texts[-1]
        assert covered(clip, out)[mask(BOTH)].all()
        for op, expected in (("undo", texts[-2::-1]), ("redo", texts[1:])):
            for text in expected:
                page.edit(op)
                assert out.read_text() == text
            assert page.send(op).status_code == 422


@pytest.mark.parametrize(
    ("op", "fields"),
    [
        ("delete", {"tracks": [1, 99]}),
        ("split", {"track": 1, "frame": 0}),
        ("trim", {"track": 1, "first": 9, "last": 3}),
        ("resize", {"tracks": [1], "factor": 0}),
        ("draw", {"frame": FRAMES, "box": [0, 0, 9, 9]}),
        ("draw", {"frame": 0, "box": [900, 0, 9, 9]}),
        ("zone", {"box": [0, 0, "nan", 9]}),
        ("zone", {"box": [-20, 0, 9, 9]}),
        ("unzone", {"index": 0}),
        ("settle", {"item": "none", "decision": "fine"}),
        ("keep", {"tracks": [1], "notes": "mistyped"}),
        ("shred", {}),
    ],
)
def test_a_senseless_edit_is_refused_and_changes_nothing(clip, out, op, fields):
    with opened(clip, out, boxes=BOTH) as page:
        before = out.read_text()
        response = page.send(op, **fields)
        assert (response.status_code, type(response.json()["detail"])) == (422, str)
        assert (out.read_text(), page.file()["revision"]) == (before, 0)


def test_the_queue_is_in_order_and_each_answer_stays(clip, out):
    found = {"origin": Origin.FOUND}
    person = Boxes.of(range(FRAMES), [[120, 60, 20, 40]] * FRAMES, 9).with_all(label="people")
    with_face = replace(boxes(RED, track=8), xywh=boxes(RED).xywh * [1, 1, 1, 3])
    start_from(
        out,
        boxes(GREEN, score=0.55, **found),
        boxes(RED, range(10), score=0.9, **found),
        boxes(RED, range(14, FRAMES), 3, score=0.9, **found),
        person,
        with_face.with_all(label="people"),
        visible={8: "", 9: ""},
    )
    with opened(clip, out) as page:
        faceless, gap, weak = page.queue()
        assert [(each["reason"], each["track"]) for each in (faceless, gap, weak)] == [
            ("faceless", 9),
            ("gap", 1),
            ("weak", 2),
        ]
        assert (gap["first"], gap["last"]) == (10, 13)
        page.edit("settle", item=weak["id"], decision="fine", note="a face")
        assert page.queue() == [faceless, gap]
        for item in (faceless, gap):
            page.edit("settle", item=item["id"], decision="cover")
        painted = covered(clip, out)
        assert painted[mask(BOTH)].all() and painted[:, 60:70, 120:140].all()
        page.edit("resize", tracks=[2], factor=1.2)
        page.edit("split", track=2, frame=9)
    with opened(clip, out) as page:
        assert page.queue() == []
        page.edit("trim", track=1, last=9)
        assert page.queue() == [gap]


def test_a_drawn_box_that_stops_is_asked_about(clip, out):
    with opened(clip, out, boxes=boxes(RED)) as page:
        (track,) = page.edit("draw", frame=9, box=place(GREEN, 9), follow=False)
        before, after = page.queue()
        assert [(each["reason"], each["frame"]) for each in (before, after)] == [
            ("end", 8),
            ("end", 10),
        ]
        page.edit("settle", item=after["id"], decision="cover")
        page.edit("settle", item=before["id"], decision="fine")
        assert page.tracks()[track]["spans"] == [[9, FRAMES - 1]]
        page.edit("trim", track=track, last=20)
        assert page.queue() == []


def test_a_deleted_find_is_recorded_as_dismissed(clip, out):
    with opened(clip, out, find="faces", detector=detector({RED: 0.55})) as page:
        page.edit("settle", item=page.queue()[0]["id"], decision="dismiss", note="a sign")
    stored = json.loads(out.read_text())
    assert stored["tracks"] == []
    assert [(each["note"], len(each["boxes"])) for each in stored["dismissed"]] == [("a sign", 30)]


def test_likeness_suggests_and_changes_nothing(clip, out):
    parts = boxes(RED, range(8)), boxes(GREEN, range(12, 30)), boxes(RED, range(15, 30), 3)
    start_from(out, *parts, boxes(GREEN, range(8), 4))
    with opened(clip, out) as page:
        page.edit("keep", tracks=[1])
        assert [each["track"] for each in page.get("api/files/0/tracks/1/similar")][:1] == [3]
        assert 4 not in [each["track"] for each in page.get("api/files/0/tracks/1/similar")]
        assert [id for id, track in page.tracks().items() if track["visible"]] == [1]


def test_boxes_without_ids_become_tracks(clip, out):
    with opened(clip, out, boxes=BOTH.with_all(track=-1)) as page:
        assert [each["count"] for each in page.tracks().values()] == [FRAMES, FRAMES]
        assert (covered(clip, out) == mask(BOTH)).all()


def test_a_find_that_flickers_is_one_question_and_is_covered_throughout(clip, out, tmp_path):
    veilmeter.apply(clip, output := tmp_path / "covered.mp4", boxes=boxes(RED))
    seen = Boxes.joined([boxes(RED), boxes(GREEN, [10, 12, 14], [5, 6, 7])])
    veilmeter.audit(clip, output, seen, out=tmp_path / "audit", search=False, jobs=1)
    with opened(clip, out, boxes=boxes(RED), audit=tmp_path / "audit") as page:
        (item,) = page.queue()
        page.edit("settle", item=item["id"], decision="cover")
        assert page.queue() == []
        ((first, last),) = page.tracks()[2]["spans"]
        assert first < 10 and last > 14
