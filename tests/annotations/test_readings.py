"""Files that fit their footage in more than one way, or not as they seem to."""

import os

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

import veilmeter
from tests.annotations.helpers import covered, footage, rows
from tests.annotations.test_tree_formats import task
from veilmeter.annotations import boxes_for, read_boxes, write_mot
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import BoxOptions
from veilmeter.media import open_source


def mot(frames, rest="1,-1,-1,-1"):
    """Each box's left edge is its frame's number in the file."""
    return "".join(f"{frame},1,{frame + 1},1,5,5,{rest}\n" for frame in frames)


def numbered(numbers):
    return footage(names=tuple(f"{number:06d}.jpg" for number in numbers))


def placed(boxes):
    return list(zip(boxes.frame.tolist(), boxes.xywh[:, 0].tolist(), strict=True))


@pytest.mark.parametrize("key", ["url", "clip", "video_url"])
@pytest.mark.parametrize(
    "address", ["s3://b/{}.mp4", "/data/local-files/?d={}.mp4", "https://h/{}.MOV?sig=a/b"]
)
def test_label_studio_finds_the_video_under_any_key(save, key, address):
    tasks = [
        task({"frame": frame, "enabled": False})
        | {"data": {"video_kind": "street", key: address.format(name)}}
        for frame, name in ((1, "other"), (5, "clip"))
    ]
    assert boxes_for(save(tasks), footage(), cover=True).frame.tolist() == [4]
    with pytest.raises(InputError, match="2 videos"):
        boxes_for(save(tasks), footage(name="third"))


def test_label_studio_at_a_third_of_the_rate(save):
    keys = [{"frame": n, "time": n / 10, "x": 1.5 * (n - 1), "enabled": n < 8} for n in (3, 8)]
    boxes = boxes_for(save([task(*keys, framesCount=10)]), footage(30, fps=30))
    assert placed(boxes) == [(5, 6), *((frame, frame) for frame in range(6, 22)), (22, 21)]


def test_cvat_frame_names_count_from_zero(save):
    folder = save("0 .5 .5 .2 .4", "frame_000030.txt").parent
    assert boxes_for(folder, footage(50)).frame.tolist() == [30]


