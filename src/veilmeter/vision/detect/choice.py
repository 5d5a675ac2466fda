"""Turns what `--detector` takes into a detector."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from veilmeter.core.images import Image
from veilmeter.core.options.shared import DEFAULT_DETECTOR
from veilmeter.vision.detect.base import Detections, Detector
from veilmeter.vision.detect.function import BUILT_IN, Function, FunctionDetector
from veilmeter.vision.detect.onnx_detector import OnnxDetector
from veilmeter.vision.detect.viola_jones import ViolaJones
from veilmeter.vision.detect.yunet import NARROWEST, YuNet

DetectorLike: TypeAlias = str | PathLike[str] | Detector | Function


def users_detector(given: DetectorLike, threshold: float) -> Detector | None:
    """An ONNX file, `module:function`, an installed name or a function; None if it is built in.

    Raises:
        InputError: it cannot be loaded.
    """
    if isinstance(given, Detector):
        return given
    if isinstance(given, PathLike) or (isinstance(given, str) and given.lower().endswith(".onnx")):
        return OnnxDetector(Path(given).expanduser().absolute(), threshold=threshold)
    if isinstance(given, str) and given.lower() in BUILT_IN:
        return None
    return FunctionDetector(given, threshold)


def choose_detector(
    given: DetectorLike = DEFAULT_DETECTOR, *, threshold: float = 0.5, min_face: float = NARROWEST
) -> Detector:
    """The detector of faces: `viola-jones`, a user's own if that finds faces, or else YuNet.

    `threshold` applies wherever there are scores, and `min_face` to YuNet.

    Raises:
        VeilmeterError: the name is unknown, or the model cannot be had.
    """
    own = users_detector(given, threshold)
    if own and "faces" in own.kinds:
        return own if len(own.kinds) == 1 else _FacesOf(own)
    return ViolaJones() if str(given).lower() == "viola-jones" else YuNet(threshold, min_face)


@dataclass(frozen=True)
class _FacesOf(Detector):
    several_kinds: Detector

    def __call__(self, image: Image) -> Detections:
        return self.several_kinds(image).of_kind("faces")

    def describe(self) -> dict[str, str | float | None]:
        return self.several_kinds.describe()
