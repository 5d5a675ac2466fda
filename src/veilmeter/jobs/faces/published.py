"""Attacks each picture as it would be published, with all that lies around the covered face."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image, Size
from veilmeter.execution import stop_if_cancelled
from veilmeter.filters import Corners, Setting, parse_setting
from veilmeter.jobs.faces.outputs import ToolOutput
from veilmeter.jobs.faces.pictures import Kept
from veilmeter.jobs.faces.scenes import Scenes, Treatment
from veilmeter.jobs.faces.tally import Tally
from veilmeter.media.arrays import ArraySource
from veilmeter.media.canvas import ArrayCanvas
from veilmeter.pipeline.painting import Cover, Painter
from veilmeter.vision.recognize import Face
from veilmeter.vision.recognize.base import Features
from veilmeter.vision.recognize.clothes import Palette, Stripes

RECOGNIZERS = Stripes(), Palette()
#: The width and height of a view.
SIZE = 96, 96
#: How far the view of a person reaches left of, above, right of and below the face, in its widths.
#: In the whole picture, the other view, a distant person would be lost in the background.
PERSON = 0.75, 0.5, 0.75, 2.0
KEPT_BYTES = 256 * 2**20
_BLOCK = 128
_BLANK = parse_setting("blank")


@dataclass(frozen=True)
class Published:
    """Names people by their hair, clothes and setting, against a gallery treated alike.

    Each method gives (attack, probe): whether each recogniser names it in each view.
    """

    scenes: Scenes
    _clear_views: Kept[Image] = field(default_factory=lambda: Kept(KEPT_BYTES))
    _surroundings: Kept[Floats] = field(default_factory=Kept)

    def named(self, treatment: Treatment) -> Floats:
        """In the pictures as they are, and with the face blacked out, as any attacker can do."""
        tool = treatment if isinstance(treatment, ToolOutput) else None
        setting = treatment if isinstance(treatment, Setting) else None
        as_they_are = [] if setting == _BLANK else [self._attack(tool, setting)]
        return np.vstack([*as_they_are, self.named_by_surroundings(tool)])

    def named_by_surroundings(self, tool: ToolOutput | None = None) -> Floats:
        """With the face blacked out: what no filter of the face can hide."""
        return self._surroundings.get(tool and tool.name, partial(self._attack, tool, _BLANK))

    def _attack(self, tool: ToolOutput | None, setting: Setting | None) -> Floats:
        located = self.scenes.located
        gallery = list(zip(*self._described(located.gallery, tool, setting), strict=True))
        matchers = [
            self.scenes.gallery.train(recognizer, own)
            for recognizer, own in zip(RECOGNIZERS * 2, gallery, strict=True)
        ]
        tallies = [Tally(len(located.probes), located.people, None) for _ in matchers]
        described = self._described(located.probes, tool, setting)
        for rows, features in zip(_blocks(located.probes), described, strict=True):
            for tally, match, own in zip(tallies, matchers, features, strict=True):
                tally.add(self.scenes.gallery.by_person(match(own), rows), located.person[rows])
        return np.array([tally.within([1])[0] for tally in tallies])

    def _described(
        self, rows: NDArray[np.intp], tool: ToolOutput | None, setting: Setting | None
    ) -> Iterator[list[Features]]:
        """For each block of pictures, each recogniser's features of one view, then of the other."""
        for block in _blocks(rows):
            views = zip(*(self._views(row, tool, setting) for row in block.tolist()), strict=True)
            yield [each.describe(list(map(Face, own))) for own in views for each in RECOGNIZERS]

    def _views(self, row: int, tool: ToolOutput | None, setting: Setting | None) -> Image:
        """The whole picture and the person in it, small and stacked.

        Only the face's surroundings are painted and shrunk anew, since a photo may be large.
        """
        stop_if_cancelled()
        scenes, frames = self.scenes, self._frames(row)

        def shrunk(whole: Image) -> Image:
            return np.stack([_sampled(_part(whole, frame), SIZE) for frame in frames])

        if tool and (theirs := scenes.output(tool, row)) is not None:
            views, image, origin = shrunk(theirs), theirs, (0, 0)
        else:
            views = self._clear_views.get(row, lambda: shrunk(scenes.whole(row))).copy()
            image, origin = scenes.to_filter(row, setting)
        if setting:
            near = scenes.near_face(row)
            corners = scenes.located.corners[row] - origin * 2
            painted = as_applied(image, corners, setting, track=row, seed=scenes.seed)
            patch = _part(painted, tuple(np.subtract(near, origin * 2).tolist()))
            for view, frame in zip(views, frames, strict=True):
                _paste(patch, near, view, frame)
        return views

    def _frames(self, row: int) -> list[Corners]:
        """Where the two views lie in the picture. Both hold all that is `near_face`."""
        width, height = self.scenes.located.size[row].tolist()
        return [(0, 0, width, height), self.scenes.near_face(row, PERSON)]


def as_applied(
    image: Image, corners: NDArray[np.int64], setting: Setting, *, track: int, seed: int
) -> Image:
    """A copy of the picture, with one box covered as `apply` does by default."""
    box = Boxes.of(0, [*corners[:2], *(corners[2:] - corners[:2])], track)
    painted = image.copy()
    Painter(Cover(setting, seed=seed), ArraySource([image]), box).paint(0, ArrayCanvas(painted))
    return painted


def _blocks(rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    return np.split(rows, range(_BLOCK, len(rows), _BLOCK))


def _part(image: Image, corners: Corners) -> Image:
    left, top, right, bottom = corners
    return image[top:bottom, left:right]


def _sampled(image: Image, size: Size) -> Image:
    """Resized without averaging, which would mix colours that the picture does not hold."""
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT))


def _paste(patch: Image, place: Corners, view: Image, frame: Corners) -> None:
    """Draw a patch into a view, over every pixel that it has a share in."""
    start, end = np.reshape(frame, (2, 2))
    first, last = (np.reshape(place, (2, 2)) - start) * SIZE / (end - start)
    target = _part(view, tuple(np.hstack([np.floor(first), np.ceil(last)]).astype(int).tolist()))
    target[...] = _sampled(patch, (target.shape[1], target.shape[0]))
