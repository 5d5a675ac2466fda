"""The result of `apply`, which is also its manifest: what became of each input."""

from typing import Literal

from pydantic import Field

from veilmeter.results.base import Cell, Result, StoredModel, Table, flat


class FileOutcome(StoredModel):
    """One video, still or sequence. Names are relative to the folders that were given."""

    input: str
    #: With nothing to cover, a file is `withheld`, or `empty` if it was allowed out all the same.
    #: A `skipped` file is not footage, or not of the sequence, and is never copied.
    outcome: Literal["covered", "empty", "withheld", "failed", "skipped"]
    #: Why it was withheld, or failed.
    reason: str | None = None
    output: str | None = None
    #: For a sequence of images, the SHA-256 of their SHA-256 digests in order.
    input_sha256: str | None = None
    output_sha256: str | None = None
    #: A box file's name, `given` or `tracked faces`; several are joined by `and`.
    boxes_from: str | None = None
    frames: int | None = None
    frames_covered: int | None = None
    #: Boxes painted, with those added between annotations; zones are not counted.
    boxes: int | None = None
    #: The highest D of any box, and its frame; None for the default fill, which keeps nothing.
    detail_max: float | None = None
    detail_max_frame: int | None = None
    notes: list[str] = Field(default_factory=list)


class ApplyResult(Result):
    """`settings` holds the filter and, where faces were found, the model and its thresholds."""

    kind: Literal["apply"] = "apply"
    files: list[FileOutcome]
    #: The file or folder beside the manifest that holds the targets, and that file's hash.
    targets: str | None = None
    targets_sha256: str | None = None
    #: The covered frames, where arrays were given and no output was named.
    frames: list[object] = Field(default_factory=list, exclude=True)

    @property
    def exit_status(self) -> int:
        """2 if any file failed, else 1 if any was withheld, else 0."""
        outcomes = {file.outcome for file in self.files}
        return 2 if "failed" in outcomes else int("withheld" in outcomes)

    def _flat_rows(self) -> list[dict[str, Cell]]:
        return [flat(file, exclude=["notes"]) for file in self.files]

    def table(self) -> Table:
        measured = any(file.detail_max is not None for file in self.files)
        rows = [
            [
                file.input,
                file.outcome,
                f"{file.frames_covered} of {file.frames}" if file.output else "",
                str(file.boxes) if file.output else "",
                file.boxes_from or "",
                *([_worst(file)] if measured else []),
            ]
            for file in self.files
        ]
        header = ["input", "outcome", "frames covered", "boxes", "from"]
        header += ["worst D"] if measured else []
        return Table(header, rows, f"Covered with {self.settings['filter']}")


def _worst(file: FileOutcome) -> str:
    if file.detail_max is None:
        return ""
    return f"{file.detail_max:.3f} (frame {file.detail_max_frame})"
