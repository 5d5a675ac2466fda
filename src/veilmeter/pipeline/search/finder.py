"""What is searched for, with which detectors, and the targets that come of it."""

import logging
from collections.abc import Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from veilmeter.core.options.shared import FindOptions
from veilmeter.core.targets import Targets
from veilmeter.execution import Runner
from veilmeter.media import Source
from veilmeter.pipeline.search.scan import scan
from veilmeter.pipeline.search.tracks import tracks_of
from veilmeter.vision.kinds import in_words, kinds_named
from veilmeter.vision.kinds.choice import search_for
from veilmeter.vision.kinds.picture import PictureSearch

_log = logging.getLogger("veilmeter")


@dataclass(frozen=True)
class Finder:
    """Searches footage for some kinds of target. It can be pickled, and loads its models late."""

    options: FindOptions
    kinds: tuple[str, ...]

    @classmethod
    def of(cls, options: FindOptions) -> "Finder":
        """The finder of the kinds in `--find`, or else of the command's usual ones."""
        kinds = kinds_named(options.kinds)
        return cls(options.part(FindOptions), tuple(kind.name for kind in kinds))

    def insisting(self) -> "Finder":
        """The same, but searching also where there are boxes."""
        return replace(self, options=replace(self.options, find=self.kinds))

    def is_needed(self, given: Sized) -> bool:
        """Boxes alone turn the search off. With `--find`, both count."""
        return bool(self.options.find or not given)

    @cached_property
    def search(self) -> PictureSearch:
        """The detectors. Raises `VeilmeterError` if a model cannot be had."""
        return search_for(kinds_named(self.kinds), self.options)

    @property
    def is_repeatable(self) -> bool:
        """False with a user's function, whose weights may have changed since an earlier run."""
        return all(each.is_repeatable for each in self.search.detectors.values())

    def describe(self) -> dict[str, Any]:
        """For a manifest: the options, and each kind's detector with its model and hash.

        The detector of faces also stands at the top, where programs have always read it.
        """
        detectors = {kind.name: each.describe() for kind, each in self.search.detectors.items()}
        faces = detectors.get("faces", {})
        thresholds = {"threshold": self.options.threshold, "weak_threshold": faces.get("threshold")}
        kinds = {"find": list(self.kinds), "detectors": detectors}
        return self.options.record() | faces | thresholds | kinds

    def find(self, source: Source, runner: Runner, frames: range | None = None) -> Targets:
        """The tracks in `source`, or in the span of `frames`; perhaps none.

        Each box is labelled with its kind. Rows that bridge a gap or extend a track have a NaN
        score. Unrelated stills get an id for each target.

        Raises:
            VeilmeterError: a model cannot be had, or a frame cannot be read.
        """
        span = range(len(source))
        if frames is not None:
            span = span[max(frames.start, 0) : frames.stop]
        parts = [Targets(sources=(f"tracked {in_words(self.kinds)}",), searched=self.kinds)]
        if span:
            self._warn_of_thermal(source)
            scanned = scan(source, span, self.search, runner)
            parts += map(Targets, tracks_of(self.search, scanned, source, runner))
        return Targets.joined(parts)

    def _warn_of_thermal(self, source: Source) -> None:
        if source.window is not None and "motion" not in self.kinds:
            _log.warning(
                "%s is 16-bit grey. If it is thermal, expect missed %s: the built-in detectors "
                "learnt from visible light. With a fixed camera, add --find motion.",
                source.name,
                in_words(self.kinds),
            )
