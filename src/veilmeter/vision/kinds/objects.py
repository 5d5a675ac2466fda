"""People and vehicles, which one pass of DETR finds together."""

from collections.abc import Iterator
from dataclasses import replace

from veilmeter.core.images import Image
from veilmeter.core.options.shared import FindOptions
from veilmeter.vision.detect import Detector
from veilmeter.vision.detect.detr import CLASSES, Detr
from veilmeter.vision.kinds.base import Kind
from veilmeter.vision.link import Linking
from veilmeter.vision.views.base import Geometry, View
from veilmeter.vision.views.fields import fields
from veilmeter.vision.views.pixels import square_pixels
from veilmeter.vision.views.sphere import sphere
from veilmeter.vision.views.tones import restored_tones

#: Seconds from one search by a large network to the next. Targets are followed in between.
EVERY = 0.3
#: Under this score, DETR's answer often repeats a surer one.
CERTAIN = 0.98
#: A narrower or lower box of a person, in pixels, is mostly a cone or a post unless it is certain.
LEAST_PERSON = 17, 50


def _flat_picture(image: Image, geometry: Geometry) -> Iterator[View]:
    """Tones restored where the whole picture is dark or washed out."""
    return (view for view in restored_tones(image, geometry) if view.trusted)


#: A large network costs too much to be shown each patch of shadow, as that of faces is.
FEW_VIEWS = sphere, _flat_picture, fields, square_pixels


def _detector(options: FindOptions, lowest: float) -> Detector:
    """Where they only help to find plates and faces, one quick look at the picture is enough."""
    wanted = CLASSES.keys() & options.find
    return Detr(threshold=lowest) if wanted else Detr(threshold=lowest, min_height=None)


def _vehicles_in_video(rules: Linking) -> Linking:
    """DETR's weak answers are repeats and clutter, and a whole body's look outlasts a long gap."""
    return replace(rules, weak=rules.sure, certain=CERTAIN, reunion=rules.long_gap, strays=False)


def _people_in_video(rules: Linking) -> Linking:
    return replace(_vehicles_in_video(rules), least_sides=LEAST_PERSON)


PEOPLE = Kind(
    name="people",
    singular="person",
    detector=_detector,
    views=FEW_VIEWS,
    every=EVERY,
    in_video=_people_in_video,
)
VEHICLES = Kind(
    name="vehicles",
    singular="vehicle",
    detector=_detector,
    views=FEW_VIEWS,
    every=EVERY,
    in_video=_vehicles_in_video,
)
