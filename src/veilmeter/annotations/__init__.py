"""Reads the box files that users already have, and ties them to footage."""

from veilmeter.annotations.detect import FORMATS
from veilmeter.annotations.formats.mot import write_mot
from veilmeter.annotations.reading import boxes_for, read_boxes
from veilmeter.annotations.table import TextTable, read_table, read_toml

__all__ = [
    "FORMATS",
    "TextTable",
    "boxes_for",
    "read_boxes",
    "read_table",
    "read_toml",
    "write_mot",
]
