"""A file of targets that someone has edited by hand covers what it says."""

import json

import numpy as np
import pytest

import veilmeter
from veilmeter import Boxes

FRAMES = [np.full((60, 80, 3), 200, np.uint8)] * 6
FACE, PLATE = [5, 5, 10, 10], [50, 40, 20, 10]


def saved(folder, *tracks):
    path = folder / "targets.json"
    path.write_text(json.dumps({"format": 1, "kind": "targets", "tracks": tracks}))
    return path


def test_keyframes_need_no_id(tmp_path):
    tracks = ({"boxes": [[0, *box], [5, *box]]} for box in (FACE, PLATE))
    frames = np.array(veilmeter.apply(FRAMES, boxes=saved(tmp_path, *tracks)).frames)
    assert not frames[:, 5:15, 5:15].any()
    assert not frames[:, 40:50, 50:70].any()


@pytest.mark.parametrize("order", [1, -1])
def test_consent_passes_to_no_other_track_of_the_same_id(tmp_path, order):
    own = saved(tmp_path, {"id": 1, "visible": True, "boxes": []}, {"id": 2, "boxes": [[0, *FACE]]})
    plates = Boxes.of(range(6), [PLATE] * 6, 1)
    frames = np.array(veilmeter.apply(FRAMES, boxes=[own, plates][::order]).frames)
    assert not frames[:, 40:50, 50:70].any()
