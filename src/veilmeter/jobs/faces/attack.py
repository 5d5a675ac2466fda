"""One treatment of the whole set, and every attack on it: the chunk function of `faces`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from veilmeter.attacks import ATTACKERS
from veilmeter.attacks.base import Guess, Lesson, Probes, Similarities
from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image, Size
from veilmeter.execution import Arrays, stop_if_cancelled
from veilmeter.jobs.faces.pictures import Kept
from veilmeter.jobs.faces.published import Published
from veilmeter.jobs.faces.scenes import FaceScene, Scenes, Treatment
from veilmeter.jobs.faces.search import still_detected
from veilmeter.jobs.faces.tally import Tally, cmc_ranks
from veilmeter.metrics.original import Original
from veilmeter.metrics.registry import SCORES, measured
from veilmeter.vision.detect import Detector
from veilmeter.vision.recognize import Face, Recognizer
from veilmeter.vision.recognize.base import Features, Matcher

#: A block of pictures ends at whichever comes first.
BLOCK, BLOCK_BYTES = 128, 2**26
#: The most gallery pictures that `restore` learns from.
PAIRS, PAIR_BYTES = 400, 2**27


@dataclass(frozen=True)
class _Knowledge:
    """What the attackers learn from the gallery under a treatment."""

    #: Each attacker's. Empty if there is nothing to learn.
    guesses: Sequence[Guess] = ()
    #: The `_look` that all the faces have, if they have one.
    only_look: object = None
    #: Those with a gallery picture that was treated.
    people: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Attack:
    scenes: Scenes
    treatments: Sequence[Treatment]
    recognizers: Sequence[Recognizer]
    detectors: Sequence[Detector]
    size: Size
    far: float | None
    #: None where the pictures are cropped, so that the box is all that is published.
    published: Published | None
    _clear: Kept[Matcher] = field(default_factory=Kept)

    def __call__(self, index: int) -> Arrays:
        """Attack the faces under one treatment.

        `rank1` is (recogniser, attacker, probe); `cmc` and `tar` begin alike. `published` and
        `surroundings` are (attack, probe).
        """
        treatment, located = self.treatments[index], self.scenes.located
        probes, ranks = located.probes, cmc_ranks(located.people)
        knowledge = _Knowledge() if treatment is None else self._learn(treatment)
        tallies = [
            [Tally(len(probes), located.people, self.far) for _ in ATTACKERS]
            for _ in self.recognizers
        ]
        scores, detected, protected, blind, untested = [], [], [], [], []
        for block in self._blocks(probes, treatment):
            scores += [measured(Original(s.clear.pixels), s.face.pixels[None])[0] for s in block]
            detected += [self._detected(scene, treatment) for scene in block]
            protected += [scene.protected for scene in block]
            only = knowledge.only_look
            blind += [only is not None and _look(scene.face) == only for scene in block]
            person = located.person[[scene.row for scene in block]]
            untested += [
                treatment is not None
                and scene.protected
                and own not in knowledge.people
                and not _is_flat(scene.face.pixels)
                for scene, own in zip(block, person.tolist(), strict=True)
            ]
            attacks = self._attack(block, knowledge, np.array(blind[-len(block) :]))
            for own, similarities in zip(tallies, zip(*attacks, strict=True), strict=True):
                for tally, similarity in zip(own, similarities, strict=True):
                    self._count(tally, similarity, block)
        outcome = {
            **{s.name: own for s, own in zip(SCORES, np.transpose(scores), strict=True)},
            "detected": np.array(detected),
            "protected": np.array(protected),
            "blind": np.array(blind),
            "untested": np.array(untested),
            "rank1": np.array([[tally.within([1])[0] for tally in own] for own in tallies]),
            "cmc": np.array([[t.within(ranks).mean(axis=1) for t in own] for own in tallies]),
            "tar": np.array([[tally.true_accept_rate() for tally in own] for own in tallies]),
        }
        if treatment is None:
            outcome["missed_rank1"] = self._name_the_missed()
        if self.published:
            outcome["published"] = self.published.named(treatment)
            outcome["surroundings"] = self.published.named_by_surroundings()
        return outcome

    def _blocks(self, rows: NDArray[np.intp], treatment: Treatment) -> Iterator[list[FaceScene]]:
        block, held = [], 0
        for row in rows.tolist():
            block.append(self.scenes.get(row, treatment))
            held += block[-1].image.nbytes
            if len(block) == BLOCK or held > BLOCK_BYTES:
                yield block
                block, held = [], 0
        if block:
            yield block

    def _learn(self, treatment: Treatment) -> _Knowledge:
        located = self.scenes.located
        gallery = located.gallery
        looks = (_look(self.scenes.get(row, treatment).face) for row in gallery.tolist())
        first = next(looks)
        if all(look == first for look in looks):
            return _Knowledge(only_look=first, people=frozenset(range(located.people)))
        pair_bytes = 6 * located.sides[gallery].prod(axis=1).sum()
        every = -int(min(-len(gallery) // PAIRS, -pair_bytes // PAIR_BYTES))
        features: list[list[Features]] = [[] for _ in self.recognizers]
        pairs, treated = [], list[int]()
        for block in self._blocks(gallery, treatment):
            for own, recognizer in zip(features, self.recognizers, strict=True):
                own.append(_describe(recognizer, block))
            for scene in block:
                if scene.protected:
                    if len(treated) % every == 0:
                        pairs.append((scene.clear.pixels.copy(), scene.face.pixels.copy()))
                    treated.append(scene.row)
        if not pairs:
            return _Knowledge()
        lesson = Lesson(
            pairs,
            treated[0],
            self.size,
            self.scenes.oracles(treatment),
            lambda: list(map(self.scenes.gallery.train, self.recognizers, features)),
            lambda faces: self._against_clear(self._features(faces)),
        )
        guesses = [attacker.learn(lesson) for attacker in ATTACKERS.values()]
        return _Knowledge(guesses, people=frozenset(located.person[treated].tolist()))

    def _count(self, tally: Tally, similarity: Floats, block: list[FaceScene]) -> None:
        rows = [scene.row for scene in block]
        tally.add(self.scenes.gallery.by_person(similarity, rows), self.scenes.located.person[rows])

    def _clear_matcher(self, recognizer: Recognizer) -> Matcher:
        def train() -> Matcher:
            blocks = self._blocks(self.scenes.located.gallery, None)
            return self.scenes.gallery.train(
                recognizer, [_describe(recognizer, block) for block in blocks]
            )

        return self._clear.get(recognizer.name, train)

    def _features(self, faces: list[Face]) -> list[Features]:
        stop_if_cancelled()
        return [recognizer.describe(faces) for recognizer in self.recognizers]

    def _against_clear(self, features: list[Features]) -> Similarities:
        pairs = zip(self.recognizers, features, strict=True)
        return [self._clear_matcher(recognizer)(own) for recognizer, own in pairs]

    def _attack(
        self, block: list[FaceScene], knowledge: _Knowledge, blind: NDArray[np.bool_]
    ) -> list[Similarities]:
        """Each attacker's similarities."""
        # A face that looks like everyone's ties with everyone.
        tied = np.full((len(block), self.scenes.gallery.albums), -np.inf)
        if blind.all():
            return [[tied] * len(self.recognizers)] * len(ATTACKERS)
        faces = [scene.face for scene in block]
        features = self._features(faces)
        plain = [np.where(blind[:, None], tied, own) for own in self._against_clear(features)]
        probes = Probes([scene.row for scene in block], faces, features, plain)
        # Anyone can see that a face is clear, and then has no use for the filter.
        protected = np.array([[scene.protected] for scene in block])
        guessed = [list(np.where(protected, guess(probes), plain)) for guess in knowledge.guesses]
        return guessed or [plain] * len(ATTACKERS)

    def _detected(self, scene: FaceScene, treatment: Treatment) -> list[bool]:
        located = self.scenes.located
        clear = located.detected[scene.row] - (*scene.origin, 0, 0)
        if treatment is None:
            return [bool(np.isfinite(box[0])) for box in clear]
        left, top = located.corners[scene.row, :2] - scene.origin
        face = np.array([left, top, *scene.face.pixels.shape[1::-1]], float)
        return [
            still_detected(detector, scene.image, box, face)
            for detector, box in zip(self.detectors, clear, strict=True)
        ]

    def _name_the_missed(self) -> Floats:
        """(recogniser, missed probe): rank-1 on the clear face, and 1 if nothing could place it."""
        located = self.scenes.located
        placed = located.sides[located.missed, 0] > 0
        named = np.ones((len(self.recognizers), len(placed)))
        for own, recognizer in zip(named, self.recognizers, strict=True):
            tally = Tally(placed.sum(), located.people, None)
            for block in self._blocks(located.missed[placed], None):
                similarity = self._clear_matcher(recognizer)(_describe(recognizer, block))
                self._count(tally, similarity, block)
            if placed.any():
                own[placed] = tally.within([1])[0]
        return named


def _describe(recognizer: Recognizer, block: list[FaceScene]) -> Features:
    stop_if_cancelled()
    return recognizer.describe([scene.face for scene in block])


def _look(face: Face) -> object:
    """Equal for two faces that cannot be told apart: one flat colour, or the same pixels."""
    pixels = face.pixels
    return pixels[0, 0].tobytes() if _is_flat(pixels) else (pixels.shape, pixels.tobytes())


def _is_flat(pixels: Image) -> bool:
    return bool((pixels == pixels[0, 0]).all())
