"""The result of a rating study. It names no participant: raters are numbers."""

from typing import Literal, TypeAlias

from veilmeter.results.base import Cell, Interval, Result, StoredModel, Table, flat

Skill: TypeAlias = Literal["skilled", "semi-skilled", "unskilled"]
Question: TypeAlias = Literal["privacy", "intelligibility"]
Exclusion: TypeAlias = Literal["scripted", "attention", "no rating", "kurtosis"]
#: The `setting` of a recognition trial whose picture is not filtered.
CLEAR = "clear"


class Opinion(StoredModel):
    """The mean opinion score, from 0 to 5, of the raters who were kept."""

    raters: int
    #: None where nobody has voted.
    mos: float | None
    #: By Student's t; None with fewer than two raters.
    mos_interval: Interval | None


class Rated(StoredModel):
    question: Question
    filter: str
    setting: str


class Measured(StoredModel):
    """The scores of the frames that raters saw."""

    protection: float
    utility: float
    detail: float


class ClipName(StoredModel):
    clip: str


class ClipRow(Measured, Opinion, Rated, ClipName):
    """One setting on one clip."""

    #: With the raters that the kurtosis rule rejects.
    mos_unscreened: float | None
    #: With each rater's bias removed, weighted by consistency. None if the model cannot be fitted.
    model_score: float | None
    model_score_interval: Interval | None


class FilterRow(Measured, Opinion, Rated):
    """One setting over all clips. A rater's mean over the clips is one sample."""


class SkillRow(Opinion, Rated):
    skill: Skill


class RaterRow(StoredModel):
    rater: int
    skill: Skill
    finished: bool
    checks_failed: int
    #: Why the rater's votes are not in the scores; None if they are.
    excluded: Exclusion | None
    #: Of the privacy ratings, in points of the scale.
    bias: float | None
    inconsistency: float | None


class RecognitionRow(StoredModel):
    setting: str
    trials: int
    right: int
    cannot_tell: int
    #: "Cannot tell" earns chance, as a tie does in `faces`.
    rank1: float
    rank1_interval: Interval
    chance: float


class Agreement(StoredModel):
    """How alike two rankings of the same items are."""

    first: str
    second: str
    #: What was ranked.
    over: str
    items: int
    #: 1 if the two should rise together, -1 if one should fall as the other rises.
    expected_sign: Literal[1, -1]
    #: Spearman's; None with fewer than three items, or if either ranking is all ties.
    rho: float | None
    #: The share of orderings that agree at least as well in the expected direction.
    p_value: float | None


class StudyResult(Result):
    """`summary` has a row for each question, clip and setting; `filters` averages the clips."""

    kind: Literal["study"] = "study"
    #: True if the votes came from a program and not from people.
    scripted: bool
    summary: list[ClipRow]
    filters: list[FilterRow]
    by_skill: list[SkillRow]
    raters: list[RaterRow]
    recognition: list[RecognitionRow]
    agreement: list[Agreement]

    def _flat_rows(self) -> list[dict[str, Cell]]:
        return [flat(row) | {"scripted": self.scripted} for row in self.summary]

    def table(self) -> Table:
        rows = [
            [
                row.question,
                row.setting,
                str(row.raters),
                "" if row.mos is None else f"{row.mos:.2f}",
                "{:.2f} to {:.2f}".format(*row.mos_interval) if row.mos_interval else "",
                *(f"{score:.3f}" for score in (row.protection, row.utility, row.detail)),
            ]
            for row in self.filters
        ]
        header = ["question", "setting", "raters", "MOS", "95% interval", "P", "U", "D"]
        source = "SCRIPTED votes, not people's" if self.scripted else "0 to 5"
        return Table(header, rows, f"Mean opinion scores ({source})")
