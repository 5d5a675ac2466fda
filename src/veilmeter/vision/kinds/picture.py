"""Searches one picture for several kinds of target."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from veilmeter.core.geometry import grown
from veilmeter.core.images import Image
from veilmeter.core.options.shared import FindOptions
from veilmeter.media import Source
from veilmeter.vision.detect import Detections, Detector
from veilmeter.vision.kinds.base import Kind
from veilmeter.vision.views import Geometry, search_views
from veilmeter.vision.views.search import Turns


@dataclass(frozen=True)
class PictureSearch:
    """Each kind with its detector. A kind stands after those that it needs."""

    detectors: Mapping[Kind, Detector]
    options: FindOptions = field(default_factory=FindOptions)

    def fitted(self, source: Source) -> "PictureSearch":
        """The search for one piece of footage."""
        return replace(self, detectors={k: d.fitted(source) for k, d in self.detectors.items()})

    def only(self, names: Collection[str]) -> "PictureSearch":
        """The search for these kinds, and for those that they need."""
        needed = {need for kind in self.detectors if kind.name in names for need in kind.needs}
        wanted = needed.union(names)
        return replace(
            self, detectors={k: d for k, d in self.detectors.items() if k.name in wanted}
        )

    def turns(self, image: Image, found: Detections) -> list[int]:
        """The anticlockwise quarter turns in which some detector wants another search."""
        wishes = (d.turns(image, found.of_kind(k.name)) for k, d in self.detectors.items())
        return sorted(set().union(*wishes))

    def __call__(
        self,
        image: Image,
        geometry: Geometry,
        turns: Turns | None = None,
        earlier: Mapping[str, Detections] | None = None,
    ) -> Detections:
        """What is found in the frame or in a view of it, each row with its kind.

        `earlier` has the latest finds of kinds that are not searched in this frame, for checks.
        """
        parts = []
        for views in dict.fromkeys(kind.views for kind in self.detectors):
            kinds = [kind for kind in self.detectors if kind.views == views]
            find = partial(self._in_view, kinds)
            parts.append(search_views(image, find, geometry, turns if views else None, views))
        found = Detections.joined(parts)
        at_hand = {**(earlier or {}), **{k.name: found.of_kind(k.name) for k in self.detectors}}
        return Detections.joined([self._finished(kind, image, at_hand) for kind in self.detectors])

    def _in_view(self, kinds: Sequence[Kind], image: Image) -> Detections:
        answers: list[tuple[Detector, Detections]] = []
        found = Detections.of([])
        for kind in kinds:
            detector = self.detectors[kind]
            answer = next((given for other, given in answers if other == detector), None)
            if answer is None:
                answer = detector.helped(image, found)
                answers.append((detector, answer))
            found = Detections.joined([found, answer.named(kind.name).of_kind(kind.name)])
        return found

    def _finished(self, kind: Kind, image: Image, at_hand: Mapping[str, Detections]) -> Detections:
        """One kind's finds, checked against the others and padded."""
        own = at_hand[kind.name]
        if kind.check and at_hand.keys() >= set(kind.checked_by):
            found = Detections.joined([*at_hand.values()])
            own = kind.check(self.detectors[kind], image, found, self.options).named(kind.name)
        padding = kind.padding * own.xywh[:, 2:].min(axis=1)
        return replace(own, xywh=grown(own.xywh, padding))
