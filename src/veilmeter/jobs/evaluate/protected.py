"""Another tool's finished output, lined up so that `evaluate` can score it like a filter's."""

from collections.abc import Iterator

import numpy as np

from veilmeter.core.images import Image
from veilmeter.execution import Runner
from veilmeter.jobs.evaluate.sequence import Partner
from veilmeter.media import SourceLike
from veilmeter.pipeline.scored import ScoredBoxes
from veilmeter.vision.align.alignment import line_up, open_protected
from veilmeter.vision.align.comparison import Match


class ProtectedFootage(Partner):
    """Another tool's output, as a partner of the footage that it was made from.

    Boxes in frames that it dropped, or outside its picture, are left unscored.

    Raises:
        InputError: it cannot be read, or cannot be lined up with the targets' footage.
    """

    origin = "protected"

    def __init__(self, name: str, given: SourceLike, targets: ScoredBoxes, runner: Runner) -> None:
        self.name, self.source = name, open_protected(given, targets.source)
        self._targets = targets
        self._lined_up, _ = line_up(targets.source, self.source, targets.boxes, runner, None)
        self._lined_up.check()
        self.alignment = self._lined_up.describe()
        matched = np.flatnonzero(self._lined_up.match != Match.NONE)
        originals, first = np.unique(self._lined_up.pairs[matched], return_index=True)
        #: For each original frame, the protected frame that shows it, or -1.
        self._shown_in = np.full(len(targets.source), -1)
        self._shown_in[originals] = matched[first]
        self.notes = self.source.notes
        if missing := int((self._shown_in[targets.boxes.frame] < 0).sum()):
            self.notes += (
                f"{name}: {missing:,} of {len(targets):,} boxes were not scored, since it has no "
                "frame that shows theirs.",
            )

    def patches(self, rows: range) -> Iterator[Image | None]:
        frames = self._shown_in[self._targets.boxes.frame[rows]]
        views = self._lined_up.views(frames[frames >= 0].tolist())
        for frame, corners in zip(frames, self._targets.corners[rows].tolist(), strict=True):
            if frame < 0:
                yield None
                continue
            view = next(views)
            yield view.region(corners) if view.placement.within(corners) == corners else None

    def identity(self) -> object:
        return self._lined_up.placement, self._shown_in
