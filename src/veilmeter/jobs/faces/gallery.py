"""Turns a probe's likeness to each gallery picture into its likeness to each person."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from veilmeter.core.geometry import Floats
from veilmeter.datasets.faces.model import STRANGERS
from veilmeter.execution import stop_if_cancelled
from veilmeter.jobs.faces.locate import NO_CAMERA, Located
from veilmeter.vision.recognize.base import Features, Matcher, Recognizer


class Gallery:
    """The gallery in albums: each holds one person's pictures by one camera."""

    def __init__(self, located: Located) -> None:
        self._located, rows = located, located.gallery
        person, camera = located.person[rows], located.camera[rows]
        self._starts = np.flatnonzero(np.diff(person, prepend=-1) | np.diff(camera, prepend=0))
        self._person, self._camera = person[self._starts], camera[self._starts]
        self.albums = len(self._starts)
        # Strangers are one wrong answer, but no recogniser may learn that they are one person.
        strange = np.array([located.pictures[row].person == STRANGERS for row in rows])
        apart = np.where(strange, located.people + rows, person)
        self._identities = np.unique(apart, return_inverse=True)[1]

    def train(self, recognizer: Recognizer, blocks: Sequence[Features]) -> Matcher:
        """A matcher with a column for each album: its nearest picture."""
        stop_if_cancelled()
        match = recognizer.train(np.concatenate(blocks), self._identities)
        return lambda probes: np.maximum.reduceat(match(probes), self._starts, axis=1)

    def by_person(self, similarity: Floats, probes: ArrayLike) -> Floats:
        """Each person's nearest album, leaving out the probe's own by the same camera."""
        rows = np.asarray(probes)[:, None]
        own = self._located.person[rows] == self._person
        own &= (self._located.camera[rows] == self._camera) & (self._camera != NO_CAMERA)
        firsts = np.flatnonzero(np.diff(self._person, prepend=-1))
        return np.maximum.reduceat(np.where(own, -np.inf, similarity), firsts, axis=1)
