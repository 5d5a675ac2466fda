"""The options of the commands that compare filters: `evaluate`, `faces`, `recommend` and others."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from veilmeter.core.errors import InputError
from veilmeter.core.options import values
from veilmeter.core.options.declare import Options, option
from veilmeter.core.options.shared import (
    PictureOptions,
    ProtectedOptions,
    RunOptions,
    ScoringOptions,
    SeedOptions,
    ThreadOptions,
    filters_option,
    intensity_option,
)

#: In seconds.
LONGEST_CLIP = 120


@dataclass(frozen=True, kw_only=True)
class ThermalOptions(Options):
    """A thermal camera of the same scene: where the targets are in it, and when."""

    thermal: Any = option(
        None, "A thermal camera's footage, once for each source.", "SOURCE", repeats=True
    )
    thermal_boxes: Any = option(
        None, "The same tracks in the thermal footage.", "FILE", repeats=True
    )
    homography: Any = option(None, "A 3x3 map from visible to thermal pixels.", "FILE")
    point_pairs: Any = option(None, "Four or more rows of visible x, y and thermal x, y.", "FILE")
    thermal_offset: float = option(0.0, "The thermal time at the first visible frame.", "SECONDS")
    fps: float | None = option(None, "The visible frame rate, to pair images by time.", "RATE")
    thermal_fps: float | None = option(None, "The thermal frame rate, likewise.", "RATE")
    refine: bool = option(False, "Also score thermal with each track's alignment refined.")

    @property
    def registrations(self) -> list[Any]:
        """Those given of the three ways to say where the targets are."""
        ways = self.thermal_boxes, self.homography, self.point_pairs
        return [way for way in ways if way is not None]

    @property
    def lines_up(self) -> bool:
        """Whether any option but the footage is given."""
        timed = self.thermal_offset or self.fps is not None or self.thermal_fps is not None
        return bool(self.registrations or timed or self.refine)


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(
    ProtectedOptions, ThermalOptions, ScoringOptions, PictureOptions, SeedOptions, RunOptions
):
    filters: Any = filters_option()
    intensity: Any = intensity_option("1:100")
    frames_csv: bool = option(False, "Also write each frame's scores to frames.csv.")
    per_box: bool = option(False, "Also keep each box's scores, and write them to boxes.csv.")


@dataclass(frozen=True, kw_only=True)
class SplitOptions(SeedOptions):
    """How a set of pictures of people is read, and split into gallery and probes."""

    gallery: int | None = option(
        None, "Each person's first N pictures are the gallery. By default half.", "N"
    )
    probes: Path | None = option(
        None, "The probes; the set is then the gallery.", "DIR", read=values.path
    )
    people: int | None = option(None, "Draw N people at random.", "N")
    layout: str | None = option(
        None, "folders, feret, scface, chokepoint or market, if the names mislead.", "NAME"
    )


@dataclass(frozen=True, kw_only=True)
class SetOptions(SplitOptions):
    """The same, with what only sets of faces have."""

    eyes: Path | None = option(
        None, "The set's eye coordinates: a file or a folder.", "PATH", read=values.path
    )
    distance: str | None = option(None, "SCface's far, mid or close. By default all.", "NAME")


@dataclass(frozen=True, kw_only=True)
class AttackOptions(ProtectedOptions):
    """What `faces` and `bodies` attack, and what they keep of it."""

    filters: Any = filters_option()
    intensity: Any = intensity_option("10:100:10")
    per_probe: bool = option(False, "Also write which probes each attack named to probes.csv.")


@dataclass(frozen=True, kw_only=True)
class FacesOptions(AttackOptions, SetOptions, RunOptions):
    recognizers: Any = option(
        None,
        "Of pca, lda, lbp, colour, histogram, dlib, sface, FILE.onnx and module:function; in "
        "Python, also functions from an aligned RGB face to a vector. By default all at hand.",
        "LIST",
        repeats=True,
    )
    detectors: Any = option(
        None,
        "The first finds the faces to filter. By default viola-jones,yunet.",
        "LIST",
        repeats=True,
        flags=("--detectors", "--detector"),
    )
    cropped: bool = option(False, "Take each picture as one face.")


@dataclass(frozen=True, kw_only=True)
class BodiesOptions(AttackOptions, SplitOptions, RunOptions):
    recognizers: Any = option(
        None,
        "Of stripes, palette, colour, histogram, FILE.onnx and module:function; in Python, also "
        "functions from an RGB person to a vector. By default the first four.",
        "LIST",
        repeats=True,
    )


@dataclass(frozen=True, kw_only=True)
class RecommendOptions(Options):
    max_risk: float | None = option(
        None, "The highest risk, at its interval's upper end. By default 0.1 above chance.", "R"
    )
    max_detail: float | None = option(None, "The highest detail in any box.", "D")
    min_protection: float | None = option(None, "The lowest mean P of any sequence.", "P")
    min_utility: float | None = option(None, "The lowest mean U of any sequence.", "U")
    box_only: bool = option(False, "Judge the risk of the face's box, not of the whole picture.")


@dataclass(frozen=True, kw_only=True)
class StudyOptions(ScoringOptions, SeedOptions, ThreadOptions):
    filters: Any = filters_option()
    intensity: Any = intensity_option("50")
    seconds: float = option(10, "The longest that a clip may be.", "N")
    recognition: bool = option(
        True, "Add line-ups, to measure recognition.", flags=("--recognition/--no-recognition",)
    )
    faces: Path | None = option(
        None,
        "A folder for each person to line up. By default the footage's tracks.",
        "FOLDER",
        read=values.path,
    )
    cropped: bool = option(False, "Take each of those pictures as one face.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.seconds <= LONGEST_CLIP:
            limits = f"above 0 and at most {LONGEST_CLIP}"
            raise InputError(f"--seconds must be {limits}, not {self.seconds:g}.")
        if (self.cropped and not self.faces) or (self.faces and not self.recognition):
            raise InputError("--cropped needs --faces, and --faces needs the recognition trials.")
