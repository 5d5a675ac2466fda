"""Whatever moves before a fixed camera. It needs no model, so it works on thermal footage too."""

from dataclasses import dataclass

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.core.options.shared import FindOptions
from veilmeter.media import Source
from veilmeter.vision.detect import Detections, Detector
from veilmeter.vision.detect.motion import (
    FEWEST_FRAMES,
    background_of,
    camera_moves,
    reduced_sample,
    sample_numbers,
)
from veilmeter.vision.kinds.base import Kind

_WAY_OUT = "Leave motion out of --find; people and vehicles are found in any picture."


@dataclass(frozen=True)
class _Motion(Detector):
    """Finds nothing by itself: `fitted` gives the detector that knows the footage's background."""

    def __call__(self, image: Image) -> Detections:
        raise InputError(f"motion cannot be found in a single picture. {_WAY_OUT}")

    def fitted(self, source: Source) -> Detector:
        if len(source) < FEWEST_FRAMES:
            cause = f"has fewer than {FEWEST_FRAMES} frames, which is too few to find motion in."
            raise InputError(f"{cause} {_WAY_OUT}", source.name)
        sample = reduced_sample(source.read(sample_numbers(len(source))))
        if camera_moves(sample):
            cause = "its camera moves or it has cuts, so motion cannot be told from the background."
            raise InputError(f"{cause} {_WAY_OUT}", source.name)
        return background_of(sample)

    @property
    def is_repeatable(self) -> bool:
        return True

    def describe(self) -> dict[str, str | float | None]:
        return {"detector": "motion", "model": None, "sha256": None}


def _detector(options: FindOptions, lowest: float) -> Detector:
    return _Motion()


MOTION = Kind(name="motion", singular="motion", detector=_detector, views=())
