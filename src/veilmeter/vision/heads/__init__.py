"""Puts doubtful faces to the test, and lets the people in a picture vouch for its faces."""

from veilmeter.vision.heads.doubts import without_unsteady
from veilmeter.vision.heads.people import checked_by_people

__all__ = ["checked_by_people", "without_unsteady"]