@pytest.mark.parametrize(("length", "step"), [(30, 3), (31, 3), (100, 2), (203, 10)])
def test_a_frame_step_is_asked_for_and_heeded(save, tmp_path, length, step):
    kept = range(0, length, step)
    cvat = save(mot(range(1, len(kept) + 1), "1,1,1"), "gt.txt")
    for number in range(1, length // step + 1):
        save("0 .5 .5 .2 .4", f"labels/clip_{number}.txt")
    for path, frames in ((cvat, kept), (tmp_path / "labels", range(step - 1, length, step))):
        with pytest.raises(InputError, match=f"--frame-step {step},"):
            boxes_for(path, footage(length), cover=True)
        options = BoxOptions(frame_step=step)
        assert boxes_for(path, footage(length), options).frame.tolist() == list(frames)
        assert set(covered(path, length, frame_step=step).frame) == {*range(length)}
        as_it_is = boxes_for(path, footage(length), BoxOptions(frame_step=1))
        assert as_it_is.frame.tolist() == list(range(len(frames)))


@pytest.mark.parametrize(
    "text", [mot(range(1, 41), "1,1,1"), mot([1, 50], "1,1,1"), mot(range(1, 51))]
)
def test_a_target_may_leave_early(save, text):
    assert len(boxes_for(save(text), footage(100))) == text.count("\n")


@pytest.mark.parametrize("numbers", [[1, 2, 6, 7, 8], [5, 10, 15], [4, 5, 6], [101, 102, 104]])
def test_boxes_follow_the_numbers_of_images(save, numbers):
    for listed in (numbers, range(1, numbers[-1] + 1)):
        assert placed(boxes_for(save(mot(listed)), numbered(numbers))) == list(enumerate(numbers))
    with pytest.raises(InputError, match="only frames"):
        boxes_for(save(mot([*numbers, 200])), numbered(numbers))


@pytest.mark.parametrize("numbers", [[0, 1, 2], [1, 2, 3], [101, 102, 107]])
def test_boxes_count_images_where_nothing_else_fits(save, numbers):
    assert boxes_for(save(mot([1, 2, 3])), numbered(numbers)).frame.tolist() == [0, 1, 2]


def test_numbers_or_order(save):
    path, images = save(mot([2, 6])), numbered([1, 2, 6, 7, 8, 9])
    with pytest.raises(InputError, match=r"--boxes-reading names-from-1 .* in-order"):
        boxes_for(path, images)
    assert placed(boxes_for(path, images, cover=True)) == [(1, 2), (2, 6), (5, 6)]
    for reading, frames in (("names-from-1", [1, 2]), ("in-order", [1, 5])):
        assert (
            boxes_for(path, images, BoxOptions(boxes_reading=(reading,))).frame.tolist() == frames
        )


@pytest.mark.parametrize(
    "stills", [numbered([1, 2, 6, 7, 8, 9]), footage(names=tuple("abcdef"), turn=3)]
)
def test_our_own_file_has_one_reading(tmp_path, stills):
    boxes = Boxes.of([1, 5], [[1, 2, 3, 4]] * 2, 1)
    write_mot(boxes, tmp_path / "own.txt", stills)
    for given in (tmp_path / "own.txt", boxes):
        assert rows(boxes_for(given, stills, cover=True)) == rows(boxes)


def coco(box, size):
    image = {"id": 1, "file_name": "p.png", "width": size[0], "height": size[1]}
    return {"images": [image], "annotations": [{"image_id": 1, "bbox": box}]}


@pytest.mark.parametrize("turn", range(1, 9))
@pytest.mark.parametrize("drawn_on", ["stored", "upright"])
def test_boxes_on_turned_photos(save, tmp_path, turn, drawn_on):
    stored, exif = PIL.Image.new("L", (60, 40)), PIL.Image.Exif()
    stored.paste(255, (4, 6, 14, 12))
    exif[0x0112] = turn
    (tmp_path / "in").mkdir()
    stored.save(tmp_path / "in/p.png", exif=exif)
    upright = PIL.ImageOps.exif_transpose(PIL.Image.open(tmp_path / "in/p.png"))
    seen = stored if drawn_on == "stored" else upright
    left, top, right, bottom = seen.getbbox()
    path = save(coco([left, top, right - left, bottom - top], seen.size))
    source, in_doubt = open_source(tmp_path / "in"), turn in (2, 3, 4)

    def corners(*options, cover=False):
        return boxes_for(path, source, *options, cover=cover).corners(upright.size).tolist()

    assert corners(BoxOptions(boxes_reading=(drawn_on,))) == [list(upright.getbbox())]
    assert list(upright.getbbox()) in corners(cover=True)
    assert len(corners(cover=True)) == 1 + in_doubt
    if in_doubt:
        with pytest.raises(InputError, match=r"--boxes-reading upright .* stored"):
            corners()
    veilmeter.apply(tmp_path / "in", tmp_path / "out", boxes=path, filter="blank", jobs=1)
    assert np.array(PIL.Image.open(tmp_path / "out/p.png")).max() < 255


def test_turned_video_is_upright_unless_the_boxes_show_otherwise(save):
    video = footage(2, (100, 200), turn=6)
    assert placed(boxes_for(save(mot([1, 2])), video, cover=True)) == [(0, 1), (1, 2)]
    stated = coco([150, 10, 20, 30], (200, 100))
    stated["images"][0]["frame_index"] = 1
    assert rows(boxes_for(save(stated), video)) == [[1, -1, 60, 150, 30, 20]]
    unstated = boxes_for(save("2,-1,151,11,20,30\n"), video, cover=True)
    assert [1, -1, 60, 150, 30, 20] in rows(unstated)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("frame,x1,y1,x2,y2\n3,10,20,30,60", [(2, 10), (3, 10)]),
        ("filename,x,y,w,h\nf2.png,1,2,5,5\nf5.png,7,2,5,5", [(1, 1), (2, 1), (4, 7), (5, 7)]),
    ],
)
def test_covering_takes_every_reading(save, caplog, text, expected):
    assert placed(boxes_for(save(text), footage(), cover=True)) == expected
    assert "Add --boxes-" in caplog.text


