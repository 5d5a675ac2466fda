"""The result of `audit`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from pydantic import Field, JsonValue

from veilmeter.core.boxes import Boxes
from veilmeter.results.audit_evidence import Consent, ReviewDecision
from veilmeter.results.audit_steps import Cause, Step
from veilmeter.results.base import Cell, Result, StoredModel, Table, flat, write_csv

Verdict: TypeAlias = Literal["fail", "inconclusive", "pass"]
WORST_FIRST = get_args(Verdict)
State: TypeAlias = Literal["exposed", "obscured", "removed"]
STATES: tuple[State, ...] = get_args(State)
NOT_PASSED, UNREADABLE = 1, 2


class Leak(StoredModel):
    """Something in or beside the protected file that is no part of the picture."""

    kind: str
    file: str
    detail: str
    #: Allowed by `--accept`.
    accepted: bool = False


class Span(StoredModel):
    """Consecutive frames of the protected file in which a track has one state."""

    first: int
    last: int
    #: Seconds; None for stills.
    start: float | None
    end: float | None
    state: State
    #: The commonest reason.
    reason: str
    #: Left, top, right and bottom in the first of these frames.
    corners: tuple[int, int, int, int]


class Scored(StoredModel):
    """Means over frames, and D's highest box. None where nothing could be scored."""

    protection: float | None = None
    utility: float | None = None
    detail: float | None = None
    detail_max: float | None = None


class Track(Scored):
    #: None for boxes without an id, and for what the search found.
    track: int | None
    #: "" for given boxes whose label names no kind.
    kind: str = ""
    #: Found in the protected file, and not among the original's targets.
    from_search: bool
    spans: list[Span]

    @property
    def name(self) -> str:
        return "search" if self.from_search else "no id" if self.track is None else str(self.track)


class Sighting(StoredModel):
    """A target, or what may be one, in one frame."""

    #: Its frame and corners in the protected file.
    frame: int
    corners: tuple[int, int, int, int]
    #: Its frame and box in the original.
    original_frame: int
    xywh: tuple[float, float, float, float]
    kind: str = ""
    #: None for a box without an id, and for what the search found.
    track: int | None = None
    #: The reviewer's, for a dismissed doubt.
    note: str = ""


class FileAudit(Scored):
    """One protected video, still or sequence. Frames are those of the protected file."""

    original: str
    #: None where the original has no output.
    protected: str | None
    original_sha256: str | None = None
    protected_sha256: str | None = None
    #: By name, for each box file that was given.
    boxes_sha256: dict[str, str | None] = Field(default_factory=dict)
    verdict: Verdict = "inconclusive"
    #: The kinds that the verdict speaks for, and those of them of which there was none.
    scope: list[str] = Field(default_factory=list)
    not_found: list[str] = Field(default_factory=list)
    #: The most people whose bodies show in one frame, where they were counted and are no targets.
    people_seen: int | None = None
    #: The SHA-256 of each model that was run, where it is known.
    models: dict[str, str | None] = Field(default_factory=dict)
    #: Why it did not pass.
    reasons: list[str] = Field(default_factory=list)
    #: The kinds of those reasons.
    causes: list[Cause] = Field(default_factory=list)
    #: Why it could not be audited.
    problem: str | None = None
    frames: int = 0
    seconds: float | None = None
    targets_from: list[str] = Field(default_factory=list)
    frames_with_targets: int = 0
    #: Each target counts once in each frame.
    exposed: int = 0
    obscured: int = 0
    removed: int = 0
    #: Those of the exposed that no filter changed.
    untouched: int = 0
    untouched_kinds: list[str] = Field(default_factory=list)
    exposed_frames: list[int] = Field(default_factory=list)
    #: The frame, left, top, right and bottom of all that keeps it from passing. Not stored.
    left_to_cover: list[list[int]] = Field(default_factory=list, exclude=True)
    #: The first and last of each run of frames that show no frame of the original.
    unmatched: list[tuple[int, int]] = Field(default_factory=list)
    alignment: dict[str, JsonValue] = Field(default_factory=dict)
    #: For 16-bit grey footage, the values that became 0 and 255 on both sides.
    window: tuple[int, int] | None = None
    tracks: list[Track] = Field(default_factory=list)
    #: Every exposed target in every frame.
    exposures: list[Sighting] = Field(default_factory=list)
    #: Exposed and doubtful targets that are not among the given boxes.
    found: list[Sighting] = Field(default_factory=list)
    #: Uncovered, and may well be targets: they make the verdict inconclusive.
    doubtful: list[Sighting] = Field(default_factory=list)
    #: Uncovered, and probably not targets: they are only listed.
    possible: list[Sighting] = Field(default_factory=list)
    #: Doubts that a reviewer found to be nothing.
    dismissed: list[Sighting] = Field(default_factory=list)
    consents: list[Consent] = Field(default_factory=list)
    reviewer: str = ""
    review: list[ReviewDecision] = Field(default_factory=list)
    leaks: list[Leak] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)

    @property
    def name(self) -> str:
        return self.protected or self.original

    @property
    def outcome(self) -> str:
        """The verdict, for people. A missing output may be accepted, but nothing of it passed."""
        return "no output" if self.protected is None and self.verdict == "pass" else self.verdict


