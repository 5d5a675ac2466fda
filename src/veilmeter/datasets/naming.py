"""The one rule by which a box file, an output or a thermal film is matched with its footage."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from veilmeter.media.folders import is_footage

_ADDED_WORD = re.compile(r"[-_. ][a-z]+$")


def companions(footage: Iterable[Path], files: Iterable[Path]) -> dict[Path, list[list[Path]]]:
    """For each piece of footage, the files that are named after it, in groups from the most exact.

    `a/clip.mov` has `a/clip.mov`, then `a/clip.mov.txt`, then `a/clip.mp4` or `a/clip.txt`, then
    `a/clip_anonymized.mp4`, and then the same without `a/`, in any letter case. A file that fits
    two pieces equally well belongs to neither. All names are relative to their folders.
    """
    known: dict[tuple[bool, bool, str], set[Path]] = defaultdict(set)
    found: dict[Path, dict[int, list[Path]]] = {}
    for name in footage:
        found[name] = defaultdict(list)
        for bare, stem in product((False, True), repeat=2):
            path = Path(name.name) if bare else name
            known[bare, stem, _folded(path.with_suffix("") if stem else path)].add(name)
    for file in files:
        ways = product((False, True), _ways(file), (False, True))
        keys = enumerate((bare, stem, way) for bare, way, stem in ways)
        rank, fits = next(((rank, known[key]) for rank, key in keys if key in known), (0, set()))
        # Names that differ only in letter case are told apart by an exact one.
        if len(fits := {file} & fits or fits) == 1:
            found[min(fits)][rank].append(file)
    return {name: [ranks[rank] for rank in sorted(ranks)] for name, ranks in found.items()}


def _ways(file: Path) -> Iterator[str]:
    """The names of the footage that a file may be named after, from the most exact."""
    plain = file.parent.parent if file.match("*/gt/gt.txt") else file.with_suffix("")
    yield from map(_folded, (file, plain))
    # An output is compared with its original, so a wrong guess shows. Wrong boxes would not.
    stem = _ADDED_WORD.sub("", _folded(plain)) if is_footage(file) else None
    yield from (stem + file.suffix.casefold(), stem) if stem else ("", "")


def _folded(path: Path) -> str:
    return path.as_posix().casefold()
