"""Real files of every format, against values that were worked out from the specifications."""

import json

import numpy as np
import pytest

from tests.annotations.helpers import footage
from veilmeter.annotations import boxes_for, read_boxes
from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import BoxOptions
from veilmeter.media import open_source

KINDS = "mot cvat coco yolo voc label_studio kitti vot_otb viper idl cvml supervision_csv"


def read_sample(path, expected):
    sizes = expected.get("image_sizes", {})
    if len(sizes) > 1:
        names = tuple(name.replace(".txt", ".jpg") for name in sizes)
        return boxes_for(path, footage(names=names, sizes=list(sizes.values())))
    return read_boxes(path, frame_size=expected.get("video_size", next(iter(sizes.values()), None)))


@pytest.mark.parametrize("kind", KINDS.split())
def test_every_sample_gives_its_values(samples, kind):
    listed = json.loads((samples / "formats/expected.json").read_text())["files"]
    chosen = {name: values for name, values in listed.items() if name.startswith(f"{kind}/")}
    assert chosen
    for name, expected in chosen.items():
        boxes = read_sample(samples / "formats" / name, expected)
        found = len(boxes), len(set(boxes.track) - {-1}), boxes.frame.max()
        assert found == (expected["boxes"], expected["tracks"], expected["last_frame"]), name
        if "flag_zero" in expected:
            assert boxes.ignore.sum() == expected["flag_zero"], name
        for row, box in enumerate(expected["first"]):
            assert boxes.frame[row] == box["frame"], name
            assert boxes.xywh[row] == pytest.approx([box[key] for key in "xywh"], abs=6e-4), name
            if not isinstance(box["track"], str):
                assert boxes.track[row] == (-1 if box["track"] is None else box["track"]), name
            if "image" in box and getattr(boxes, "images", None):
                assert boxes.images[box["frame"]].startswith(box["image"].removesuffix(".jpg"))
        regions = expected.get("dontcare_rows_not_counted", 0)
        regions += expected.get("group_boxes_not_counted", 0)
        regions += expected.get("boxes_if_object_framespan_ignored", len(boxes)) - len(boxes)
        if regions:
            assert len(boxes.regions) == regions, name


@pytest.mark.parametrize(
    ("source", "file", "count", "first"),
    [
        ("MOT17-02", "MOT17-02/gt/gt.txt", 156, None),
        (
            "VOT15-car1/video.mp4",
            "VOT15-car1/groundtruth.txt",
            120,
            [243.05, 165.16, 115.9, 112.68],
        ),
        ("FaceOcc1/video.mp4", "FaceOcc1/groundtruth_rect.txt", 892, [117, 68, 114, 162]),
        ("GTOT-Quarreling/v", "GTOT-Quarreling/groundTruth_v.txt", 40, [199, 108, 17, 45]),
        ("GTOT-Quarreling/i", "GTOT-Quarreling/groundTruth_i.txt", 40, [199, 108, 17, 46]),
    ],
)
def test_sequences_read_from_their_own_files(data, source, file, count, first):
    boxes = boxes_for(data / file, open_source(data / source))
    assert len(boxes) == count
    assert first is None or boxes.xywh[0].tolist() == first


def test_sunnyday_has_the_same_boxes_in_cvml_and_mot(data):
    source = open_source(data / "ETH-Sunnyday")
    file = data / "ETH-Sunnyday/gt/sunnyday_assc_gt.xml"
    with pytest.raises(InputError, match=r"--frame-offset \(perhaps -100\)"):
        boxes_for(file, source)
    cvml = boxes_for(file, source, BoxOptions(frame_offset=-100))
    mot = boxes_for(source.default_boxes, source)
    within_a_pixel = np.abs(mot.xywh[:, None] - cvml.xywh).max(axis=2) <= 1
    has_twin = (within_a_pixel & (mot.frame[:, None] == cvml.frame)).any(axis=1)
    # The two releases of the annotation differ in 17 boxes.
    assert (len(mot), len(cvml), has_twin.sum()) == (1901, 1898, 1884)
