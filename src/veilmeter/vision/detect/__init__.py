"""Finds the targets in one picture, such as faces: `choose_detector("yunet")(image)`."""

from veilmeter.vision.detect.base import Detections, Detector
from veilmeter.vision.detect.choice import DetectorLike, choose_detector
from veilmeter.vision.detect.viola_jones import ViolaJones
from veilmeter.vision.detect.yunet import YuNet

__all__ = [
    "Detections",
    "Detector",
    "DetectorLike",
    "ViolaJones",
    "YuNet",
    "choose_detector",
]
