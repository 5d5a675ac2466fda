"""The attacker of Newton, Sweeney and Malin (2005)."""

from veilmeter.attacks.base import Attacker, Guess, Lesson


def _learn(lesson: Lesson) -> Guess:
    matchers = lesson.train_on_treated()
    return lambda probes: [match(own) for match, own in zip(matchers, probes.features, strict=True)]


PARROT = Attacker(
    "parrot", "Knows the filter, puts the gallery through it, and trains again.", _learn
)
