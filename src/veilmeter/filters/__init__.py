"""Privacy filters and their settings."""

from veilmeter.filters.base import Corners, Filter, Pixels, Target
from veilmeter.filters.custom import CustomFilter
from veilmeter.filters.settings import (
    BUILT_IN,
    FilterLike,
    Intensities,
    Setting,
    cut_target,
    parse_setting,
    parse_settings,
)

__all__ = [
    "BUILT_IN",
    "Corners",
    "CustomFilter",
    "Filter",
    "FilterLike",
    "Intensities",
    "Pixels",
    "Setting",
    "Target",
    "cut_target",
    "parse_setting",
    "parse_settings",
]
