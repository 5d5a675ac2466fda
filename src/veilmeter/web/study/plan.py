"""Draws the trials of one rater."""

from itertools import pairwise
from random import Random
from typing import Literal

from veilmeter.results.base import StoredModel
from veilmeter.web.study.design import Arrangement, Design, MediaName

#: How often a rater meets each setting in a line-up, if there are people enough.
_LINE_UPS_PER_SETTING = 3


class Trial(StoredModel):
    kind: Literal["practice", "rating", "check", "recognition"]
    #: The clip, or the person to be recognised.
    subject: str = ""
    #: One video; or the filtered picture, then the line-up.
    files: list[MediaName]
    #: The setting at each position, or of the filtered picture.
    settings: list[str]
    #: The scores that a check asks for, or the person's place in the line-up, from 1.
    expected: list[int] = []  # noqa: RUF012 (pydantic copies it)


def draw_plan(design: Design, random: Random) -> list[Trial]:
    """The practice, the ratings with an attention check in each part of them, the line-ups."""
    ratings = _ratings(design, random)
    parts = len(design.checks)
    trials = [_video("practice", design.practice)]
    for part, check in enumerate(random.sample(design.checks, parts)):
        stretch = ratings[len(ratings) * part // parts : len(ratings) * (part + 1) // parts]
        stretch.insert(random.randint(0, len(stretch)), _video("check", check))
        trials += stretch
    return trials + _line_ups(design, random)


def _video(
    kind: Literal["practice", "rating", "check"], shown: Arrangement, clip: str = ""
) -> Trial:
    expected = [int(score) for score in shown.shows] if kind == "check" else []
    settings = [""] * len(expected) or shown.shows
    return Trial(kind=kind, subject=clip, files=[shown.file], settings=settings, expected=expected)


def _ratings(design: Design, random: Random) -> list[Trial]:
    """In rounds over the clips, so that no clip comes twice running if there is another."""
    by_clip = [
        [_video("rating", random.choice(orders), clip.name) for orders in clip.trials]
        for clip in design.clips
    ]
    shuffled = (random.sample(trials, len(trials)) for trials in by_clip)
    rounds = [random.sample(trials, len(trials)) for trials in zip(*shuffled, strict=True)]
    for earlier, later in pairwise(rounds):
        if earlier[-1].subject == later[0].subject:
            later.reverse()
    return [trial for trials in rounds for trial in trials]


def _line_ups(design: Design, random: Random) -> list[Trial]:
    """Each from one scene, since a background would give the answer away.

    Whoever was sought leaves their scene, so that no trial helps to answer a later one.
    """
    if not design.people:
        return []
    scenes, size = design.scenes(), design.line_up
    settings = random.sample(list(design.people[0].probes), len(design.people[0].probes))
    trials = []
    for setting in settings * _LINE_UPS_PER_SETTING:
        scenes = [scene for scene in scenes if len(scene) >= size]
        if not scenes:
            break
        (scene,) = random.choices(scenes, weights=list(map(len, scenes)))
        line_up = random.sample(scene, size)
        place = random.randrange(size)
        sought = line_up[place]
        scene.remove(sought)
        trials.append(
            Trial(
                kind="recognition",
                subject=sought.name,
                files=[sought.probes[setting], *(person.clear for person in line_up)],
                settings=[setting],
                expected=[place + 1],
            )
        )
    return trials
