"""Searches a frame as a viewer can see it: `search_views(image, detector, Geometry.of(source))`.

A view is a picture derived from the frame, with a way back for the boxes found in it. Each file
here makes one kind, and makes none where the frame does not call for it. No view knows what is
being looked for.
"""

from veilmeter.vision.views.base import Geometry
from veilmeter.vision.views.search import search_views

__all__ = ["Geometry", "search_views"]
