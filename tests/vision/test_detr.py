import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilmeter.core.errors import InputError
from veilmeter.core.geometry import iou
from veilmeter.core.images import to_grey
from veilmeter.portrait import portrait
from veilmeter.vision.detect import Detections, detr
from veilmeter.vision.detect.onnx_objects import ObjectDetector
from veilmeter.vision.detect.onnx_windows import windows


def test_graph_equals_transformers(data):
    """On this frame the outputs were held to those of `DetrForObjectDetection`."""
    expected = [
        [62.7, 150.2, 92.4, 291.5],
        [204.5, 208.1, 53.1, 136.2],
        [272.4, 201.4, 114.0, 186.3],
        [393.3, 176.9, 150.3, 236.7],
    ]
    image = cv2.imread(str(data / "TUD-Campus/img1/000001.jpg"), cv2.IMREAD_COLOR_RGB)
    boxes = detr.Detr(threshold=0.99).one_pass(image)["people"].xywh
    assert boxes[boxes[:, 0].argsort()] == pytest.approx(np.array(expected), abs=0.2)


def test_a_person_is_found_in_colour_and_grey_by_threads_of_a_pickled_detector():
    detector = pickle.loads(pickle.dumps(detr.Detr()))
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(detector, [portrait(), to_grey(portrait())]):
            assert iou(found.of_kind("people").xywh[0], np.array([0.0, 15, 512, 585])) > 0.8
            assert len(found.of_kind("vehicles")) == 0


@given(st.integers(1, 900), st.integers(1, 900), st.floats(0.05, 3), st.sampled_from([1, 32]))
def test_windows_show_every_pixel_and_keep_to_their_size(width, height, scale, grid):
    seen = np.zeros((height, width), np.uint8)
    for window in windows(seen.copy(), scale, 320, 64, grid):
        size = np.array(window.pixels.shape[1::-1])
        assert (size % grid == 0).all() and (size <= 320 + 2 * scale + 1).all()
        (left, top), (right, bottom) = window.shift, window.shift + size * window.scale
        seen[round(top) : round(bottom), round(left) : round(right)] = 1
    assert seen.all()


@dataclass(frozen=True, kw_only=True)
class Patches(ObjectDetector):
    """Like a network, it misses a white patch that it is shown too small."""

    side = 640

    def one_pass(self, image):
        boxes = cv2.connectedComponentsWithStats(image[..., 0] // 128)[2][1:, :4]
        return {"people": Detections.of(boxes[boxes[:, 3] >= 30], 0.9)}


@given(st.integers(0, 1700), st.integers(0, 580), st.sampled_from([50, 120, 500]))
def test_a_target_of_any_size_is_found_once_wherever_it_lies(x, y, height):
    image, true = np.zeros((1080, 1920), np.uint8), np.array([x, y, height * 0.4, height])
    image[y : y + height, x : x + int(true[2])] = 255
    found = Patches()(image).of_kind("people")
    assert iou(found.xywh, true).max() > 0.7
    assert len(found) == 1


@pytest.mark.parametrize("setting", [{"threshold": 0}, {"min_height": 1}])
def test_a_setting_out_of_range_is_refused(setting):
    with pytest.raises(InputError, match="must be"):
        Patches(**setting)
