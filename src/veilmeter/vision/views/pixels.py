"""Footage whose pixels are not square, stretched as a player stretches it."""

from collections.abc import Iterator

from veilmeter.core.images import Image, resized
from veilmeter.vision.views.base import Geometry, View

#: A detector does not notice a stretch up to this, which is that of 4:3 DV.
SLIGHT_STRETCH = 1.15
#: No camera stretches by more, and a damaged tag must not exhaust the memory.
MOST_STRETCH = 4.0


def square_pixels(image: Image, geometry: Geometry) -> Iterator[View]:
    """The picture is only ever enlarged, so that small faces lose nothing."""
    shapes = geometry.pixel_shape, 1 / geometry.pixel_shape
    across, down = (min(max(shape, 1), MOST_STRETCH) for shape in shapes)
    if max(across, down) > SLIGHT_STRETCH:
        height, width = image.shape[:2]
        size = round(width * across), round(height * down)
        scale = width / size[0], height / size[1]
        yield View(resized(image, size), lambda found: found.mapped(scale))
