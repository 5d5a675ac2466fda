"""The result of `evaluate`: Nawaz's scores for each sequence and setting."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, PrivateAttr, model_validator

from veilmeter.core.errors import unknown_name
from veilmeter.metrics.registry import CORE_SCORES, Score
from veilmeter.results.base import Cell, Interval, Result, StoredModel, Table, flat
from veilmeter.results.score_files import KEYS, Level, ScoreTable, export_csv, score_path

#: The `sequence` of the rows that average over all sequences.
CUMULATIVE = "cumulative"


class Scores(StoredModel):
    """Means over frames, with the worst frame's P and U and the worst box's D.

    Any further score has the same three fields: its mean, its worst case and its interval.
    """

    model_config = ConfigDict(extra="allow")

    protection: float
    utility: float
    detail: float
    protection_min: float
    utility_min: float
    detail_max: float
    #: None where the sequence is too short to resample.
    protection_interval: Interval | None
    utility_interval: Interval | None
    detail_interval: Interval | None


def pooled(rows: Sequence[Scores], measured: Sequence[Score]) -> dict[str, Any]:
    """The means and worst cases of several sequences' rows, taken together."""
    fields: dict[str, Any] = {"sequence": CUMULATIVE}
    for score in measured:
        fields[score.name] = fmean(getattr(row, score.name) for row in rows)
        fields[score.worst_name] = score.pooled([getattr(row, score.worst_name) for row in rows])
        fields[f"{score.name}_interval"] = None
    return fields


class SettingName(StoredModel):
    """Which setting a row is about."""

    sequence: str
    filter: str
    #: As `--filters` and `apply --filter` take it: `blur@50`, `blur=20`, `pixelate=25%`, `blank`.
    setting: str
    #: None where the filter has none, or was set by its size or share.
    intensity: int | None = None
    #: The native size: a kernel or block in pixels, or the mask's opacity.
    size: int | float | None = None
    #: The size as a share of each box's shorter side, from 0 to 1.
    share: float | None = None
    #: `filter` can be applied; `protected` is another tool's output; `thermal` is a second camera.
    origin: Literal["filter", "protected", "thermal"]


class SummaryRow(Scores, SettingName):
    """One setting on one sequence."""

    #: The filter's own parameter that figures lay its settings out along, and its value here.
    parameter: str | None = Field(default=None, pattern=r"^\w+$")
    value: int | float | None = None


class FilterName(StoredModel):
    sequence: str
    filter: str
    #: How many settings the row averages.
    settings: int


class FilterMean(Scores, FilterName):
    """A filter's scores averaged over its settings: `protection` is P-mu and `utility` U-mu.

    `detail_max` is the highest of any setting.
    """


class Anova(StoredModel):
    """Welch's test that the filters' mean scores on one sequence are equal."""

    score: str
    filters: list[str]
    #: Filters whose score never varies, which the test cannot take.
    left_out: list[str]
    #: All None where fewer than two filters or frames remain.
    f: float | None = None
    df_between: float | None = None
    df_within: float | None = None
    p_value: float | None = None


class Timeline(StoredModel):
    """Each filter's scores over time, averaged over its settings, in a few hundred steps."""

    model_config = ConfigDict(extra="allow")

    #: The first frame of each step.
    frames: list[int]
    protection: dict[str, list[float | None]]
    utility: dict[str, list[float | None]]
    #: The worst box of the step.
    detail_max: dict[str, list[float | None]]


class BoxSizes(StoredModel):
    """The smallest, median and largest scored box, in pixels."""

    width: tuple[int, float, int]
    height: tuple[int, float, int]
    shorter_side: tuple[int, float, int]


class SequenceInfo(StoredModel):
    """What was scored in one sequence."""

    name: str
    frames: int
    frames_scored: int
    width: int
    height: int
    fps: float | None
    #: Where the boxes came from: a file's name, `whole frame`, `given`, `tracked faces` or such.
    boxes_from: str
    boxes: int
    #: Rows flagged "ignore".
    boxes_ignored: int
    #: Boxes with no pixel in the frame.
    boxes_outside: int
    tracks: int
    box_sizes: BoxSizes
    #: What the bootstrap resampled.
    resampled: Literal["tracks", "blocks of frames"] | None
    anova: list[Anova]
    timeline: Timeline
    #: The settings that the columns of the score files stand for.
    score_columns: list[str] = Field(default_factory=list)
    #: For 16-bit footage, the values that became 0 and 255.
    window: tuple[int, int] | None = None
    #: For each thermal camera or other tool's output, how it was lined up with this sequence.
    partners: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)


class EvaluateResult(Result):
    """For each sequence, `summary` has a row for each setting and `means` one for each filter."""

    kind: Literal["evaluate"] = "evaluate"
    sequences: list[SequenceInfo]
    summary: list[SummaryRow]
    #: With several sequences, ends with a `CUMULATIVE` row for each filter.
    means: list[FilterMean]
    #: The scores that the rows and the score files hold.
    measured: list[Score] = Field(default_factory=lambda: list(CORE_SCORES))

    _folder: Path = PrivateAttr(default_factory=Path)

    @model_validator(mode="after")
    def _rows_hold_the_scores(self) -> Self:
        for row in (*self.summary, *self.means):
            for name in (name for s in self.measured for name in (s.name, s.worst_name)):
                if not isinstance(getattr(row, name, None), float):
                    raise ValueError(f"a row lacks {name}")
        return self

    def attach(self, folder: Path) -> None:
        self._folder = folder.absolute()

    def scores(self, level: Level = "frames", sequence: str | int = 0) -> ScoreTable:
        """The scores of each frame, box (if run with `per_box`) or track of one sequence."""
        names = [info.name for info in self.sequences]
        if level not in KEYS:
            raise unknown_name("level", level, KEYS)
        if isinstance(sequence, str) and sequence not in names:
            raise unknown_name("sequence", sequence, names)
        index = names.index(sequence if isinstance(sequence, str) else names[sequence])
        path = score_path(self._folder, index, level)
        return ScoreTable.open(path, level, self.sequences[index].score_columns, self.measured)

    def export_csv(self, path: str | PathLike[str], level: Level = "frames") -> None:
        """Write `scores` of all sequences, with a line for each row and setting."""
        export_csv(
            Path(path), {info.name: self.scores(level, info.name) for info in self.sequences}
        )

    def _flat_rows(self) -> list[dict[str, Cell]]:
        return [flat(row) for row in self.summary]

    def table(self) -> Table:
        columns = {score.symbol: score.name for score in self.measured}
        columns |= {f"worst {s.symbol}": s.worst_name for s in self.measured if s.worst_of == "box"}
        rows = [
            [row.sequence, row.filter, str(row.settings)]
            + [f"{getattr(row, field):.3f}" for field in columns.values()]
            for row in self.means
        ]
        header = ["sequence", "filter", "settings", *columns]
        return Table(header, rows, "Protection, utility and detail, averaged over settings")
