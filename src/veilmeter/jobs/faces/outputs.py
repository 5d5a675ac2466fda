"""Another tool's version of a face set, matched to it by file names and lined up by pixels."""

import filecmp
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.core.grouping import grouped
from veilmeter.core.images import Image
from veilmeter.datasets.faces.model import still_files
from veilmeter.datasets.naming import companions
from veilmeter.jobs.faces.locate import Located
from veilmeter.vision.align.picture import ArrayPicture
from veilmeter.vision.align.placement import Placed, Placement


@dataclass(frozen=True)
class ToolOutput:
    name: str
    #: For each located picture; None where the tool wrote none.
    files: list[Path | None]


def match_output(name: str, folder: Path, located: Located) -> ToolOutput:
    """Pair each picture with the tool's file that is named after it.

    The tool's folder may stand for the whole set or for any folder within it.

    Raises:
        InputError: no probe has a partner, or several files could be each one's.
    """
    if not folder.is_dir():
        raise InputError("is not a folder. Give the folder that the tool wrote.", folder)
    folder = folder.absolute()
    sources = [each.source for each in located.pictures]
    partners = _partners({source for source in sources if isinstance(source, Path)}, folder)
    files = [partners.get(source) if isinstance(source, Path) else None for source in sources]
    if not any(files[row] for row in located.probes):
        example = located.pictures[located.probes[0]].name
        raise InputError(
            f"has no picture named like a probe, such as {example}. "
            "Keep the set's folders and file names in the tool's output.",
            folder,
        )
    return ToolOutput(name, files)


def _partners(ours: set[Path], folder: Path) -> dict[Path, Path]:
    """Each picture's file in the folder."""
    named = _named_after(ours, folder)
    plain = {
        picture: [file for file in files if not _added_word(file, picture)]
        for picture, files in named.items()
    }
    # An original that was left beside the tool's output is passed over.
    changed = {
        picture: file
        for picture, files in plain.items()
        for file in reversed(files)
        if not filecmp.cmp(file, picture, shallow=False)
    }
    word = _tools_word(named, set(changed), folder)
    partners = {picture: files[0] for picture, files in plain.items() if files}
    for picture, files in named.items():
        if worded := [file for file in files if _added_word(file, picture) == word]:
            partners[picture] = worded[0]
    return partners | changed


def _named_after(ours: set[Path], folder: Path) -> dict[Path, list[Path]]:
    """The files named after each picture. The deepest count, as their names say the most."""
    theirs = (file.relative_to(folder) for file in still_files(folder) if file.is_file())
    named: dict[Path, list[Path]] = {}
    for depth, names in sorted(grouped(theirs, lambda name: len(name.parts)).items(), reverse=True):
        endings = grouped(ours, lambda file: Path(*file.parts[-depth:]))  # noqa: B023 (used at once)
        for ending, groups in companions(endings, names).items():
            picture, *namesakes = endings[ending]
            files = [folder / name for group in groups for name in group]
            # A file that two pictures claim shows the wrong person for one of them.
            if files and not namesakes:
                named.setdefault(picture, files)
    return named


def _added_word(file: Path, picture: Path) -> str:
    """What a file that is named after a picture adds to its name, such as `_anonymized`."""
    rest = file.stem.casefold().removeprefix(picture.stem.casefold())
    return rest.removeprefix(picture.suffix.casefold())


def _tools_word(named: dict[Path, list[Path]], changed: set[Path], folder: Path) -> str:
    """The word that the tool adds to most names, if it adds one.

    A rare word, or one beside a picture that was changed under its own name, marks a by-product
    such as a mask. Scored as the output, that would pass for a well hidden face.
    """
    words = {each: {_added_word(file, each) for file in files} for each, files in named.items()}
    uses = Counter(word for own in words.values() for word in own if word)
    by_products = {word for picture in changed for word in words[picture]}
    usual = sorted(
        w for w, count in uses.items() if 2 * count > len(named) and w not in by_products
    )
    if usual[1:]:
        raise InputError(
            f"has names that end in {' and in '.join(usual)}, and either could be the tool's "
            "output. Move the others out of the folder.",
            folder,
        )
    return usual[0] if usual else ""


def lined_up(theirs: Image, original: Image, placement: Placement) -> Image | None:
    """A tool's picture in the original's frame, black where it was cropped; None if unrelated.

    Else a clear face that was only moved or mirrored would miss its box, and pass for hidden.
    """
    (across, down), (left, top, right, bottom) = placement.scale, placement.seen
    # A few pixels are what a codec's rounding of the sides can add.
    stretched = abs(across - down) > across / 50 + 2 / min(original.shape[:2])
    if (placement.loose and stretched) or right <= left or bottom <= top:
        return None
    image = np.zeros((*original.shape[:2], *theirs.shape[2:]), np.uint8)
    image[top:bottom, left:right] = Placed(ArrayPicture(theirs), placement).region(placement.seen)
    return image
