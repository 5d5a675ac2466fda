"""Another tool's version of a face set, matched to it by file names."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from veilmeter.errors import InputError
from veilmeter.jobs.faces.locate import Located
from veilmeter.jobs.faces.sets.model import still_files

#: How many folders above a picture may be needed to tell it from the others.
_DEPTH = 6


@dataclass(frozen=True)
class ToolOutput:
    name: str
    folder: Path
    #: For each located picture; None where the tool wrote none.
    files: list[Path | None]


def match_output(name: str, folder: Path, located: Located) -> ToolOutput:
    """Pair each picture with the file that has the longest unambiguous end of its path.

    The extension and the letter case may differ, since tools change them.

    Raises:
        InputError: no probe has a partner.
    """
    if not folder.is_dir():
        raise InputError("is not a folder. Give the folder that the tool wrote.", folder)
    folder = folder.absolute()
    theirs: dict[tuple[str, ...], list[Path]] = {}
    for file in still_files(folder):
        theirs.setdefault(_parts(file.relative_to(folder)), []).append(file)
    sources = [each.source for each in located.pictures]
    ours = {source for source in sources if isinstance(source, Path)}
    uses = Counter(ending for file in ours for ending in _endings(file))

    def partner(file: Path) -> Path | None:
        for ending in _endings(file):
            exact = [each for each in theirs.get(ending, ()) if each.name == file.name]
            if ending in theirs and (uses[ending] == 1 or (exact and theirs[ending][1:])):
                return (exact or theirs[ending])[0]
        return None

    files = [partner(source) if isinstance(source, Path) else None for source in sources]
    if not any(files[row] for row in located.probes):
        example = located.pictures[located.probes[0]].name
        raise InputError(
            f"has no picture named like a probe, such as {example}. "
            "Keep the set's folders and file names in the tool's output.",
            folder,
        )
    return ToolOutput(name, folder, files)


def _parts(file: Path) -> tuple[str, ...]:
    return tuple(part.casefold() for part in (*file.parent.parts, file.stem))


def _endings(file: Path) -> list[tuple[str, ...]]:
    """Longest first."""
    parts = _parts(file)[-_DEPTH:]
    return [parts[start:] for start in range(len(parts))]
