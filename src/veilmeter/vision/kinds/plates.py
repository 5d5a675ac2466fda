"""Number plates of any country: text on a vehicle, or text that reads like a registration."""

from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image
from veilmeter.core.options.shared import FindOptions
from veilmeter.vision.detect import Detector
from veilmeter.vision.detect.plates import PlateFinder
from veilmeter.vision.kinds.base import Kind
from veilmeter.vision.kinds.objects import EVERY, FEW_VIEWS


def _detector(options: FindOptions, lowest: float) -> Detector:
    return PlateFinder()


def is_readable(image: Image, xywh: Floats) -> bool:
    """Whether the text reader can read what lies in this box."""
    return PlateFinder(thorough=True).readable(image, xywh)


PLATES = Kind(
    name="plates",
    singular="plate",
    detector=_detector,
    needs=("vehicles",),
    fixed_to="vehicles",
    views=FEW_VIEWS,
    every=EVERY,
    readable=is_readable,
)
