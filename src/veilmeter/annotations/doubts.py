"""Files that can be read in several ways. Covering takes them all, and scoring stops."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from veilmeter.annotations.record import FileBoxes
from veilmeter.core.boxes import UNTRACKED, Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.notes import note
from veilmeter.core.options.shared import READINGS

COVERED_EVERY_WAY = "Until then, every reading is covered."


class FormatDoubt(InputError):
    """A file's content fits each of `formats`."""

    formats: tuple[str, ...] = ()
    cause = ""


def question(doubt: str, option: str, choices: Mapping[str, str]) -> str:
    listed = " or ".join(f"{name} ({means})" for name, means in choices.items())
    return f"{doubt}. Add {option} {listed}."


def unsettled(readings: Mapping[str, FileBoxes], doubt: str, *, cover: bool) -> list[FileBoxes]:
    """These `READINGS` of a file, the likeliest first. Several are an error unless to `cover`."""
    first, *others = readings.values()
    if others:
        cause = question(doubt, "--boxes-reading", {name: READINGS[name] for name in readings})
        if not cover:
            raise InputError(cause, first.path)
        note(f"{cause} {COVERED_EVERY_WAY}", first.path)
    return [first, *others]


def united(readings: Sequence[Boxes]) -> Boxes:
    """The first reading, and as flagged rows whatever the others add.

    Their tracks get ids of their own, so that no gap is filled from one reading to another.
    """
    every = readings[0]
    for other in readings[1:]:
        places = np.vstack([np.c_[part.frame, part.xywh] for part in (every, other)])
        _, firsts = np.unique(places.round(6), axis=0, return_index=True)
        new = other[firsts[firsts >= len(every)] - len(every)]
        ids = new.track + every.track.max(initial=0) + 1
        track = np.where(new.track == UNTRACKED, UNTRACKED, ids)
        every = Boxes.joined([every, replace(new, track=track, ignore=np.ones(len(new), bool))])
    return replace(every, path=readings[0].path, step=readings[0].step)
