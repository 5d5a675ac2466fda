"""Another tool's version of a face set, matched to it by file names and lined up by pixels."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.datasets.faces.model import still_files
from veilmeter.jobs.faces.locate import Located
from veilmeter.vision.align.fitting import place
from veilmeter.vision.align.picture import ArrayPicture
from veilmeter.vision.align.placement import Placed

#: How many folders above a picture may be needed to tell it from the others.
_DEPTH = 6
_ADDED = re.compile(r"(.+)([-_. ][a-z]+)")


@dataclass(frozen=True)
class ToolOutput:
    name: str
    #: For each located picture; None where the tool wrote none.
    files: list[Path | None]


def match_output(name: str, folder: Path, located: Located) -> ToolOutput:
    """Pair each picture with the file that has the longest unambiguous end of its path.

    Tools change the extension and the letter case, and add a word such as `_anonymized`.

    Raises:
        InputError: no probe has a partner.
    """
    if not folder.is_dir():
        raise InputError("is not a folder. Give the folder that the tool wrote.", folder)
    folder = folder.absolute()
    sources = [each.source for each in located.pictures]
    ours = {source for source in sources if isinstance(source, Path)}
    uses = Counter(ending for file in ours for ending in _endings(file))
    theirs = _by_name(folder, ours)

    def partner(file: Path) -> Path | None:
        for ending in _endings(file):
            exact = [each for each in theirs.get(ending, ()) if each.suffix == file.suffix]
            if ending in theirs and (uses[ending] == 1 or (exact and theirs[ending][1:])):
                return (exact or theirs[ending])[0]
        return None

    partners: dict[object, Path | None] = {file: partner(file) for file in ours}
    # A file that two pictures claim shows the wrong person for one of them.
    claims = Counter(partners.values())
    found = [partners[source] if isinstance(source, Path) else None for source in sources]
    files = [file if claims[file] == 1 else None for file in found]
    if not any(files[row] for row in located.probes):
        example = located.pictures[located.probes[0]].name
        raise InputError(
            f"has no picture named like a probe, such as {example}. "
            "Keep the set's folders and file names in the tool's output.",
            folder,
        )
    return ToolOutput(name, files)


def _by_name(folder: Path, ours: set[Path]) -> dict[tuple[str, ...], list[Path]]:
    """The tool's files, less the word that it added to their names, if it added one."""
    files = still_files(folder)
    stems = {file.stem.casefold() for file in ours}
    endings = (_ADDED.fullmatch(file.stem.casefold()) for file in files)
    added = Counter(m[2] for m in endings if m and m[1] in stems and m[0] not in stems)
    word = next((word for word, count in added.most_common(1) if 3 * count > len(files)), "")
    theirs: dict[tuple[str, ...], list[Path]] = {}
    for file in files:
        *folders, stem = _parts(file.relative_to(folder))
        # Beside such files, one without the word is an original that was left there.
        if stem.endswith(word):
            theirs.setdefault((*folders, stem.removesuffix(word)), []).append(file)
    return theirs


def lined_up(theirs: Image, original: Image) -> Image | None:
    """A tool's picture in the original's frame, black where it was cropped; None if unrelated.

    Else a clear face that was only moved or mirrored would miss its box, and pass for hidden.
    """
    picture = ArrayPicture(theirs)
    placement = place(ArrayPicture(original), picture)
    (across, down), (left, top, right, bottom) = placement.scale, placement.seen
    # A few pixels are what a codec's rounding of the sides can add.
    stretched = abs(across - down) > across / 50 + 2 / min(original.shape[:2])
    if (placement.loose and stretched) or right <= left or bottom <= top:
        return None
    image = np.zeros((*original.shape[:2], *theirs.shape[2:]), np.uint8)
    image[top:bottom, left:right] = Placed(picture, placement).region(placement.seen)
    return image


def _parts(file: Path) -> tuple[str, ...]:
    return tuple(part.casefold() for part in (*file.parent.parts, file.stem))


def _endings(file: Path) -> list[tuple[str, ...]]:
    """Longest first."""
    parts = _parts(file)[-_DEPTH:]
    return [parts[start:] for start in range(len(parts))]
