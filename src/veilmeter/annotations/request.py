"""What a reader is asked for, and what it may know of the footage."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.doubts import FormatDoubt, question
from veilmeter.core.errors import InputError
from veilmeter.core.notes import note
from veilmeter.core.options.shared import BoxOptions


class FootageFacts(Protocol):
    """The part of `media.Source` that boxes are tied to."""

    name: str
    files: tuple[Path, ...]
    sizes: NDArray[np.int64]
    times: NDArray[np.float64] | None
    fps: float | None
    image_names: tuple[str, ...] | None

    @property
    def cameras(self) -> tuple[range, ...]:
        """The frames of each picture track."""

    @property
    def orientations(self) -> Sequence[tuple[bool, bool, bool]]:
        """For each frame, whether it is transposed, then mirrored across, then mirrored down."""


@dataclass(frozen=True)
class ReadRequest:
    path: Path
    options: BoxOptions
    footage: FootageFacts | None
    #: The width and height of the first frame, where known.
    frame_size: tuple[int, int] | None

    @property
    def frame_count(self) -> int | None:
        return None if self.footage is None else len(self.footage.sizes)

    def ambiguous(self, doubt: str, **formats: str) -> FormatDoubt:
        """The error that asks for one of these formats, each with what it stands for."""
        choices = {name.replace("_", "-"): means for name, means in formats.items()}
        cause = question(doubt, "--boxes-format", choices)
        error = FormatDoubt(cause, self.path)
        error.cause, error.formats = cause, tuple(choices)
        return error

    def choose_video(self, names: Sequence[str]) -> int:
        """Which of the videos that a file describes is the footage."""
        wanted = re.escape(self.footage.name) if self.footage else "(?!)"
        # Label Studio puts eight hex digits before the name of an upload.
        pattern = re.compile(rf"([0-9a-f]{{8}}-)?{wanted}(\.\w+)?", re.IGNORECASE)
        files = [re.split(r"[/\\]|\?d=", unquote(name).rstrip("/"))[-1] for name in names]
        found = [index for index, name in enumerate(files) if pattern.fullmatch(name)]
        if len(names) == 1:
            if self.footage and files[0] and not found:
                note(f"describes {files[0]}, and is used for {self.footage.name}.", self.path)
            return 0
        if len(found) != 1:
            raise InputError(
                f"describes {len(names)} videos ({', '.join(files[:5])}), and not exactly one is "
                "named like the footage. Give the footage its name there, or export one video.",
                self.path,
            )
        return found[0]
