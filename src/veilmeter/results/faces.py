"""The result of `faces` and `bodies`: who is still detected and recognised under each setting."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from veilmeter.results.base import (
    Cell,
    Interval,
    Result,
    StoredModel,
    Table,
    flat,
    legible,
    write_csv,
)

#: The `filter` and `setting` of the row of unfiltered faces.
CLEAR = "none"
CLASSICAL_ONLY = "classical only"


class Recognition(StoredModel):
    """One recogniser in the hands of one attacker."""

    recognizer: str
    attacker: str
    #: The share of probes whose nearest gallery person is the right one.
    rank1: float
    #: The recogniser's rank-1 on clear faces, less `rank1`.
    privacy_gain: float
    #: True accepts at the result's `far`; None where the set is too small for any.
    tar: float | None
    #: The share of probes whose person is within each of the result's `cmc_ranks`.
    cmc: list[float]


class SizeRow(StoredModel):
    """A setting's figures on the probes of one of the result's `face_sizes`."""

    detection: float | None
    #: None where the detector found none of them.
    risk: float | None


class FacesRow(StoredModel):
    """One setting."""

    filter: str
    #: As `--filters` and `apply --filter` take it: `pixelate=22`, `pixelate=25%`, `blank`.
    setting: str
    #: The number that `unit` explains; None where the filter has no strength.
    strength: int | float | None
    #: A `share` of the box's shorter side and an `opacity` run from 0 to 1.
    unit: Literal["pixels", "share", "opacity", "intensity", "parameter"] | None
    #: `clear` is unfiltered; `filter` can be applied; `protected` is another tool's output.
    origin: Literal["clear", "filter", "protected"]
    #: The share of all probes whose face the first detector still finds at the same place.
    #: None for bodies, where no detector runs.
    detection: float | None
    intelligibility_loss: float | None
    #: `detection` for each detector that ran.
    detection_by: dict[str, float]
    protection: float
    utility: float
    detail: float
    detail_max: float
    #: What the whole picture gives away as it would be published; never less than `risk`, and
    #: equal to it for cropped pictures. None in a result from before it was measured.
    risk_published: float | None = None
    risk_published_interval: Interval | None = None
    #: What the box gives away: the highest `rank1`.
    risk: float
    risk_interval: Interval
    #: Over all probes, with the faces that the detector missed left clear.
    risk_end_to_end: float
    #: True where no deep recogniser ran, so that the risk may be far too low.
    classical_only: bool
    #: Probes that another tool left out or unchanged. They count as unprotected.
    unprotected: int
    recognition: list[Recognition]
    by_size: list[SizeRow]
    #: Where the unit is `parameter`, its name.
    parameter: str | None = None

    @property
    def best_attack(self) -> Recognition:
        return max(self.recognition, key=lambda attack: attack.rank1)

    @property
    def mark(self) -> str:
        """What follows a risk wherever it is shown: a warning, if no deep recogniser ran."""
        return f" ({CLASSICAL_ONLY})" if self.classical_only else ""

    def best_of(self, attacker: str) -> float:
        """The highest rank-1 that this attacker reaches with any recogniser."""
        return max(attack.rank1 for attack in self.recognition if attack.attacker == attacker)

    def risk_text(self) -> str:
        """The box's risk with its interval, and its mark if it needs one."""
        return _with_interval(self.risk, self.risk_interval) + self.mark

    def published_text(self) -> str:
        """The published picture's risk with its interval."""
        if self.risk_published is None or self.risk_published_interval is None:
            return "not measured"
        return _with_interval(self.risk_published, self.risk_published_interval)


def _with_interval(risk: float, ends: Interval) -> str:
    return f"{risk:.2f} [{ends[0]:.2f}, {ends[1]:.2f}]"


class RecognizerInfo(StoredModel):
    name: str
    deep: bool
    #: Why it did not run; None if it did.
    skipped: str | None = None


class FaceSize(StoredModel):
    """Probes with at least `low` and under `high` pixels between the eyes, or across a body."""

    low: int
    high: int | None
    probes: int


