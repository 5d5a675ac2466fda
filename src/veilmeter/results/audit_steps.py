"""Why an audit did not pass, and the steps that mend it."""

from typing import Literal, TypeAlias

from pydantic import Field

from veilmeter.results.base import StoredModel

Cause: TypeAlias = Literal[
    "missed face",
    "missed target",
    "weak filter",
    "doubtful face",
    "doubtful target",
    "leak",
    "extra file",
    "not lined up",
    "missing output",
    "no target",
    "unreadable",
]
MEANINGS: dict[Cause, str] = {
    "missed face": "a target was left as it is in the original.",
    "missed target": "a target other than a face was left as it is in the original.",
    "weak filter": "a target was covered, but the cover is too faint or too small.",
    "doubtful face": "something uncovered may be a face. If it is none, add --accept doubtful.",
    "doubtful target": "something uncovered may be a target. If not, add --accept doubtful.",
    "leak": "a file holds more than its picture.",
    "extra file": "the folder holds a file that has no original.",
    "not lined up": "some frames show no frame of the original, so they cannot be checked.",
    "missing output": "an original has no output.",
    "no target": "nothing was found that had to be covered.",
    "unreadable": "a file cannot be read, or cannot be lined up at all.",
}


class Step(StoredModel):
    """One of the things to do, in order, after an audit that did not pass."""

    #: What it mends.
    causes: list[Cause]
    action: str
    #: To be run in the innermost folder that holds all their files. That folder is not named,
    #: since a result may be passed on.
    commands: list[str]
    #: The same, to be run where the audit was. Not stored.
    local_commands: list[str] = Field(default_factory=list, exclude=True)

    def diagnoses(self) -> list[str]:
        return [f"{cause.capitalize()}: {MEANINGS[cause]}" for cause in self.causes]
