"""What a reader returns: a file's rows, and what it says about its footage."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class FileBoxes(Boxes):
    """Boxes in their file's own frames and pixels. `boxes_for` ties them to footage."""

    #: Each row's line in the file.
    line: NDArray[np.int64] | None = None
    #: The width and height that each row was drawn on, NaN where the file does not say.
    drawn_on: NDArray[np.float64] | None = None
    #: Which rows are `regions`, while those are kept among the others.
    region: NDArray[np.bool_] | None = None
    #: The name of each frame's image, with or without boxes.
    images: Mapping[int, str] | None = None
    #: False where `frame` is only the image's place in name order.
    numbered: bool = True
    #: What the file calls frame 0. None where it is known to count the images that are there.
    first_frame: int | None = 0
    #: The number and rate of the frames, where a tool counts at a rate of its own.
    clock: tuple[int | None, float | None] | None = None
    #: Its tool can be set to skip frames, and then counts only the others, without saying so.
    may_skip: bool = False
    #: Its tool skips frames before each one that it takes, and not after it.
    skips_first: bool = False
    #: Its tool is known to show a turned photo upright.
    upright: bool = False
    #: The label of each class number, where another file names them.
    class_names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def gathered(cls, given: Boxes) -> FileBoxes:
        """With the regions among the rows. Boxes made in code mean the footage as it is shown."""
        if not isinstance(given, FileBoxes):
            given = cls(**vars(given), first_frame=None, upright=True)
        if not given.regions:
            return given
        parts = [given, given.regions]
        rows: dict[str, Any] = vars(Boxes.joined(parts)) | {"path": given.path, "step": given.step}
        for name in ("line", "drawn_on"):
            columns: list[Any] = [getattr(part, name, None) for part in parts]
            rows[name] = None if any(c is None for c in columns) else np.concatenate(columns)
        return replace(given, **rows, region=np.arange(len(rows["frame"])) >= len(given))

    @property
    def is_region(self) -> NDArray[np.bool_]:
        return np.zeros(len(self), bool) if self.region is None else self.region

    def parted(self) -> FileBoxes:
        """The targets, with the other rows as their `regions`."""
        every, region = replace(self, region=None), self.is_region
        return replace(every[~region], regions=every[region]) if region.any() else every

    def plain(self) -> Boxes:
        """Without what only the file knew."""
        shared = {column.name: getattr(self, column.name) for column in fields(Boxes)}
        if isinstance(self.regions, FileBoxes):
            shared["regions"] = self.regions.plain()
        return Boxes(**shared)

    def error(self, cause: str, bad: NDArray[np.bool_]) -> InputError:
        """An error that names the line of the first of these rows."""
        if self.line is None or (self.path and self.path.is_dir()):
            return InputError(cause, self.path)
        return InputError(cause, self.path, int(self.line[bad.argmax()]))
