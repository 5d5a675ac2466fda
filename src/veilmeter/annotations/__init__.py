"""Reads the box files that users already have, and ties them to footage."""

from veilmeter.annotations.mot import write_mot
from veilmeter.annotations.reading import BoxOptions, boxes_for, read_boxes
from veilmeter.annotations.table import Table, read_table

__all__ = ["BoxOptions", "Table", "boxes_for", "read_boxes", "read_table", "write_mot"]
