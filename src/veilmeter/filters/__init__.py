"""Privacy filters and their settings."""

from veilmeter.filters.base import Filter
from veilmeter.filters.context import Context, Corners, Need, Raster
from veilmeter.filters.custom import CustomFilter
from veilmeter.filters.parsing import FilterLike, Intensities, parse_setting, parse_settings
from veilmeter.filters.registry import BUILT_IN
from veilmeter.filters.settings import Setting, needs_of

__all__ = [
    "BUILT_IN",
    "Context",
    "Corners",
    "CustomFilter",
    "Filter",
    "FilterLike",
    "Intensities",
    "Need",
    "Raster",
    "Setting",
    "needs_of",
    "parse_setting",
    "parse_settings",
]
