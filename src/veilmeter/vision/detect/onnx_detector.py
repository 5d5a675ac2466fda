"""Runs a user's own ONNX detector, if its inputs and outputs are laid out like DETR's or YOLO's."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.vision.detect.base import Detections
from veilmeter.vision.detect.onnx_layouts import OutputLayout, layout_of
from veilmeter.vision.detect.onnx_objects import ObjectDetector, from_centres
from veilmeter.vision.detect.onnx_session import shared
from veilmeter.vision.models import open_session

#: The class names that count as each kind, in lower case and with spaces between words.
NAMES = {
    "people": {"person", "people", "pedestrian", "human", "rider", "cyclist"},
    "vehicles": {"vehicle", "car", "van", "truck", "lorry", "bus", "motorcycle", "motorbike"},
    "faces": {"face", "human face", "head"},
    "plates": {"plate", "license plate", "licence plate", "number plate", "licenseplate"},
    "text": {"text"},
}
_SINGULAR = {"buses": "bus", "persons": "person"}


@dataclass(frozen=True)
class OnnxDetector(ObjectDetector):
    """Gives each of `kinds`. Making one tries the model, and raises `InputError` if it is unfit.

    Args:
        path: the model's file, which each of a cluster's workers must have too.
    """

    path: Path
    sha256: str = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            with self.path.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}.", self.path) from error
        object.__setattr__(self, "sha256", digest)
        if not self.kinds:
            raise InputError(
                f"has no class that Veilmeter knows among {list(self._layout.names.values())}. "
                f"Name its classes after these: {', '.join(NAMES)}.",
                self.path,
            )

    @property
    def kinds(self) -> dict[str, list[int]]:
        """The kinds that the model can find, each with its classes."""
        names = {number: _plain(name) for number, name in self._layout.names.items()}
        classes = {
            kind: [number for number, name in names.items() if name in known]
            for kind, known in NAMES.items()
        }
        return {kind: numbers for kind, numbers in classes.items() if numbers}

    @property
    def side(self) -> int:
        return self._layout.side

    @property
    def _layout(self) -> OutputLayout:
        layout: OutputLayout = _loaded(self.path, self.sha256)
        return layout

    def describe(self) -> dict[str, str | float | None]:
        model = {"detector": "onnx", "model": self.path.name, "sha256": self.sha256}
        return {**model, **super().describe()}

    def one_pass(self, image: Image) -> dict[str, Detections]:
        boxes, scores = self._layout.run(image)
        if not np.isfinite(scores).all():
            raise InputError("gave scores that are not numbers.", self.path)
        return {
            kind: from_centres(boxes, scores[:, classes].max(axis=1), self.threshold)
            for kind, classes in self.kinds.items()
        }

    def _glance(self, image: Image, least: float) -> float:
        """Such a network takes the same time for any picture, so it is shown all that fits."""
        return float(self.side / max(image.shape[:2]))


def _plain(name: str) -> str:
    words = name.strip().lower().replace("_", " ").replace("-", " ")
    return _SINGULAR.get(words, words if words.endswith("us") else words.removesuffix("s"))


@shared
def _loaded(path: Path, sha256: str) -> Any:
    """The hash tells the file from an earlier one at the same path."""
    try:
        return layout_of(open_session(path), path)
    except InputError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no base
        raise InputError(f"cannot be run as an ONNX detector: {error}", path) from error
