"""What every reader of a face set gives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from veilmeter.core.images import Image
from veilmeter.media.folders import visible_files
from veilmeter.media.still import STILL_FORMATS

#: The x and y of the eye on the picture's left, then of the other, in pixels.
EyePixels: TypeAlias = tuple[float, float, float, float]
#: The `person` of gallery pictures that show anybody but the people who are probed.
STRANGERS = "<distractors>"


@dataclass(frozen=True, eq=False)
class FacePicture:
    #: An absolute path, or the pixels.
    source: Path | Image
    person: str
    #: None until the set is split, unless its layout says.
    in_gallery: bool | None = None
    eyes: EyePixels | None = None
    #: The face's left, top, width and height, if the set gives them.
    box: tuple[float, ...] | None = None
    #: Where it is known, a probe is not matched with its person's pictures from the same camera.
    camera: int | None = None

    @property
    def name(self) -> str:
        """For notes: enough to find it, without giving away where the set is kept."""
        if isinstance(self.source, Path):
            return f"{self.source.parent.name}/{self.source.name}"
        return f"an array of {self.person}"


@dataclass
class FaceSet:
    name: str
    layout: str
    pictures: list[FacePicture] = field(default_factory=list)
    #: The folders and files that it was read from.
    inputs: list[Path] = field(default_factory=list)
    #: The names of the pictures that are not used, by cause.
    left_out: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        return [each.source for each in self.pictures if isinstance(each.source, Path)]

    def leave_out(self, cause: str, name: str) -> None:
        self.left_out.setdefault(cause, []).append(name)

    def gallery_counts(self) -> Counter[str]:
        return Counter(each.person for each in self.pictures if each.in_gallery)


def still_files(folder: Path) -> list[Path]:
    """The pictures in and under a folder, in natural order."""
    return [file for file in visible_files(folder) if file.suffix.lower() in STILL_FORMATS]


def eye_pixels(numbers: Sequence[float]) -> EyePixels:
    """Two eyes in the picture's order, since data sets differ on whose left they mean."""
    left, right = sorted([(numbers[0], numbers[1]), (numbers[2], numbers[3])])
    return (*left, *right)
