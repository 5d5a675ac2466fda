"""All text: signs, screens, badges and burnt-in captions."""

from veilmeter.core.options.shared import FindOptions
from veilmeter.vision.detect import Detector
from veilmeter.vision.detect.text import TextFinder
from veilmeter.vision.kinds.base import Kind
from veilmeter.vision.kinds.objects import EVERY, FEW_VIEWS
from veilmeter.vision.kinds.plates import is_readable


def _detector(options: FindOptions, lowest: float) -> Detector:
    return TextFinder(lowest)


TEXT = Kind(
    name="text",
    singular="text",
    detector=_detector,
    views=FEW_VIEWS,
    every=EVERY,
    readable=is_readable,
)
