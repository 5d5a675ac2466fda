"""Finds the faces in one picture: `choose_detector("yunet")(image)`."""

from veilmeter.vision.detect.base import Detector, Faces
from veilmeter.vision.detect.choice import DetectorLike, choose_detector
from veilmeter.vision.detect.viola_jones import ViolaJones
from veilmeter.vision.detect.yunet import YuNet

__all__ = [
    "Detector",
    "DetectorLike",
    "Faces",
    "ViolaJones",
    "YuNet",
    "choose_detector",
]
