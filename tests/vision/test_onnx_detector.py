import json
import pickle

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from veilmeter.core.errors import InputError
from veilmeter.vision.detect.onnx_detector import OnnxDetector

NAMES = {0: "dog", 1: "Person", 2: "License_Plate"}
#: A dog and a person in a 64x64 input: centre x, centre y, width, height.
BOXES = np.array([[10, 10, 4, 4], [32, 16, 16, 8]], np.float32)
SCORES = np.array([[0.9, 0.1, 0.1], [0.1, 0.8, 0.1]])
V8 = {"output0": np.hstack([BOXES, SCORES]).T}
WHITE = np.full((64, 128), 255, np.uint8)


def model(folder, outputs, *, shape=(1, 3, 64, 64), brightest=1.0, **metadata):
    """Gives `outputs`, but only if the brightest level that it is shown is `brightest`."""
    constants = {f"{name}_": np.asarray(rows)[None] for name, rows in outputs.items()}
    nodes = [
        helper.make_node("ReduceMax", ["picture"], ["seen"], keepdims=0),
        helper.make_node("Div", ["seen", "brightest"], ["gain"]),
        *(helper.make_node("Mul", [f"{name}_", "gain"], [name]) for name in outputs),
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("picture", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [
            numpy_helper.from_array(np.asarray(values, np.float32), name)
            for name, values in {**constants, "brightest": brightest}.items()
        ],
    )
    made = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(made, {key: str(value) for key, value in metadata.items()})
    save(made, folder / "model.onnx")
    return folder / "model.onnx"


def check(path, box):
    found = pickle.loads(pickle.dumps(OnnxDetector(path, min_height=None)))(WHITE)
    assert found.kind.tolist() == ["people"]
    assert found.xywh == pytest.approx(np.array([box]), abs=0.01)
    assert found.score == pytest.approx([0.8], abs=0.001)


@pytest.mark.parametrize(
    ("outputs", "metadata"),
    [
        (V8, {}),
        (V8, {"shape": (1, 3, 32, 64)}),
        ({"output0": np.hstack([BOXES, [[1], [0.8]], [[0.9, 0, 0], [0, 1, 0]]])}, {}),
        ({"output0": [[8, 8, 12, 12, 0.9, 0], [24, 12, 40, 20, 0.8, 1]]}, {"end2end": True}),
    ],
    ids=["v8", "v8, oblong", "v5", "picks its own"],
)
def test_yolo(tmp_path, outputs, metadata):
    check(model(tmp_path, outputs, names=NAMES, **metadata), [48, 24, 32, 16])


def test_detr_is_shown_normalised_levels_and_named_by_the_hubs_config(tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / "config.json").write_text(json.dumps({"id2label": NAMES}))
    logits = np.log([[0.7, 0.1, 0.1, 0.1], [0.05, 0.8, 0.05, 0.1]])
    outputs, shape = {"logits": logits, "pred_boxes": BOXES / 64}, ("n", "c", "h", "w")
    path = model(tmp_path / "onnx", outputs, shape=shape, brightest=(1 - 0.406) / 0.225)
    check(path, [48, 12, 32, 8])


def test_rt_detr(tmp_path):
    outputs = {"logits": np.log(SCORES / (1 - SCORES)), "pred_boxes": BOXES / 64}
    check(model(tmp_path, outputs, names=list(NAMES.values())), [48, 12, 32, 8])


@pytest.mark.parametrize(
    ("outputs", "metadata", "cause"),
    [
        (V8, {}, "does not name its classes"),
        (V8, {"names": ["dog", "cat", "cow"]}, "no class that Veilmeter knows"),
        (V8, {"names": ["person"]}, "no known layout"),
        (V8, {"names": NAMES, "shape": (1, 64, 64, 3)}, "not a picture"),
        (V8, {"names": NAMES, "task": "obb"}, "turned"),
        ({"logits": np.zeros((2, 9)), "pred_boxes": BOXES}, {"names": NAMES}, "scores 9 classes"),
    ],
)
def test_an_unfit_model_is_refused(tmp_path, outputs, metadata, cause):
    with pytest.raises(InputError, match=cause):
        OnnxDetector(model(tmp_path, outputs, **metadata))


def test_a_missing_or_foreign_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        OnnxDetector(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").write_text("weights")
    with pytest.raises(InputError, match="cannot be run"):
        OnnxDetector(tmp_path / "model.onnx")
