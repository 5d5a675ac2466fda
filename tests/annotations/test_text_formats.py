"""Cases worked by hand, on frames of 200x100."""

import pytest

from tests.annotations.helpers import footage, rows
from veilmeter.annotations import boxes_for, read_boxes
from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import BoxOptions

SIZE = (200, 100)


def test_mot_column_seven_is_a_flag_or_a_score(save):
    truth = read_boxes(save("1,1,1,1,5,5,1,1,1\n1,2,9,1,5,5,0,7,1\n"))
    assert truth.ignore.tolist() == [False, True]
    assert truth.label.tolist() == ["pedestrian", "static person"]
    found = read_boxes(save("1,-1,1,1,5,5,0.9\n1,-1,9,1,5,5,0\n"))
    assert not found.ignore.any()
    assert found.score.tolist() == [0.9, 0]


def test_mot_takes_labels_and_size_from_its_sequence(save, tmp_path):
    save("1,1,11,11,20,20,1,2,1\n", "gt/gt.txt")
    save("person\nvan\n", "gt/labels.txt")
    save("[Sequence]\nimWidth=100\nimHeight=50\n", "seqinfo.ini")
    assert rows(boxes_for(tmp_path, footage(), BoxOptions(labels=("Van",)))) == [
        [0, 1, 20, 20, 40, 40]
    ]


def test_kitti_dontcare_is_covered_whatever_the_labels(save):
    rest = " 1 1 1 1 1 1 1\n"
    path = save(f"0 -1 DontCare -1 -1 -10 5 5 9 9{rest}0 4 Pedestrian 0 0 0.5 10 20 30 60{rest}")
    assert rows(read_boxes(path)) == [[0, 4, 10, 20, 20, 40]]
    covered = boxes_for(path, footage(), BoxOptions(labels=("pedestrian",)), cover=True)
    assert rows(covered) == [[0, -1, 5, 5, 4, 4], [0, 4, 10, 20, 20, 40]]
    assert covered.ignore.tolist() == [True, False]


@pytest.mark.parametrize(
    ("name", "header", "format", "box"),
    [
        ("a.txt", "", "otb", [9, 19, 30, 60]),
        ("a.txt", "", "vot", [10, 20, 30, 60]),
        ("a.txt", "", "CORNERS", [10, 20, 20, 40]),
        ("groundtruth_rect.2.txt", "", None, [9, 19, 30, 60]),
        ("groundTruth_i.txt", "", None, [10, 20, 20, 40]),
        ("a.txt", "x,y,w,h\n", None, [9, 19, 30, 60]),
        ("a.txt", "x1,y1,x2,y2\n", None, [10, 20, 20, 40]),
    ],
)
def test_four_columns_are_settled_by_format_name_or_header(save, name, header, format, box):
    assert read_boxes(save(header + "10,20,30,60\n", name), format=format).xywh.tolist() == [box]


def test_four_columns_are_proved_or_refused(save):
    assert read_boxes(save("50,20,30,60\n")).xywh.tolist() == [[49, 19, 30, 60]]
    assert boxes_for(save("120,20,150,60\n" * 10), footage()).xywh[0].tolist() == [120, 20, 30, 40]
    for text in ("10,20,30,60\n" * 10, "10,20,30,60\n" * 19 + "50,20,30,60\n"):
        with pytest.raises(InputError, match=r"--boxes-format otb .* corners"):
            boxes_for(save(text), footage())


def test_vot_rows_without_a_box_use_up_a_frame(save):
    text = "1\nNaN,NaN,NaN,NaN\n10,0,20,10,10,20,0,10\nm3,4,5,6,2,28\n0\n"
    assert rows(read_boxes(save(text), format="vot")) == [[2, 0, 0, 0, 20, 20], [3, 0, 3, 4, 5, 6]]
    assert rows(read_boxes(save(text))) == rows(read_boxes(save(text), format="vot"))


@pytest.mark.parametrize("last", ["50,20", "57", "50,nan,30,60"])
def test_a_bad_last_row_of_one_object(save, last):
    with pytest.raises(InputError, match="line 3"):
        read_boxes(save("50,20,30,60\n" * 2 + last))


