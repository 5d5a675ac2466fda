"""Finds what a file holds besides the picture that a viewer shows.

Each format is walked from end to end, and only the parts that are known to be harmless pass.
"""

from collections.abc import Collection
from pathlib import Path

from veilmeter.media.folders import is_still
from veilmeter.media.leaks.stills import still_contents
from veilmeter.media.structure.contents import Contents, FoundLeak

__all__ = ["FoundLeak", "find_leaks"]


def find_leaks(
    protected: Path, original: Path | None = None, audited_tracks: Collection[int] = ()
) -> list[FoundLeak]:
    """The leaks of a protected file. They name what is there, and never repeat it.

    Free text counts only where the original has it too, since tools add comments of their own.
    A picture track is a leak unless it is the main one or its index is among `audited_tracks`.
    """
    found = _contents(protected, audited_tracks)
    if found.texts and original is not None:
        earlier = {text for _, text in _contents(original).texts}
        if kept := sorted({name for name, text in found.texts if text in earlier}):
            found.add("metadata", f"text from the original: {', '.join(kept)}")
    return found.leaks


def _contents(path: Path, audited_tracks: Collection[int] = ()) -> Contents:
    if is_still(path):
        return still_contents(path)
    from veilmeter.media.leaks.videos import video_contents  # Stills need no FFmpeg.

    return video_contents(path, audited_tracks)
