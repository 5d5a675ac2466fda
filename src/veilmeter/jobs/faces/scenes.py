"""Each picture before and after a setting."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeAlias

import cv2
import numpy as np

from veilmeter.attacks.unscramble import Oracle
from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, to_grey, to_rgb
from veilmeter.execution import stop_if_cancelled
from veilmeter.filters import Context, Corners, Need, Setting
from veilmeter.jobs.faces.gallery import Gallery
from veilmeter.jobs.faces.locate import Located
from veilmeter.jobs.faces.outputs import ToolOutput, lined_up
from veilmeter.jobs.faces.pictures import Kept, read_picture
from veilmeter.vision.align.fitting import place
from veilmeter.vision.align.picture import ArrayPicture
from veilmeter.vision.align.placement import Placement
from veilmeter.vision.recognize import Face

#: What is done to the faces; None leaves them clear.
Treatment: TypeAlias = Setting | ToolOutput | None
#: Of a picture with more pixels, only the face and its surroundings are kept and searched again.
WHOLE_PIXELS = 2**20
#: How far those surroundings reach on each side, in widths of the face. It exceeds the margin.
NEAR = 0.5, 0.5, 0.5, 0.5
KEPT_BYTES = 768 * 2**20
#: A face whose levels moved less on average was saved again, and no more.
UNCHANGED = 2.0


@dataclass(frozen=True)
class FaceScene:
    """A face in its surroundings, after a treatment."""

    row: int
    image: Image
    #: Where `image` begins in the whole picture.
    origin: tuple[int, int]
    clear: Face
    face: Face
    #: False where another tool left it out or unchanged.
    protected: bool


@dataclass(frozen=True)
class Scenes:
    located: Located
    seed: int
    _kept: Kept[Image] = field(default_factory=lambda: Kept(KEPT_BYTES))
    _placements: Kept[Placement] = field(default_factory=Kept)

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery(self.located)

    def get(self, row: int, treatment: Treatment) -> FaceScene:
        stop_if_cancelled()
        located, around = self.located, self._surroundings(row)
        clear = self._clear(row)
        left, top, right, bottom = (located.corners[row] - around[:2] * 2).tolist()
        box = slice(top, bottom), slice(left, right)
        image, protected = clear, True
        if isinstance(treatment, Setting):
            image = clear.copy()
            whole, origin = self.to_filter(row, treatment)
            corners = tuple((located.corners[row] - origin * 2).tolist())
            image[box] = treatment.apply(whole, corners, frame=row, track=row, seed=self.seed)
        elif isinstance(treatment, ToolOutput):
            theirs = self.output(treatment, row)
            image = clear if theirs is None else self._cut(theirs, row)
            protected = cv2.absdiff(image[box], clear[box]).mean() > UNCHANGED
        eyes = (located.eyes[row] - located.corners[row, :2]) / (right - left, bottom - top)
        known = None if np.isnan(eyes).any() else eyes
        before, after = (Face(i[box], known, bool(located.annotated[row])) for i in (clear, image))
        return FaceScene(row, image, around[:2], before, after, protected)

    def oracles(self, treatment: Treatment) -> list[Callable[[int], Oracle]]:
        """Ways for an attacker to run the filter: knowing the seed, or knowing the frame.

        None knows both, since a key that is drawn from both is a secret.
        """
        if not isinstance(treatment, Setting) or treatment.filter.needs not in Need.PLACE:
            return []

        def run(knows_frame: bool, row: int, pixels: Image) -> Image:
            stop_if_cancelled()
            frame = row if knows_frame else len(self.located.pictures)
            corners = tuple(self.located.corners[row].tolist())
            return treatment.render(Context(pixels, corners, frame, frame, self.seed + knows_frame))

        return [partial(partial, run, knows_frame) for knows_frame in (False, True)]

    def whole(self, row: int) -> Image:
        """A clear picture, in colour if any of the set is."""
        located = self.located
        image = read_picture(located.pictures[row].source, located.window)
        if image.shape[1::-1] != tuple(located.size[row]):
            raise InputError(f"{located.pictures[row].name} changed meanwhile. Run again.")
        return self._converted(image)

    def to_filter(self, row: int, setting: Setting | None) -> tuple[Image, tuple[int, int]]:
        """As much of a clear picture as the filter needs, and where that begins."""
        needs = setting.filter.needs if setting else Need.NOTHING
        if needs & (Need.PLACE | Need.WHOLE_FRAME) and self.located.size[row].prod() > WHOLE_PIXELS:
            return self.whole(row), (0, 0)
        return self._clear(row), self._surroundings(row)[:2]

    def output(self, tool: ToolOutput, row: int) -> Image | None:
        """The tool's version of a picture; None if it is missing, unreadable or unrelated."""
        file = tool.files[row]
        if file is None:
            return None
        try:
            theirs = self._converted(read_picture(file, self.located.window))
        except InputError:
            return None
        original = self.whole(row)
        placement = self._placements.get(
            file, lambda: place(ArrayPicture(original), ArrayPicture(theirs))
        )
        return lined_up(theirs, original, placement)

    def near_face(self, row: int, reach: tuple[float, ...] = NEAR) -> Corners:
        """The face's box, grown by so many of its widths on each side, within the picture."""
        located = self.located
        added = (np.multiply(reach, located.sides[row, 0])).astype(int) * [-1, -1, 1, 1]
        return tuple((located.corners[row] + added).clip(0, np.tile(located.size[row], 2)).tolist())

    def _clear(self, row: int) -> Image:
        return self._kept.get(row, lambda: self._cut(self.whole(row), row))

    def _cut(self, image: Image, row: int) -> Image:
        left, top, right, bottom = self._surroundings(row)
        return np.array(image[top:bottom, left:right])

    def _converted(self, image: Image) -> Image:
        return (to_rgb if self.located.colour else to_grey)(image)

    def _surroundings(self, row: int) -> Corners:
        width, height = self.located.size[row].tolist()
        return (0, 0, width, height) if width * height <= WHOLE_PIXELS else self.near_face(row)
