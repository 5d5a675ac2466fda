"""Chooses how the `restore` attacker undoes a treatment."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, Size
from veilmeter.execution import stop_if_cancelled
from veilmeter.filters import Setting
from veilmeter.jobs.faces.scenes import Scene, Scenes, Treatment
from veilmeter.vision.recognize import Face
from veilmeter.vision.recognize.restore import Restorer
from veilmeter.vision.recognize.unscramble import Oracle, can_unscramble, unscramble

Restore: TypeAlias = Callable[[Sequence[Scene]], list[Face]]


def learn_to_restore(
    scenes: Scenes, treatment: Treatment, row: int, pairs: Sequence[tuple[Image, Image]], size: Size
) -> Restore:
    """`pairs` are clear and treated gallery faces, and `row` is that of the first."""
    if isinstance(treatment, Setting):
        # The filter may need the surroundings, or refuse what is no face.
        with suppress(InputError):
            for knows_frame in (False, True):
                oracle_at = partial(_oracle, scenes, treatment, knows_frame)
                if can_unscramble(oracle_at(row), *pairs[0]):
                    return partial(_unscrambled, oracle_at)
    restorer = Restorer(pairs, size)
    return lambda block: restorer([scene.face for scene in block])


def _oracle(scenes: Scenes, setting: Setting, knows_frame: bool, row: int) -> Oracle:
    """With the right frame or the right seed. A key that is drawn from both is a secret."""
    frame = row if knows_frame else len(scenes.located.pictures)
    return partial(setting.apply, frame=frame, track=frame, seed=scenes.seed + knows_frame)


def _unscrambled(oracle_at: Callable[[int], Oracle], block: Sequence[Scene]) -> list[Face]:
    faces = []
    for scene in block:
        stop_if_cancelled()
        pixels = unscramble(oracle_at(scene.row), scene.face.pixels)
        faces.append(replace(scene.face, pixels=pixels))
    return faces
