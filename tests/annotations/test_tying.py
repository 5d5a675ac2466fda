"""Options, and finding the frame for a named image."""

import pytest

from tests.annotations.helpers import footage, rows
from veilmeter.annotations import boxes_for, read_boxes
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import BoxOptions

TABLE = "frame_index,x,y,w,h,label,score\n0,1,1,5,5,person,.9\n4,1,1,5,5,car,.2\n20,1,1,5,5,bus,\n"


@pytest.fixture
def named(save):
    def write(*names):
        listed = "".join(f"{name},{left},2,5,5\n" for left, name in enumerate(names))
        return save("filename,x,y,w,h\n" + listed)

    return write


@pytest.mark.parametrize(
    ("options", "frames"),
    [
        ({"labels": ("PERSON", "bus", "tram")}, [0, 20]),
        ({"min_score": 0.5}, [0, 20]),
        ({"frame_offset": 2}, [2, 6, 22]),
        ({"frame_offset": -4, "frames": range(10)}, [0]),
        ({"frames": range(0, 30, 5)}, [0, 20]),
        ({"frames": range(1, 3)}, []),
    ],
)
def test_options_work_alike_on_files_and_boxes(save, options, frames):
    for given in (save(TABLE), read_boxes(save(TABLE))):
        assert boxes_for(given, footage(30), BoxOptions(**options)).frame.tolist() == frames


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"labels": ("car", "preson")}, "Did you mean 'person'"),
        ({"labels": ("tram",)}, "bus, car, person"),
        ({"boxes_format": "kiti"}, "Did you mean 'kitti'"),
        ({"boxes_format": "coco"}, "JSON"),
        ({"frame_offset": 10}, "line 4.*frame 30"),
    ],
)
def test_bad_options(save, options, cause):
    with pytest.raises(InputError, match=cause):
        boxes_for(save(TABLE), footage(30), BoxOptions(**options))


def test_boxes_made_in_code_are_checked():
    assert rows(boxes_for(Boxes.of(1, [1, 2, 3, 4]), footage())) == [[1, -1, 1, 2, 3, 4]]
    with pytest.raises(InputError, match="only frames"):
        boxes_for(Boxes.of(10, [1, 2, 3, 4]), footage())


@pytest.mark.parametrize(
    ("theirs", "ours", "frames"),
    [
        (("C:\\set\\B.PNG", "x/a.png"), ("a.jpg", "b.jpg"), [1, 0]),
        (("s2/1.pgm", "s1/1.pgm"), ("s1/1.pgm", "s2/1.pgm"), [1, 0]),
        (("a.png",), ("a.jpg", "a.png"), [1]),
        (("a.png", "b.png"), ("b.png",), [0]),
        (("zoe\u0308.png",), ("a.png", "zo\u00eb.png"), [1]),
        (("clip_3", "clip_7"), None, [2, 6]),
        (("f0_1.png", "f4_1.png"), None, [0, 4]),
        (("f2.png", "f10.png"), None, [1, 9]),
    ],
)
def test_names_find_their_frames(named, theirs, ours, frames):
    boxes = boxes_for(named(*theirs), footage(names=ours))
    assert boxes.frame[boxes.xywh[:, 0].argsort()].tolist() == frames


@pytest.mark.parametrize(
    ("theirs", "ours", "cause"),
    [
        (("a.png", "b.png"), ("a.png", "renamed.png"), "lacks, such as 'b.png'"),
        (("1.pgm",), ("s1/1.pgm", "s2/1.pgm"), "several images"),
        (("train/a.png", "val/a.png"), ("a.png",), "both fit"),
        (("a.png", "b.png"), ("c.png", "d.png"), "do not say which"),
        (("f2.png", "f5.png"), None, "--boxes-reading names-from-1"),
        (("image0",), None, "do not say which"),
    ],
)
def test_names_are_never_guessed(named, theirs, ours, cause):
    with pytest.raises(InputError, match=cause):
        boxes_for(named(*theirs), footage(names=ours))


def test_an_offset_places_numbered_names_but_not_matched_ones(named):
    path, options = named("f2.png", "f5.png"), BoxOptions(frame_offset=-1)
    assert boxes_for(path, footage(), options).frame.tolist() == [1, 4]
    with pytest.raises(InputError, match="by name"):
        boxes_for(path, footage(names=("f2.png", "f5.png")), options)
