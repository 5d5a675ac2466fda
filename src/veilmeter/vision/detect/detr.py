"""Finds whole people and vehicles with DETR."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veilmeter.core.images import Image
from veilmeter.vision.detect import detr_graph
from veilmeter.vision.detect.base import Detections
from veilmeter.vision.detect.onnx_objects import ObjectDetector, from_centres
from veilmeter.vision.detect.onnx_session import shared
from veilmeter.vision.graph_cache import cached_graph
from veilmeter.vision.models import Model, open_session

DETR = Model(
    "DETR",
    "facebook/detr-resnet-50",
    "model.safetensors",
    "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    "Or choose --find faces, which leaves people, vehicles and plates uncovered.",
)
#: COCO's ids of a person, and of a car, motorcycle, bus and truck.
CLASSES = {"people": [1], "vehicles": [3, 4, 6, 8]}


@dataclass(frozen=True, kw_only=True)
class Detr(ObjectDetector):
    """Gives `people` and `vehicles`.

    Making one loads the model, and raises `VeilmeterError` if that cannot be had. The model is too
    large to travel with the detector, so each of a cluster's workers fetches its own.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        _session()

    @property
    def kinds(self) -> dict[str, list[int]]:
        return CLASSES

    @property
    def side(self) -> int:
        return 896

    def describe(self) -> dict[str, str | float | None]:
        model = {"detector": "detr", "model": DETR.repository, "sha256": DETR.sha256}
        return {**model, **super().describe()}

    def one_pass(self, image: Image) -> dict[str, Detections]:
        from scipy.special import softmax

        height, width = image.shape[:2]
        inputs = {"pixels": image[None], "positions": detr_graph.positions(height, width)}
        logits, boxes = _session().run(None, inputs)
        chances, boxes = softmax(logits, axis=1), boxes * np.tile([width, height], 2)
        # Summed, since a van may be half a car and half a truck.
        return {
            kind: from_centres(boxes, chances[:, classes].sum(axis=1), self.threshold)
            for kind, classes in CLASSES.items()
        }


@shared
def _session() -> Any:
    return open_session(cached_graph(DETR, detr_graph.detr_graph))
