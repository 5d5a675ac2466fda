"""The one rule by which a box file, an output or a thermal film is matched with its footage."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from veilmeter.media.folders import is_footage

_ADDED_WORD = re.compile(r"[-_. ][a-z]+$")


def companions(footage: Iterable[Path], files: Iterable[Path]) -> dict[Path, list[list[Path]]]:
    """For each piece of footage, the files that are named after it, in groups from the most exact.

    `a/clip.mov` has `a/clip.mov`, then `a/clip.mov.txt`, then `a/clip.mp4` or `a/clip.txt`, then
    `a/clip_anonymized.mp4`, and then the same without `a/`, in any letter case. A file that fits
    two pieces equally well belongs to neither. All names are relative to their folders.
    """
    known: dict[tuple[bool, str], set[Path]] = defaultdict(set)
    found: dict[Path, dict[int, list[Path]]] = {}
    for name in footage:
        found[name] = defaultdict(list)
        for bare, path in ((False, name), (True, Path(name.name))):
            for way in (path, path.with_suffix("")):
                known[bare, way.as_posix().casefold()].add(name)
    for file in files:
        keys = [(bare, way) for bare in (False, True) for way in _ways(file)]
        rank, fits = next(((i, known[k]) for i, k in enumerate(keys) if k in known), (0, set()))
        if file in fits or len(fits) == 1:
            owner = file if file in fits else fits.copy().pop()
            by_stem = keys[rank][1] not in (owner.as_posix().casefold(), owner.name.casefold())
            found[owner][2 * rank + by_stem].append(file)
    return {name: [ranks[rank] for rank in sorted(ranks)] for name, ranks in found.items()}


def _ways(file: Path) -> Iterator[str]:
    """The names of the footage that a file may be named after, from the most exact."""
    plain = file.parent.parent if file.match("*/gt/gt.txt") else file.with_suffix("")
    yield from (path.as_posix().casefold() for path in (file, plain))
    # An output is compared with its original, so a wrong guess shows. Wrong boxes would not.
    stem = _ADDED_WORD.sub("", plain.as_posix().casefold()) if is_footage(file) else None
    yield from (stem + file.suffix.casefold(), stem) if stem else ("", "")
