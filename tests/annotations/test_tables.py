"""Text as people save it, shown on MOT rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.annotations.helpers import footage, rows
from veilmeter.annotations import boxes_for, read_boxes, read_table, write_mot
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError

CLEAN = "1,1,11.5,21,30,40,1,-1,-1,-1\n1,2,51,21,30.25,40,0,-1,-1,-1\n2,1,13,21,30,40,1,-1,-1,-1\n"
ROWS = [[0, 1, 10.5, 20, 30, 40], [0, 2, 50, 20, 30.25, 40], [1, 1, 12, 20, 30, 40]]
HEADER = "Frame,ID,BB Left,BB Top,BB Width,BB Height,conf,x,y,z\n"
SAVED_AS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "comma and space": CLEAN.replace(",", ", "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "header": HEADER + CLEAN,
    "unknown header": "a,b,c,d,e,f,g,h,i,j\n" + CLEAN,
    "header of the manual": "<frame>, <id>, <bb_left>, <bb_top>, <bb_width>, <bb_height>\n" + CLEAN,
    "header with world columns": "frame,id,l,t,w,h,conf,x,y,z\n" + CLEAN,
    "title": "Boxes of camera 2\n" + CLEAN,
    "title and header": "Boxes of camera 2,,,,,,,,,\n,,,,,,,,,\n" + HEADER + CLEAN,
    "comments": "# one\n" + CLEAN.replace("\n", "\n  # two, 3\n"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "quotes": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.split()),
    "float frames": "".join(row.replace(",", ".0,", 2) + "\n" for row in CLEAN.split()),
    "unsorted": "\n".join(reversed(CLEAN.split())),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_way_of_saving_changes_nothing(save, way):
    boxes = read_boxes(save(SAVED_AS[way], "GT.TXT"))
    assert rows(boxes) == ROWS
    assert boxes.ignore.tolist() == [False, True, False]


@pytest.mark.parametrize("line", [1, 2, 4])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,3,nan,1,5,5,1,-1,-1,-1", "NaN"),
        ("1,3,1,1,-5,5,1,-1,-1,-1", "negative"),
        ("1,3,1,,5,5,1,-1,-1,-1", "missing"),
        ("one,3,1,1,5,5,1,-1,-1,-1", "'one' is not a number"),
        ("#DIV/0!,3,1,1,5,5,1,-1,-1,-1", "not a number"),
        ("1,x,x,x,x,x,x,x,x,x", "'x' is not a number"),
        ("1;3;1;1;5;5;1;-1;-1;-1", "1 values, not 10"),
        ("1,3,1,1", "4 values, not 10"),
        ("1,3,1,5,1,5,5,1,-1,-1,-1", "11 values, not 10"),
        ("1.5,3,1,1,5,5,1,-1,-1,-1", "whole number"),
        ("1e12,3,1,1,5,5,1,-1,-1,-1", "limit"),
        ("1,3,1e9,1,5,5,1,-1,-1,-1", "limit"),
        ("11,3,1,1,5,5,1,-1,-1,-1", "only frames 0 to 9"),
        ("0,3,1,1,5,5,1,-1,-1,-1", "--frame-offset"),
    ],
)
def test_a_bad_row_is_named_by_its_line(save, row, cause, line):
    lines = CLEAN.split()
    lines.insert(line - 1, row)
    with pytest.raises(InputError, match=f"boxes.txt, line {line}: .*{cause}"):
        boxes_for(save("\n".join(lines)), footage())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("# none\n\n", "empty"),
        (HEADER, "no rows"),
        (CLEAN[:-9], "line 3.*truncated"),
    ],
)
def test_empty_and_truncated_files(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_boxes(save(text))


def test_missing_and_binary_files(tmp_path):
    with pytest.raises(InputError, match=r"none.txt: cannot be read"):
        read_boxes(tmp_path / "none.txt")
    (tmp_path / "wide.txt").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        read_boxes(tmp_path / "wide.txt")


@pytest.mark.parametrize("row", ["1\t1\t1,142\t5\t9\t9", "1;1;1.142;5;9;9", '1,1,"1,142",5,9,9'])
def test_grouped_digits_are_not_taken_for_a_fraction(save, row):
    with pytest.raises(InputError, match=r"line 1: 1.142 could be"):
        read_boxes(save(row))


def test_a_skipped_title_is_reported(save, caplog):
    read_boxes(save(SAVED_AS["title"]))
    assert "line 1: skipped as a title" in caplog.text


def test_a_table_of_text_finds_its_header_by_name(save):
    table = read_table(save('My people\n\nFile name;Person\n"a;b.png";Ann\n'), names={"person"})
    assert table.header == ("file_name", "person")
    assert list(table) == [(4, ["a;b.png", "Ann"])]


@pytest.mark.parametrize(
    ("limit", "cause"), [("table.MAX_BYTES", "MB"), ("rows.MAX_BOXES", "boxes")]
)
def test_limits_on_size(save, monkeypatch, limit, cause):
    monkeypatch.setattr(f"veilmeter.annotations.{limit}", 2)
    with pytest.raises(InputError, match=cause):
        read_boxes(save(CLEAN))


PIXELS = st.integers(-400, 4000).map(lambda n: n / 10) | st.sampled_from([0.0, 1.0])
SIZES = st.integers(20, 4000).map(lambda n: n / 10)
SCORES = st.sampled_from([np.nan, 0.0, 1.0, 0.25, -0.5])
ROW = st.tuples(
    st.integers(0, 3), st.integers(-1, 3), PIXELS, PIXELS, SIZES, SIZES, st.booleans(), SCORES
)


def boxes_of(listed):
    values = np.array(listed)
    return Boxes.of(
        values[:, 0], values[:, 2:6], values[:, 1], ignore=values[:, 6], score=values[:, 7]
    )


@given(st.lists(ROW, min_size=1, max_size=6))
def test_written_boxes_read_back_the_same(tmp_path_factory, listed):
    path, boxes = tmp_path_factory.getbasetemp() / "written.txt", boxes_of(listed).sorted()
    write_mot(boxes, path)
    again = read_boxes(path)
    for column in ("frame", "track", "xywh", "ignore", "score"):
        np.testing.assert_array_equal(getattr(again, column), getattr(boxes, column))


@given(st.lists(ROW, min_size=1, max_size=30))
def test_sorting_equals_a_plain_sort(listed):
    expected = sorted(rows(boxes_of(listed)), key=lambda row: (row[0], *row[2:], row[1]))
    assert rows(boxes_of(listed).sorted()) == expected