class FaceSetInfo(StoredModel):
    """What was measured."""

    name: str
    layout: str
    #: People in the gallery, and those of them who have a probe that was filtered.
    people: int
    people_probed: int = Field(ge=1)
    gallery: int
    probes: int
    #: The probes that were filtered: those that the first detector found, or all cropped ones.
    probes_filtered: int
    #: How many pictures were left out, for each cause.
    left_out: dict[str, int]
    #: The filtered probes' smallest, median and largest distance between the eyes, in pixels.
    #: None for bodies.
    eye_distance: tuple[float, float, float] | None
    #: For 16-bit pictures, the values that became 0 and 255.
    window: tuple[int, int] | None = None


class FacesResult(Result):
    """`summary` has a row for each setting, after the row of clear faces."""

    kind: Literal["faces"] = "faces"
    #: What the boxes hold.
    subject: Literal["faces", "bodies"] = "faces"
    face_set: FaceSetInfo
    #: The rank-1 of a blind guess.
    chance: float
    #: The false accept rate at which `tar` is given.
    far: float | None
    cmc_ranks: list[int]
    face_sizes: list[FaceSize]
    detectors: list[str]
    recognizers: list[RecognizerInfo]
    summary: list[FacesRow]
    #: The published risk with every face blacked out, which no filter of the face can lower.
    #: None where the pictures are cropped, and in a result from before it was measured.
    risk_surroundings: float | None = None
    risk_surroundings_interval: Interval | None = None
    _probes: list[dict[str, Cell]] = PrivateAttr(default_factory=list)

    @model_validator(mode="after")
    def _rows_agree(self) -> Self:
        if not (self.summary and self.face_sizes and self.clear.recognition):
            raise ValueError("it has no figures")
        ran = [each.name for each in self.recognizers if not each.skipped]
        attacks = [
            (name, attacker, len(self.cmc_ranks)) for name in ran for attacker in self.attackers
        ]
        if "naive" not in self.attackers:
            raise ValueError("it lacks the naive attacker's figures")
        for row in self.summary:
            if (
                [(each.recognizer, each.attacker, len(each.cmc)) for each in row.recognition]
                != attacks
                or set(row.detection_by) != set(self.detectors)
                or len(row.by_size) != len(self.face_sizes)
            ):
                raise ValueError(f"the row of {row.setting!r} lacks figures")
        return self

    @property
    def clear(self) -> FacesRow:
        return self.summary[0]

    @property
    def attackers(self) -> list[str]:
        return list(dict.fromkeys(each.attacker for each in self.clear.recognition))

    def probe_rows(self) -> list[dict[str, Cell]]:
        """The rows of `probes.csv`, in the result that a run with `per_probe` returns."""
        return self._probes

    def write(self, folder: Path) -> None:
        super().write(folder)
        if self._probes:
            write_csv(folder / "probes.csv", legible(self._probes))

    def _flat_rows(self) -> list[dict[str, Cell]]:
        return [
            flat(row, exclude=("detection_by", "recognition", "by_size"))
            | {"chance": self.chance}
            | {f"detection_{name}": share for name, share in row.detection_by.items()}
            | {
                f"{figure}_{attack.recognizer}_{attack.attacker}": getattr(attack, figure)
                for figure in ("rank1", "privacy_gain", "tar")
                for attack in row.recognition
            }
            for row in self.summary
        ]

    @property
    def singular(self) -> str:
        """One of the `subject`, for a sentence."""
        return "body" if self.subject == "bodies" else "face"

    @property
    def has_surroundings(self) -> bool:
        """Whether anything but the boxes was attacked."""
        return self.risk_surroundings is not None

    def table(self) -> Table:
        whole = self.has_surroundings
        rows = [
            [row.setting, *[row.published_text()] * whole]
            + [row.risk_text(), f"{row.best_attack.recognizer}, {row.best_attack.attacker}"]
            + [
                f"{x:z.2f}"
                for x in (row.detection, row.protection, row.utility, row.detail)
                if x is not None
            ]
            for row in self.summary
        ]
        risks = ["published risk [95%]", "box's risk [95%]"] if whole else ["risk [95%]"]
        header = [
            "setting",
            *risks,
            "best attack" + " on the box" * whole,
            *["detected"] * bool(self.detectors),
            *"PUD",
        ]
        ran = ", ".join(each.name for each in self.recognizers if not each.skipped)
        title = f"Who is still recognised by {ran} (chance is {self.chance:.3f})"
        return Table(header, rows, title)
