"""Turns the detections of one kind into tracks."""

from dataclasses import replace

from veilmeter.core.boxes import Boxes
from veilmeter.execution import Runner
from veilmeter.media import Source
from veilmeter.vision.link import Linking, Rows, link


def tracked(
    found: Boxes, source: Source, runner: Runner, shot_starts: Rows, stop: int, linking: Linking
) -> Boxes:
    """Tracks with ids from 1 in order of appearance. Rows that were filled in have a NaN score."""
    skipped = linking.step - 1
    short_gap, extend = linking.short_gap + skipped, linking.extend + skipped
    return link(found, shot_starts, stop, replace(linking, short_gap=short_gap, extend=extend))
