import numpy as np
import pytest

import veilmeter


def test_a_full_disk_is_named_and_leaves_nothing(tmp_path):
    resource = pytest.importorskip("resource")
    frames, boxes = np.zeros((2, 120, 160, 3), np.uint8), veilmeter.Boxes.of(0, [(5, 5, 40, 40)])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(veilmeter.VeilmeterError, match="disk is full"):
            veilmeter.study.create(frames, out=tmp_path / "study", boxes=boxes, filters="blank")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())
