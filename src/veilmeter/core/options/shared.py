"""The groups of options that several commands share."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

from veilmeter.core.errors import InputError, unknown_name
from veilmeter.core.options import values
from veilmeter.core.options.declare import Options, option

#: The highest frame number, offset or step in a box file.
MAX_FRAME = 100_000_000
#: The values of `--boxes-reading`, with what each stands for.
READINGS = {
    "upright": "drawn on the picture as it is shown",
    "stored": "drawn on the stored pixels",
    "in-order": "frames count the images that are there",
    "names-from-0": "the names number the frames from 0",
    "names-from-1": "they number them from 1",
}
DEFAULT_DETECTOR = "yunet"


@dataclass(frozen=True, kw_only=True)
class WriteOptions(Options):
    overwrite: bool = option(False, "Replace earlier output.", recorded=False)


@dataclass(frozen=True, kw_only=True)
class ThreadOptions(WriteOptions):
    jobs: int | None = option(
        None, "Threads. By default all cores.", "N", flags=("--jobs", "-j"), recorded=False
    )
    progress: bool = option(False, "Show progress bars.", flags=(), recorded=False)


@dataclass(frozen=True, kw_only=True)
class RunOptions(ThreadOptions):
    """Where work runs, which changes no number."""

    scheduler: str | None = option(None, "Run on this Dask scheduler.", "ADDRESS", recorded=False)


@dataclass(frozen=True, kw_only=True)
class SeedOptions(Options):
    seed: int = option(0, "Fixes every random choice.", "N")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seed < 0:
            raise InputError(f"--seed must be 0 or more, not {self.seed}.")


@dataclass(frozen=True, kw_only=True)
class PictureOptions(Options):
    pictures: bool = option(False, "Put pixels of your own footage into the report.")


@dataclass(frozen=True, kw_only=True)
class ProtectedOptions(Options):
    protected: Mapping[str, Any] = option(
        None,
        "Other tools' output by name, to rank beside the filters. Repeatable.",
        "NAME=PATH",
        read=values.named_paths,
        repeats=True,
        recorded=False,
    )


def filters_option() -> Any:
    return option(
        None,
        "Such as blur,cartoon@50,pixelate=5%:50%:5%,mask=0.9,mymodule:myfilter; in Python, "
        "functions too. A bare name is swept over the intensities.",
        "LIST",
        repeats=True,
    )


def intensity_option(default: str) -> Any:
    return option(default, "Intensities from 1 to 100, as first:last[:step] or a list.", "RANGE")


@dataclass(frozen=True, kw_only=True)
class BoxOptions(Options):
    """How to read a box file, and which of its rows to keep."""

    boxes_format: str | None = option(None, "The boxes' format, where it is ambiguous.", "NAME")
    labels: tuple[str, ...] = option(
        (),
        "Keep only boxes with these labels, such as person,car.",
        "LIST",
        read=values.listed,
        repeats=True,
    )
    min_score: float | None = option(None, "Keep only boxes with at least this score.", "SCORE")
    frame_offset: int = option(0, "Add this to the frame numbers in the box file.", "N")
    frame_step: int | None = option(
        None, "The box file counts only every Nth frame. 1 if it skips none.", "N"
    )
    boxes_reading: tuple[str, ...] = option(
        (),
        "Settles a doubt. On turned pictures: upright or stored. On numbered images: in-order, "
        "names-from-0 or names-from-1.",
        "LIST",
        read=values.names,
        repeats=True,
    )
    #: The frames to keep. Only `FrameOptions` lets users choose: publishing takes them all.
    frames: range | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if abs(self.frame_offset) > MAX_FRAME:
            raise InputError(f"the frame offset is past the limit of {MAX_FRAME:,}. Lower it.")
        if self.frame_step is not None and not 1 <= self.frame_step <= MAX_FRAME:
            raise InputError(f"--frame-step must be from 1 to {MAX_FRAME:,}.")
        chosen = set(self.boxes_reading)
        if unknown := chosen - READINGS.keys():
            raise unknown_name("reading", min(unknown), READINGS)
        for rivals in (chosen & {"upright", "stored"}, chosen - {"upright", "stored"}):
            if len(rivals) > 1:
                raise InputError(f"--boxes-reading takes only one of {', '.join(sorted(rivals))}.")

    @property
    def names_from(self) -> int | None:
        """The number in the name of the first frame, if the user has said."""
        return next((n for n in (0, 1) if f"names-from-{n}" in self.boxes_reading), None)


@dataclass(frozen=True, kw_only=True)
class FrameOptions(BoxOptions):
    frames: range | None = option(
        None, "Use only these frames, counted from 0.", "FIRST:LAST[:STEP]", read=values.frame_range
    )


@dataclass(frozen=True, kw_only=True)
class FindOptions(Options):
    """What is searched for, and how."""

    #: What a command searches for when it is given neither boxes nor `find`.
    USUAL_KINDS: ClassVar[tuple[str, ...]] = ("faces",)

    find: tuple[str, ...] = option(
        (),
        "What to search for, besides any boxes: faces, plates, people, vehicles, text, motion. "
        "Without boxes, faces and plates; evaluate and study take faces.",
        "KINDS",
        read=values.names,
        repeats=True,
    )
    detector: Any = option(
        DEFAULT_DETECTOR,
        "yunet or viola-jones for the faces, or your own for the kinds that it finds: FILE.onnx or "
        "module:function; in Python, also a function from an RGB picture to rows of left, top, "
        "width, height and perhaps a score.",
        "NAME",
    )
    threshold: float = option(0.5, "The score that starts a track. Lower finds more.", "SCORE")
    min_face: float = option(12, "The narrowest face looked for. Higher is faster.", "PIXELS")
    max_gap: float = option(3.0, "Keep covering a lost target for up to this long.", "SECONDS")
    extend: float = option(0.2, "Add this before and after each track.", "SECONDS")
    link: bool | None = option(
        None,
        "Whether the frames follow one another in time. By default the footage tells.",
        flags=("--link/--no-link",),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0.05 <= self.threshold <= 1:
            raise InputError(f"--threshold must be from 0.05 to 1, not {self.threshold}.")
        for name, seconds in (("--max-gap", self.max_gap), ("--extend", self.extend)):
            if not 0 <= seconds < inf:
                raise InputError(f"{name} must be 0 seconds or more, not {seconds}.")

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds that a search is for."""
        return self.find or self.USUAL_KINDS


@dataclass(frozen=True, kw_only=True)
class PublishingFindOptions(FindOptions):
    """The same for footage that is to be published, where a readable plate is a leak too."""

    USUAL_KINDS = ("faces", "plates")


@dataclass(frozen=True, kw_only=True)
class ScoringOptions(FindOptions, FrameOptions):
    """Which regions of the footage are scored."""

    whole_frame: bool = option(False, "Take each frame as one region.")