class Shown(StoredModel):
    """A protected frame that the report shows, with `--pictures`."""

    file: str
    frame: int
    why: Literal["exposed", "possible face", "possible target", "random"]


class AuditResult(Result, Scored):
    """Whether any target can be seen or recovered. A pass covers only what was checked."""

    kind: Literal["audit"] = "audit"
    #: The day of the audit, such as 2026-03-31.
    date: str | None = None
    verdict: Verdict
    #: The kinds of target that the verdict speaks for. Without any, only for the given boxes.
    scope: list[str] = Field(default_factory=list)
    #: The verdict and its scope in words.
    statement: str = ""
    #: Why it did not pass.
    reasons: list[str]
    #: Frames of the protected footage. In a folder they count on through `files`, in order.
    exposed_frames: list[int]
    leaks: list[Leak]
    not_checked: list[str]
    files: list[FileAudit]
    #: Whether folders were audited file by file.
    batch: bool = False
    pictures: list[Shown] = Field(default_factory=list)
    next_steps: list[Step] = Field(default_factory=list)

    @property
    def exit_status(self) -> int:
        if self.verdict == "inconclusive" and any(file.problem for file in self.files):
            return UNREADABLE
        return 0 if self.verdict == "pass" else NOT_PASSED

    @property
    def found_file(self) -> str | None:
        """The name of the file or folder that holds the audit's finds, if there are any."""
        name = "found/" if self.batch else "found.txt"
        return name if any(file.found for file in self.files) else None

    def _flat_rows(self) -> list[dict[str, Cell]]:
        """A row for each file."""
        names = ["original", "protected", "verdict", "frames", "exposed", "obscured", "removed"]
        names += [*Scored.model_fields, "original_sha256", "protected_sha256"]
        return [
            {name: getattr(file, name) for name in names}
            | {"verdict": file.outcome}
            | {"leaks": len(file.leaks), "reasons": " ".join(file.reasons)}
            for file in self.files
        ]

    def worst_first(self) -> list[FileAudit]:
        return sorted(self.files, key=lambda f: (WORST_FIRST.index(f.verdict), f.outcome == "pass"))

    def table(self) -> Table:
        """The files, those that did not pass first."""
        rows = [
            [
                file.name,
                file.outcome,
                *(f"{count:,}" for count in (file.exposed, file.obscured, file.removed)),
                *(_score(each) for each in (file.protection, file.utility, file.detail)),
                frame_list(runs(file.exposed_frames), 6),
            ]
            for file in self.worst_first()
        ]
        header = ["file", "verdict", "exposed", "obscured", "removed", "P", "U", "D"]
        return Table([*header, "exposed frames"], rows, f"Verdict: {self.verdict}")

    def write(self, folder: Path) -> None:
        """Also writes `timeline.csv`, and the audit's finds as MOT rows."""
        super().write(folder)
        spans = [
            {"file": file.name, "track": track.name}
            | flat(span, ["corners"])
            | {"kind": track.kind}
            for file in self.files
            for track in file.tracks
            for span in track.spans
        ]
        if spans:
            write_csv(folder / "timeline.csv", spans)
        for file in self.files:
            if file.found:
                from veilmeter.annotations import write_mot

                first = max([0, *(track.track or 0 for track in file.tracks)]) + 1
                path = box_file(folder, "found", file.original if self.batch else None)
                write_mot(as_boxes(file.found, first), path)


def runs(frames: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    found: list[tuple[int, int]] = []
    for frame in frames:
        if found and found[-1][1] + 1 == frame:
            found[-1] = found[-1][0], frame
        else:
            found.append((frame, frame))
    return found


def frame_list(spans: list[tuple[int, int]], most: int) -> str:
    """Such as `3, 10-14 and 2 more`."""
    shown = ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in spans[:most])
    return shown + (f" and {len(spans) - most:,} more" if spans[most:] else "")


def _score(value: float | None) -> str:
    return "-" if value is None else f"{value:z.2f}"


def as_boxes(found: Iterable[Sighting], first_id: int) -> Boxes:
    """With an id for each row, so that `apply` draws no line between strangers."""
    rows = sorted({(each.original_frame, each.xywh) for each in found})
    frames, xywh = ([row[column] for row in rows] for column in (0, 1))
    return Boxes.of(frames, xywh, range(first_id, first_id + len(rows)))


def box_file(folder: Path, kind: str, original: str | None) -> Path:
    """`kind.txt`; for one `original` of many, its file in the folder `kind`, which is made."""
    path = folder / (f"{kind}/{original}.txt" if original else f"{kind}.txt")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
