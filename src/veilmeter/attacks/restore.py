"""The attacker who undoes the filter, and then compares with the clear gallery."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from veilmeter.attacks.base import Attacker, Guess, Lesson, Probes, Similarities
from veilmeter.attacks.restorer import Restorer
from veilmeter.attacks.unscramble import Oracle, can_unscramble, unscramble
from veilmeter.core.errors import InputError


def _learn(lesson: Lesson) -> Guess:
    with suppress(InputError):  # The filter may need the surroundings, or refuse what is no face.
        for oracle_at in lesson.oracles:
            if can_unscramble(oracle_at(lesson.first_picture), *lesson.pairs[0]):
                return partial(_unscrambled, lesson, oracle_at)
    restorer = Restorer(lesson.pairs, lesson.size)
    return lambda probes: lesson.match_with_clear(restorer(probes.faces))


def _unscrambled(
    lesson: Lesson, oracle_at: Callable[[int], Oracle], probes: Probes
) -> Similarities:
    faces = [
        replace(face, pixels=unscramble(oracle_at(picture), face.pixels))
        for picture, face in zip(probes.pictures, probes.faces, strict=True)
    ]
    return lesson.match_with_clear(faces)


RESTORE = Attacker(
    "restore", "Knows the filter, and learns from the gallery to undo what it can.", _learn
)
