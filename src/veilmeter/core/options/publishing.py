"""The options of the commands that publish footage: `track`, `preview`, `apply` and `audit`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from veilmeter.core.errors import InputError, unknown_name
from veilmeter.core.options import values
from veilmeter.core.options.declare import option
from veilmeter.core.options.shared import (
    BoxOptions,
    FrameOptions,
    PictureOptions,
    PublishingFindOptions,
    RunOptions,
    SeedOptions,
)

DEFAULT_MARGIN = 0.3
MAX_CRF = 51
#: What `--accept` can allow.
ACCEPTABLE = ("obscured", "doubtful", "audio", "missing", "empty")


@dataclass(frozen=True, kw_only=True)
class TrackOptions(PublishingFindOptions, RunOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class PreviewOptions(PublishingFindOptions, FrameOptions, RunOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class ApplyOptions(PublishingFindOptions, BoxOptions, SeedOptions, RunOptions):
    filter: Any = option(
        "blank",
        "One setting, such as pixelate=25%. Only the default keeps nothing of what it covers.",
        "SETTING",
    )
    margin: float = option(
        DEFAULT_MARGIN,
        "Added on each side, as a share of a box's shorter side, such as 30%.",
        "SHARE",
        read=values.share,
    )
    ellipse: bool = option(False, "Cover the ellipse within each box and its margin.")
    keep_tracks: tuple[int, ...] = option(
        (), "Leave these tracks visible, such as 2,5.", "IDS", read=values.track_ids, repeats=True
    )
    zones: tuple[tuple[float, ...], ...] = option(
        (),
        "Rectangles to cover in every frame too. Repeatable.",
        "LEFT,TOP,WIDTH,HEIGHT",
        read=values.zones,
        repeats=True,
        flags=("--zone",),
    )
    keep_audio: bool = option(False, "Copy the sound, although voices identify people.")
    crf: int | None = option(
        None,
        "Video quality from 0 (lossless) to 51. By default 18, or lossless like the input.",
        "N",
    )
    allow_empty: bool = option(False, "Write files in which there is nothing to cover.")
    manifest: Path | None = option(
        None,
        "List what became of each input here, and keep the targets beside it. For a folder, by "
        "default OUT.manifest.json.",
        "FILE",
        read=values.path,
        recorded=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.crf is not None and not 0 <= self.crf <= MAX_CRF:
            raise InputError(f"--crf must be from 0 (lossless) to {MAX_CRF}, not {self.crf}.")


@dataclass(frozen=True, kw_only=True)
class AuditOptions(PublishingFindOptions, BoxOptions, PictureOptions, SeedOptions, RunOptions):
    search: bool = option(
        True,
        "Also search the protected footage. Without it, a target in no box passes unseen.",
        flags=("--search/--no-search",),
    )
    keep_tracks: tuple[int, ...] = option(
        (),
        "These tracks are visible by consent, such as 2,5. Anyone else fails.",
        "IDS",
        read=values.track_ids,
        repeats=True,
    )
    accept: tuple[str, ...] = option(
        (),
        "Let these pass: obscured, doubtful (finds), audio, missing (outputs), empty (files).",
        "LIST",
        read=values.names,
        repeats=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := sorted(set(self.accept).difference(ACCEPTABLE)):
            raise unknown_name("thing to accept", unknown[0], ACCEPTABLE)
