"""What a study shows, as `study.json` keeps it. This is the answer key: no browser gets it."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, JsonValue, ValidationError, model_validator

from veilmeter.core.errors import InputError
from veilmeter.results.base import InputFile, StoredModel, legible
from veilmeter.version import __version__

FORMAT = 1
#: The folder of every clip and picture that a rater may be sent.
MEDIA = "media"
#: Filtered versions beside the original.
POSITIONS = "ABC"
TOP_SCORE = 5
SHORTEST_LINE_UP, LONGEST_LINE_UP = 2, 6
#: A random name, which can neither tell what the file shows nor point outside `MEDIA`.
MediaName = Annotated[str, Field(pattern=r"^[0-9a-f]{32}\.(mp4|bmp)$")]


class Arrangement(StoredModel):
    """One video: the original top left, and a version in each of the other quarters."""

    file: MediaName
    #: The setting at each position; in an attention check, the score that it asks for.
    shows: list[str]


class Stimulus(StoredModel):
    """One setting on one clip, with its scores on the frames that raters see."""

    setting: str
    filter: str
    protection: float
    utility: float
    detail: float


class Clip(StoredModel):
    name: str
    first_frame: int
    frames: int
    stimuli: list[Stimulus]
    #: For each trial that the clip needs, every order of its settings.
    trials: list[list[Arrangement]]


class Person(StoredModel):
    """Someone to be recognised: a clear picture, and another picture under each setting."""

    name: str
    #: People with the same scene stand before the same background.
    scene: str
    clear: MediaName
    probes: dict[str, MediaName]

    @model_validator(mode="before")
    @classmethod
    def _with_scene(cls, stored: Any) -> Any:
        """Where a study names no scene, it is the source in a name such as `hall, track 3`."""
        if not isinstance(stored, dict):
            return stored
        return {"scene": str(stored.get("name")).rpartition(", track ")[0]} | stored


class Design(StoredModel):
    FILE: ClassVar[str] = "study.json"

    format: int = FORMAT
    version: str = __version__
    #: Ties votes to the clips that they were cast on.
    id: str
    detail_version: int
    settings: dict[str, JsonValue]
    inputs: list[InputFile]
    notes: list[str]
    clips: list[Clip]
    practice: Arrangement
    checks: list[Arrangement]
    #: Empty where the study has no recognition trials.
    people: list[Person]

    @property
    def line_up(self) -> int:
        """How many pictures every recognition trial offers, so that settings can be compared.

        Half the people of the largest scene remain for later trials.
        """
        most = max(map(len, self.scenes()), default=0)
        return min(LONGEST_LINE_UP, max(SHORTEST_LINE_UP, most // 2))

    def scenes(self) -> list[list[Person]]:
        """The people, grouped by scene."""
        groups = defaultdict(list)
        for person in self.people:
            groups[person.scene].append(person)
        return list(groups.values())

    def media(self) -> set[str]:
        arrangements = [a for clip in self.clips for trial in clip.trials for a in trial]
        videos = {a.file for a in (*arrangements, self.practice, *self.checks)}
        return videos | {f for p in self.people for f in (p.clear, *p.probes.values())}

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Bytes of a name that are not UTF-8 are spelt out, since votes keep names as text."""
        file = folder / cls.FILE
        try:
            stored = json.loads(file.read_bytes())
            if isinstance(stored, dict) and stored.get("format", FORMAT) != FORMAT:
                raise newer_format(stored["format"], FORMAT, file)
            return legible(cls.model_validate(stored))
        except OSError as error:
            mend = "Give the folder that `veilmeter study create` wrote."
            raise InputError(f"{error.strerror}. {mend}", file) from error
        except (json.JSONDecodeError, UnicodeError, RecursionError, ValidationError) as error:
            raise InputError("is damaged. Restore it from a copy of the study.", file) from error


def newer_format(found: object, known: int, file: Path) -> InputError:
    return InputError(
        f"has format {found!r}, and this Veilmeter reads format {known}. Upgrade Veilmeter.", file
    )
