"""Finds targets in footage, and links them into tracks."""

from veilmeter.pipeline.search.finder import Finder

__all__ = ["Finder"]
