"""How the common exports of detectors take a picture, name their classes and give their boxes.

| Layout | Outputs | Scores |
|---|---|---|
| DETR, YOLOS | `logits`, `pred_boxes` | softmax; the last class is "no object" |
| RT-DETR, D-FINE | the same | sigmoid |
| YOLOv5 | (1, boxes, 5 + classes) | is an object, times the class's |
| YOLOv8 and later | (1, 4 + classes, boxes) | the class's |
| YOLO that picks its own boxes | (1, boxes, 6) | corners, score, class |
"""

import ast
import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, resized
from veilmeter.vision.detect.detr_graph import MEAN_RGB, SPREAD_RGB

#: For a model that takes any size.
USUAL_SIDE = 640
#: What YOLO is trained to see around a picture that does not fill its input.
PADDING = 114
#: The `model_type`s that are trained on levels from 0 to 1, and not on ImageNet's mean and spread.
UNNORMALISED = ("rt_detr", "d_fine")
#: Rows of centre x, centre y, width and height in the picture's pixels; each row's class scores.
Answers = tuple[NDArray[np.floating], NDArray[np.floating]]


class OutputLayout(ABC):
    """A loaded model. `names` gives each class number's name."""

    def __init__(self, session: Any, names: dict[int, str]) -> None:
        self._session, self.names = session, names
        self._input = session.get_inputs()[0]
        height, width = (n if isinstance(n, int) else USUAL_SIDE for n in self._input.shape[2:])
        self._size, self.side = (width, height), max(width, height)

    @abstractmethod
    def run(self, image: Image) -> Answers:
        """Every answer of the network for an RGB picture."""

    def _outputs(self, levels: NDArray[np.floating], names: list[str]) -> list[Any]:
        exact = np.float16 if self._input.type == "tensor(float16)" else np.float32
        inputs = {self._input.name: np.ascontiguousarray(levels.transpose(2, 0, 1)[None], exact)}
        for mask in self._session.get_inputs()[1:]:  # DETR's `pixel_mask`: all of it is picture
            sides = zip(mask.shape, (1, *levels.shape[:2]), strict=True)
            inputs[mask.name] = np.ones([n if isinstance(n, int) else own for n, own in sides], int)
        return [output[0].astype(np.float32) for output in self._session.run(names, inputs)]


class _Detr(OutputLayout):
    def __init__(self, session: Any, names: dict[int, str], model_type: str | None) -> None:
        super().__init__(session, names)
        logits, _ = self._outputs(np.zeros((*self._size[::-1], 3)), ["logits", "pred_boxes"])
        spare = logits.shape[1] - (max(names) + 1)
        if spare not in (0, 1):
            raise ValueError(f"it scores {logits.shape[1]} classes, but names {len(names)}.")
        self._softmax = spare == 1
        self._normalised = not model_type.startswith(UNNORMALISED) if model_type else self._softmax

    def run(self, image: Image) -> Answers:
        from scipy.special import expit, softmax

        levels = resized(image, self._size) / 255
        if self._normalised:
            levels = (levels - MEAN_RGB) / SPREAD_RGB
        logits, boxes = self._outputs(levels, ["logits", "pred_boxes"])
        scores = softmax(logits, axis=1) if self._softmax else expit(logits)
        return boxes * np.tile(image.shape[1::-1], 2), scores


class _Yolo(OutputLayout):
    def __init__(self, session: Any, names: dict[int, str]) -> None:
        super().__init__(session, names)
        about = session.get_modelmeta().custom_metadata_map
        if about.get("task") == "obb":
            raise ValueError("its boxes are turned, and only upright ones can be used.")
        self._picks = about.get("end2end") == "True" or "'nms': True" in about.get("args", "")
        self._classes = max(names) + 1
        self.run(np.zeros((1, 1, 3), np.uint8))

    def run(self, image: Image) -> Answers:
        size = np.array(image.shape[1::-1])
        width, height = np.maximum(np.rint(size * min(self._size / size)), 1).astype(int)
        canvas = np.full((*self._size[::-1], 3), PADDING, np.uint8)
        canvas[:height, :width] = resized(image, (width, height))
        (rows,) = self._outputs(canvas / 255, [self._session.get_outputs()[0].name])
        boxes, scores = self._decoded(rows)
        return boxes * np.tile(size / (width, height), 2), scores

    def _decoded(self, rows: Any) -> Answers:
        if self._picks:
            start, end = rows[:, :2], rows[:, 2:4]
            scores = rows[:, 4:5] * (rows[:, 5:6] == np.arange(self._classes))
            return np.hstack([(start + end) / 2, end - start]), scores
        if rows.ndim == 2 and rows.shape[0] == 4 + self._classes:
            return rows[:4].T, rows[4:].T
        if rows.ndim == 2 and rows.shape[1] == 5 + self._classes:
            return rows[:, :4], rows[:, 4:5] * rows[:, 5:]
        raise ValueError(
            f"its output {rows.shape} is in no known layout for {self._classes} classes. It needs "
            "DETR's `logits` and `pred_boxes`, or the one output of a YOLO detector."
        )


def layout_of(session: Any, path: Path) -> OutputLayout:
    """The model's layout, after one trial run.

    Classes are named in the model's metadata, or in a `config.json` as on the Hugging Face hub:
    beside the model, or beside its folder `onnx`. They are never guessed from their number.
    """
    shape = session.get_inputs()[0].shape
    if len(shape) != 4 or (isinstance(shape[1], int) and shape[1] != 3):
        raise InputError(f"takes {shape}, not a picture as (1, 3, height, width).", path)
    about = session.get_modelmeta().custom_metadata_map
    config = _config_beside(path)
    listed = ast.literal_eval(about["names"]) if "names" in about else config.get("id2label")
    if not listed:
        raise InputError(
            "does not name its classes. Put a config.json beside it, such as "
            '{"id2label": {"0": "person", "1": "car"}}.',
            path,
        )
    pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
    names = {int(number): str(name) for number, name in pairs}
    if {"logits", "pred_boxes"} <= {output.name for output in session.get_outputs()}:
        return _Detr(session, names, config.get("model_type"))
    return _Yolo(session, names)


def _config_beside(path: Path) -> Any:
    folders = [path.parent, path.parent.parent] if path.parent.name == "onnx" else [path.parent]
    files = [file for folder in folders if (file := folder / "config.json").is_file()]
    return json.loads(files[0].read_bytes()) if files else {}