@pytest.mark.parametrize("names", ["[car, no]", "\n  0: car\n  1: no"])
@pytest.mark.parametrize("folder", ["labels/train", "train/labels"])
def test_class_names_of_ultralytics(save, names, folder):
    save(f"nc: 2\nnames: {names}\n", "data.yaml")
    path = save("0 .5 .5 .2 .4\n1 .1 .1 .1 .1\n", f"{folder}/a.txt").parent
    for asked in ("no", "1"):
        assert read_boxes(path, labels=asked, frame_size=(9, 9)).label.tolist() == ["no"]


@pytest.mark.parametrize("mark", ",;\t")
def test_a_quoted_cell_may_span_lines(save, mark):
    note = '"said ""hi"";\r\n\r\n7,8,9,1,2"'
    text = "note,frame_index,x,y,w,h\n@,1,1,2,3,4\n@,2,5,6,7,8\n".replace(",", mark).replace(
        "@", note
    )
    assert rows(read_boxes(save(text))) == [[1, -1, 1, 2, 3, 4], [2, -1, 5, 6, 7, 8]]
    with pytest.raises(InputError, match="line 8"):
        read_boxes(save(text + mark.join("a3x234")))


def test_labels_outlast_joining_and_writing(save, tmp_path):
    given = read_boxes(save("frame_index,x,y,w,h,label\n0,1,1,5,5,Number plate\n1,1,1,5,5,car\n"))
    write_mot(Boxes.joined([given, Boxes.of(2, [1, 2, 3, 4])]), tmp_path / "all.txt")
    assert read_boxes(tmp_path / "all.txt").label.tolist() == ["Number plate", "car", ""]
    titled = save("sep=,\n" + (tmp_path / "all.txt").read_text())
    assert read_boxes(titled).label.tolist() == ["Number plate", "car", ""]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipes_in_folders_are_skipped(save, tmp_path):
    labels = save("0 .5 .5 .2 .4", "labels/a.txt").parent
    (tmp_path / "in").mkdir()
    PIL.Image.new("L", (60, 40), 255).save(tmp_path / "in/a.png")
    for name in ("in/p.jpg", "in/p.gif", "in/v.mp4", "in/seqinfo.ini", "labels/p.txt"):
        os.mkfifo(tmp_path / name)
    assert len(boxes_for(labels, open_source(tmp_path / "in"))) == 1
    veilmeter.apply(tmp_path / "in", tmp_path / "out", boxes=labels, jobs=1)
    assert [file.name for file in (tmp_path / "out").glob("[!.]*")] == ["a.png"]


def test_tracks_of_a_folder_with_gaps_come_back_the_same(tmp_path):
    (tmp_path / "in").mkdir()
    for number in (1, 2, 6, 7, 8, 9, 10, 11):
        PIL.Image.new("L", (60, 40), 20 * number).save(tmp_path / f"in/{number}.png")

    def detector(picture):
        return [[10, 10, 20, 20]] if picture.max() in (160, 180) else []

    path = tmp_path / "faces.txt"
    found = veilmeter.track(tmp_path / "in", path, find="faces", detector=detector, link=False)
    assert found.frame.tolist() == [4, 5]
    assert rows(boxes_for(path, open_source(tmp_path / "in"), cover=True)) == rows(found)


def test_boxes_of_the_first_camera_are_no_frame_step(save):
    video = footage(20)
    video.cameras = range(10), range(10, 20)
    assert len(boxes_for(save(mot(range(1, 11), "1,1,1")), video)) == 10
