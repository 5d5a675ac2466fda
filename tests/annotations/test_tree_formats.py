"""XML and JSON cases worked by hand, on frames of 200x100."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.annotations.helpers import covered, footage, rows
from veilmeter.annotations import boxes_for, read_boxes
from veilmeter.annotations.shapes import enclosing, turned
from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import BoxOptions

BOX = 'xtl="10" ytl="20" xbr="30" ybr="60"'


def cvat(body, meta=""):
    return f"<annotations>\n<meta><task>{meta}</task></meta>\n{body}\n</annotations>"


def viper(objects, file=""):
    return (
        '<viper xmlns="http://lamp.cfar.umd.edu/viper#" '
        'xmlns:data="http://lamp.cfar.umd.edu/viperdata#"><data><sourcefile filename="clip.mp4">'
        f"<file>{file}</file>\n{objects}</sourcefile></data></viper>"
    )


def viper_object(spans, value_spans, name="Face"):
    value = f'<data:bbox framespan="{value_spans}" x="10" y="20" width="20" height="40"/>'
    return (
        f'<object name="{name}" id="0" framespan="{spans}"><attribute>{value}</attribute></object>'
    )


def task(*keys, video="clip.mp4", **value):
    sequence = [{"x": 5, "y": 20, "width": 10, "height": 40, **key} for key in keys]
    result = {"type": "videorectangle", "value": {"sequence": sequence, **value}}
    return {"data": {"video": video}, "annotations": [{"result": [result]}]}


@given(st.floats(-720, 720), st.booleans())
def test_turning_equals_opencv(angle, about_centre):
    matrix = cv2.getRotationMatrix2D((20, 40) if about_centre else (10, 20), -angle, 1)
    corners = np.array([[10, 20, 1], [30, 20, 1], [30, 60, 1], [10, 60, 1]]) @ matrix.T
    box = turned((10, 20, 20, 40), angle, about_centre=about_centre)
    assert box == pytest.approx(enclosing(corners.ravel().tolist()), abs=1e-6)


def test_cvat_shapes_are_covered_even_through_read_boxes(save):
    shapes = (
        f'<box {BOX} rotation="90"/><polygon points="50,2;53,4;51,9"/>'
        '<ellipse cx="70" cy="20" rx="5" ry="10"/><mask left="80" top="1" width="7" height="8"/>'
    )
    path = save(cvat(f'<image id="0" name="a.png" width="200" height="100">{shapes}</image>'))
    assert rows(read_boxes(path)) == [[0, -1, 0, 30, 40, 20]]
    for given_as in (path, read_boxes(path), boxes_for(path, footage(names=("0.png", "a.png")))):
        covered = boxes_for(given_as, footage(names=("0.png", "a.png")), cover=True)
        assert covered.frame.tolist() == [1] * 4
        assert covered.xywh[1:].tolist() == [[50, 2, 3, 7], [65, 10, 10, 20], [80, 1, 7, 8]]
        assert covered.ignore.tolist() == [False, True, True, True]


def test_cvat_outlines_are_targets_where_there_is_no_box(save):
    path = save(cvat('<track id="3"><polygon frame="1" points="50,2;53,4;51,9"/></track>'))
    assert rows(read_boxes(path)) == [[1, 3, 50, 2, 3, 7]]


def test_frames_that_cvat_skipped_are_covered(save):
    track = (
        f'<track id="1"><box frame="3" {BOX}/><box frame="6" xtl="16" ytl="20" xbr="36" ybr="60"/>'
        f'<box frame="9" outside="1" {BOX}/></track>'
    )
    path = save(cvat(track, "<frame_filter>step=3</frame_filter>"))
    assert boxes_for(path, footage(20)).frame.tolist() == [3, 6]
    boxes = covered(path, 20)
    assert boxes.frame.tolist() == list(range(1, 9))
    left, right = boxes.xywh[:, 0], boxes.xywh[:, 0] + boxes.xywh[:, 2]
    straight = np.array([10, 10, 10, 12, 14, 16, 16, 16])
    assert (left <= straight).all() and (right >= straight + 20).all()
    assert boxes.frame[~boxes.ignore].tolist() == [3, 6]
    assert set(boxes.track) == {1}


def test_a_declared_size_is_scaled_unless_it_is_sideways(save, caplog):
    sizes = "".join(
        f'<attribute name="{side}-FRAME-SIZE"><data:dvalue value="{pixels}"/></attribute>'
        for side, pixels in (("H", 100), ("V", 50))
    )
    path = save(viper(viper_object("2:2", "2:2"), sizes))
    assert rows(boxes_for(path, footage())) == [[1, 0, 20, 40, 40, 80]]
    assert "drawn on 100x50" in caplog.text
    with pytest.raises(InputError, match="turned"):
        boxes_for(path, footage(size=(50, 100)))


def test_viper_spans(save):
    path = save(viper(viper_object("1:2 5:5", "1:6") + viper_object("9:9", "9:9", "Person")))
    boxes = read_boxes(path)
    assert boxes.frame.tolist() == [0, 1, 4, 8]
    assert boxes.track.tolist() == [0, 0, 0, 1]
    assert boxes_for(path, footage(), cover=True).frame.tolist() == [0, 1, 2, 3, 4, 5, 8]


def test_viper_on_every_third_frame_is_covered_throughout(save):
    path = save(viper(viper_object("1:1 4:4 7:7", "1:1 4:4 7:7")))
    assert covered(path).frame.tolist() == list(range(9))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY e "1">]><annotations>&e;</annotations>', "entities"),
        ("<annotations>" + "<a>" * 100, "deeper than the limit"),
        ("\n" + cvat("<track>")[:-8], "line 5.*truncated"),
        ("<html/>", "not CVAT"),
        (cvat(""), "no boxes"),
        (cvat('<track><box frame="0" xtl="a"/></track>'), "line 3: xtl is 'a'"),
        (cvat('<track><polygon frame="0" points="1,2;nan,3"/></track>'), "line 3.*NaN"),
        (viper(viper_object("1:99999999", "1:99999999")), "10,000,000 boxes"),
        (viper(viper_object("1:99999999999", "1:2")), "line 2.*limit"),
        (viper(viper_object("5:1", "1:2")), "line 2.*not a span"),
        ('{"images": [', "truncated"),
        ("[" * 10_000, "damaged"),
        ("[]", "no boxes"),
        ('[{"image_id": 1, "bbox": [1, 2, 3]}]', r"annotations\[0\].bbox"),
        ('[{"image_id": 1, "bbox": [1, 2, 3, NaN]}]', "NaN"),
        ({"images": [{"id": 1}], "annotations": [{"image_id": 2, "bbox": [1] * 4}]}, "not listed"),
        (task({"frame": 1}, framesCount=99_999_999), "10,000,000 boxes"),
    ],
)
def test_refusals(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_boxes(save(text), frame_size=(200, 100))


def test_an_entity_never_reads_a_file(save):
    label = save("car", "label.txt")
    doctype = f'<!DOCTYPE annotations [<!ENTITY e SYSTEM "{label.as_uri()}">]>'
    with pytest.raises(InputError, match="entities"):
        read_boxes(save(doctype + cvat("&e;")))


def test_voc_goes_by_its_own_name_before_a_stale_one(save):
    corners = "<xmin>11</xmin><ymin>21</ymin><xmax>30</xmax><ymax>60</ymax>"
    text = (
        "<annotation><filename>a.jpg</filename><object><trackid>4</trackid>"
        f"<bndbox>{corners}</bndbox></object></annotation>"
    )
    stills = footage(names=("a.jpg", "b.jpg"))
    assert rows(boxes_for(save(text, "b.xml"), stills)) == [[1, 4, 10, 20, 20, 40]]
    assert boxes_for(save(text, "other.xml"), stills).frame.tolist() == [0]


def test_coco_takes_the_video_named_like_the_footage(save):
    images = [
        {"id": key, "video_id": key // 2, "file_name": f"{key}.jpg", "frame_index": 4 * (key % 2)}
        for key in range(4)
    ]
    found = [
        {"image_id": key, "bbox": [key * 4, 2, 3, 4], "track_id": 1, "iscrowd": str(key == 3)}
        for key in range(4)
    ]
    videos = [{"id": 0, "name": "val/other"}, {"id": 1, "name": "val/clip"}]
    path = save({"videos": videos, "images": images, "annotations": found})
    boxes = boxes_for(path, footage())
    assert rows(boxes) == [[0, 1, 8, 2, 3, 4], [4, 1, 12, 2, 3, 4]]
    assert boxes.ignore.tolist() == [False, True]
    assert covered(path).frame[:5].tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(InputError, match="2 videos"):
        boxes_for(path, footage(name="third"))


def test_coco_result_ids_are_not_frames(save):
    path = save([{"image_id": 2, "bbox": [1, 2, 3, 4], "score": 0.5}])
    assert boxes_for(path, footage(names=("000000000002.jpg", "x.jpg"))).frame.tolist() == [0]
    with pytest.raises(InputError, match="not frame numbers"):
        boxes_for(path, footage())


def test_label_studio_interpolates_stops_and_holds(save):
    keys = {"frame": 1}, {"frame": 3, "x": 15, "enabled": False}, {"frame": 8}
    boxes = boxes_for(save([task(*keys, framesCount=10)]), footage())
    assert boxes.frame.tolist() == [0, 1, 2, 7, 8, 9]
    assert boxes.xywh[:, 0].tolist() == [10, 20, 30, 10, 10, 10]


@pytest.mark.parametrize("fps", [None, 10, 24, 30, 60])
def test_label_studio_holds_to_the_footages_end_without_a_frame_count(save, fps):
    path = save([task({"frame": 1, "time": 1 / 24})])
    assert boxes_for(path, footage(37, fps=fps)).frame.tolist() == list(range(37))
    later = boxes_for(path, footage(37), BoxOptions(frame_offset=5))
    assert later.frame.tolist() == list(range(5, 37))


def test_label_studio_turns_in_pixels(save):
    path = save([task({"frame": 1}, {"frame": 3, "rotation": 180 - 1e-9, "enabled": False})])
    expected = [[10, 20, 20, 40], [-30, 20, 40, 20], [-10, -20, 20, 40]]
    assert boxes_for(path, footage()).xywh.tolist() == expected


@pytest.mark.parametrize("fps", [10, 25, 30, 60])
def test_label_studio_frames_are_matched_by_time(save, fps):
    # Two seconds at 24 frames a second, with the box's left edge at ten pixels a second.
    keys = [{"frame": n, "time": n / 24, "x": 5 * (n - 1) / 24} for n in (1, 48)]
    path = save([task(*keys, framesCount=48)])
    for given_as in (path, read_boxes(path, frame_size=(200, 100))):
        boxes = boxes_for(given_as, footage(2 * fps, fps=fps))
        assert boxes.frame.tolist() == list(range(2 * fps))
        assert boxes.xywh[:, 0] == pytest.approx(
            10 * np.minimum(boxes.frame / fps, 47 / 24), abs=1e-5
        )
    with pytest.raises(InputError, match="only frames"):
        boxes_for(path, footage(fps, fps=fps))


def test_label_studio_chooses_the_task_and_covers_every_annotator(save):
    ours = task({"frame": 2, "enabled": False}, video="/upload/1/0a1b2c3d-clip.mp4")
    ours["annotations"] += task({"frame": 5, "enabled": False})["annotations"]
    path = save([task({"frame": 1}, video="other.mp4"), ours])
    assert boxes_for(path, footage()).frame.tolist() == [4]
    assert boxes_for(path, footage(), cover=True).frame.tolist() == [1, 4]


def test_label_studio_json_min(save):
    value = task({"frame": 2, "enabled": False}, labels=["Face"])["annotations"][0]["result"][0][
        "value"
    ]
    path = save([{"video": "clip.mp4", "box": [value]}])
    assert rows(boxes_for(path, footage(), BoxOptions(labels=("face",)))) == [
        [1, 0, 10, 20, 20, 40]
    ]
