"""Frames in and out."""

from veilmeter.media.folders import footage_files, is_sequence_folder, natural_key
from veilmeter.media.opening import SourceLike, open_source
from veilmeter.media.source import Source

__all__ = [
    "Source",
    "SourceLike",
    "footage_files",
    "is_sequence_folder",
    "natural_key",
    "open_source",
]