def test_a_short_file_of_one_object_must_be_placed(save):
    path = save("50,20,30,60\n" * 2)
    with pytest.raises(InputError, match="--frame-offset"):
        boxes_for(path, footage())
    assert boxes_for(path, footage(), BoxOptions(frame_offset=3)).frame.tolist() == [3, 4]
    assert boxes_for(path, footage(), BoxOptions(frames=range(2))).frame.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("row", "format", "track", "score"),
    [
        ("0 .5 .5 .2 .4", None, -1, None),
        ("0 .5 .5 .2 .4 .75", None, -1, 0.75),
        ("0 .5 .5 .2 .4 7", None, 7, None),
        ("0 .5 .5 .2 .4 .75 7", None, 7, 0.75),
        ("0 7 .5 .5 .2 .4", None, 7, None),
        ("0 .5 .5 .2 .4 1", "yolo-conf", -1, 1),
        ("0 .5 .5 .2 .4 1", "yolo-track", 1, None),
        ("0 .5 .3 .6 .5 .5 .7 .4 .5", None, -1, None),
        ("0 .5 .3 .6 .5 .5 .7 .4 .5 .75 7", None, 7, 0.75),
        ("0 .4 .3 .6 .3 .5 .7", "yolo-polygon", -1, None),
        ("0 .5 .5 .2 .4 .5 .4 2 0 0 0", None, -1, None),
    ],
)
def test_yolo_dialects(save, row, format, track, score):
    boxes = read_boxes(save(row), format=format, frame_size=SIZE)
    assert rows(boxes) == [[0, track, 80, 30, 40, 40]]
    assert boxes.score[0] == pytest.approx(score or float("nan"), nan_ok=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 .5 .5 .2 .4 1", "yolo-conf .* yolo-track"),
        ("0 .4 .3 .6 .3 .5 .7", "yolo-polygon .* yolo-pose"),
        ("0 .5 .5 .2 .4\n" * 2 + "0 .5 .5", "line 3.*truncated"),
        ("0 .5 .5 .2 .4\n" * 2 + "0 50 50 20 40", "line 3.*fractions"),
        ("0 .5 .5 .2 .4 7\n" * 2, "line 2.*track id repeats"),
    ],
)
def test_yolo_refusals(save, text, cause):
    with pytest.raises(InputError, match=cause):
        boxes_for(save(text), footage(1))


def test_fractions_need_a_size(save):
    with pytest.raises(InputError, match="frame_size"):
        read_boxes(save("0 .5 .5 .2 .4"))
    with pytest.raises(InputError, match="look like fractions"):
        read_boxes(save("frame_index,x,y,w,h\n0,.5,.5,.2,.4\n"))


def test_a_yolo_folder_with_class_names_and_an_empty_file(save, tmp_path):
    save("face\ncar\n", "classes.txt")
    save("", "a.txt")
    save("0 .5 .5 .2 .4\n1 .1 .1 .1 .1\n", "B.TXT")
    stills = footage(names=("a.jpg", "b.jpg", "c.jpg"), sizes=[SIZE, (100, 200), SIZE])
    assert rows(boxes_for(tmp_path, stills, BoxOptions(labels=("face",)))) == [
        [1, -1, 40, 60, 20, 80]
    ]


def test_idl(save):
    text = '"a.png": (30, 60, 10, 20):0.5, (1, 2, 3, 4):-1.5;\n"b.png";\n"c.png": (1, 2, 3, 4).\n'
    boxes = read_boxes(save(text))
    assert rows(boxes) == [[0, -1, 1, 2, 2, 2], [0, -1, 10, 20, 20, 40], [2, -1, 1, 2, 2, 2]]
    assert boxes.score[:2].tolist() == [-1.5, 0.5]
    with pytest.raises(InputError, match=r"line 3.*truncated"):
        read_boxes(save(text[:-6]))


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("x_min,y_min,x_max,y_max,frame_index\n10,20,30,60,2", None),
        ("x_min,y_min,x_max,y_max,frame_number,tracker_id\n10,20,30,60,3,", None),
        ("# frame_index id x0 y0 x1 y1\n2 -1 10 20 30 60", None),
        ("Frame Index;CX;CY;W;H\n2;20,0;40;20;40", None),
        ("label,frame,left,top,width,height\ncar,2,10,20,20,40", "csv-from-0"),
        ("label,frame,left,top,width,height\ncar,3,10,20,20,40", "csv-from-1"),
        ("filename,width,height,class,xmin,ymin,xmax,ymax\nc.png,100,50,car,5,10,15,30", None),
    ],
)
def test_csv_layouts(save, text, format):
    stills = footage(names=("a.png", "b.png", "c.png", "d.png"))
    assert rows(boxes_for(save(text), stills, BoxOptions(boxes_format=format))) == [
        [2, -1, 10, 20, 20, 40]
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,x1,y1,x2,y2\n3,10,20,30,60", "csv-from-0 .* csv-from-1"),
        ("frame,id,x,y,xx,yy\n3,1,10,20,30,60", "Name its columns"),
        ("x_min,y_min,x_max,y_max,class_id\n10,20,30,60,0", "which frame"),
        ("frame_index,x1,y1,x2,y2,label\n3,10,20,30,60,a\n3,10,20,30,6", "line 3.*truncated"),
    ],
)
def test_csv_refusals(save, text, cause):
    with pytest.raises(InputError, match=cause):
        boxes_for(save(text), footage())
