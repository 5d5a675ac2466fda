"""What a reader is asked for, and what it may know of the footage."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Protocol
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from veilmeter.errors import InputError


class Footage(Protocol):
    """The part of `media.Source` that boxes are tied to."""

    name: str
    sizes: NDArray[np.int64]
    times: NDArray[np.float64] | None
    fps: float | None
    image_names: tuple[str, ...] | None


@dataclass(frozen=True)
class BoxOptions:
    """How to read a box file, and which of its rows to keep."""

    #: One of `FORMATS`; None to tell from the content.
    format: str | None = None
    #: Keep only these classes, in any letter case.
    labels: tuple[str, ...] | None = None
    #: Drop the rows that have a lower score.
    min_score: float | None = None
    #: Added to the file's frame numbers.
    frame_offset: int = 0
    #: Keep only these frames of the footage, counted from 0.
    frames: range | None = None
    #: The file counts only every n-th frame; None where the user has not said.
    frame_step: int | None = None
    #: The user's answers to doubts about how the boxes fit the footage.
    reading: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    path: Path
    options: BoxOptions
    footage: Footage | None
    #: The width and height of the first frame, where known.
    frame_size: tuple[int, int] | None

    @property
    def frame_count(self) -> int | None:
        return None if self.footage is None else len(self.footage.sizes)

    def ambiguous(self, doubt: str, **formats: str) -> InputError:
        """The error that asks for one of these formats, each with what it stands for."""
        choices = " or ".join(f"{n.replace('_', '-')} ({means})" for n, means in formats.items())
        return InputError(f"{doubt}. Add --boxes-format {choices}.", self.path)

    def choose_video(self, names: Sequence[str]) -> int:
        """Which of the videos that a file describes is the footage."""
        if len(names) == 1:
            return 0
        wanted = re.escape(self.footage.name) if self.footage else "(?!)"
        # Label Studio puts eight hex digits before the name of an upload.
        pattern = re.compile(rf"([0-9a-f]{{8}}-)?{wanted}(\.\w+)?", re.IGNORECASE)
        files = [PurePosixPath(unquote(name).replace("\\", "/")).name for name in names]
        found = [index for index, name in enumerate(files) if pattern.fullmatch(name)]
        if len(found) != 1:
            raise InputError(
                f"describes {len(names)} videos ({', '.join(files[:5])}), and not exactly one is "
                "named like the footage. Give the footage its name there, or export one video.",
                self.path,
            )
        return found[0]
