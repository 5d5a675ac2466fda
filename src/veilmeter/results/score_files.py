"""Scores for each frame, box or track: NumPy files that are written as a run goes.

A file is one structured array. Its `scores` field is (setting, score), with the settings in the
order of the sequence's `score_columns`. Frame and box scores are int16, in steps of 1/32767 of
the far end of their range.
"""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.errors import InputError
from veilmeter.metrics.registry import Score
from veilmeter.results.base import inert

Level: TypeAlias = Literal["frames", "boxes", "tracks"]
FOLDER = "scores"
SCALE = 32767
MISSING = -32768
#: Each level's fields that say which row it is, and its scores.
KEYS = {
    "frames": ("frame",),
    "boxes": ("frame", "track", "left", "top", "right", "bottom"),
    "tracks": ("track",),
}


def stored_columns(level: Level, scores: Sequence[Score]) -> dict[str, float]:
    """The names of a level's stored scores, each with the value that `SCALE` stands for."""
    if level == "tracks":
        return dict.fromkeys([*(f"{score.name}_sum" for score in scores), "weight"], 1)
    worst = [score for score in scores if level == "frames" and score.worst_of == "box"]
    names = [(s.name, s) for s in scores] + [(s.worst_name, s) for s in worst]
    return {name: max(map(abs, score.range)) for name, score in names}


def score_path(folder: Path, sequence: int, level: Level) -> Path:
    return folder / FOLDER / f"{sequence}.{level}.npy"


class ScoreWriter:
    """Appends to a file whose number of rows is known beforehand."""

    def __init__(
        self, path: Path, level: Level, rows: int, settings: int, measured: Sequence[Score]
    ) -> None:
        self._path, self._level = path, level
        self._ends = list(stored_columns(level, measured).values())
        scores = ("scores", "<f4" if level == "tracks" else "<i2", (settings, len(self._ends)))
        self._dtype = np.dtype([*((key, "<i8") for key in KEYS[level]), scores])
        path.parent.mkdir(exist_ok=True)
        header = {"descr": self._dtype.descr, "fortran_order": False, "shape": (rows,)}
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)

    def append(self, keys: Sequence[NDArray[Any]], scores: NDArray[np.floating]) -> None:
        rows = np.empty(len(scores), self._dtype)
        for name, values in zip(KEYS[self._level], keys, strict=True):
            rows[name] = values
        if self._level != "tracks":
            scores = np.nan_to_num(
                np.rint(np.clip(scores / np.array(self._ends, scores.dtype), -1, 1) * SCALE),
                nan=MISSING,
            )
        rows["scores"] = scores
        with self._path.open("ab") as file:
            file.write(rows.data)


@dataclass(frozen=True)
class ScoreTable(Mapping[str, NDArray[Any]]):
    """A sequence's scores by name: `table["frame"]` is 1-D, `table["utility"]` (row, setting).

    The file is mapped, not loaded, so only what is asked for takes memory.
    """

    level: Level
    #: Names the columns of each score.
    settings: list[str]
    _rows: NDArray[Any]
    columns: dict[str, float]

    @classmethod
    def open(
        cls, path: Path, level: Level, settings: list[str], measured: Sequence[Score]
    ) -> "ScoreTable":
        try:
            return cls(
                level, settings, np.load(path, mmap_mode="r"), stored_columns(level, measured)
            )
        except (OSError, ValueError, EOFError) as error:
            mend = "Run with --per-box." if level == "boxes" else "Keep it beside result.json."
            raise InputError(f"is missing or damaged. {mend}", path) from error

    def __iter__(self) -> Iterator[str]:
        return iter([*KEYS[self.level], *self.columns])

    def __len__(self) -> int:
        return len([*KEYS[self.level], *self.columns])

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name in KEYS[self.level]:
            return np.array(self._rows[name])
        if name not in self.columns:
            raise KeyError(name)
        return _unpacked(self._rows["scores"][..., [*self.columns].index(name)], self.columns[name])

    def csv_rows(self) -> Iterator[list[object]]:
        for row in self._rows:
            keys = [int(row[key]) for key in KEYS[self.level]]
            for setting, scores in zip(
                self.settings,
                _unpacked(row["scores"], [*self.columns.values()]).tolist(),
                strict=True,
            ):
                if scores[0] == scores[0]:  # NaN where the setting was not scored
                    yield [*keys, inert(setting), *(f"{score:.5f}" for score in scores)]


def _unpacked(stored: NDArray[Any], ends: ArrayLike) -> NDArray[np.float32]:
    if stored.dtype.kind == "f":
        return np.array(stored)
    return np.where(
        stored == MISSING,
        np.float32(np.nan),
        stored / np.float32(SCALE) * np.asarray(ends, np.float32),
    )


def export_csv(path: Path, tables: Mapping[str, ScoreTable]) -> None:
    """Write a line for each row and setting of each sequence's table."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        first = next(iter(tables.values()))
        writer.writerow(["sequence", *KEYS[first.level], "setting", *first.columns])
        for name, table in tables.items():
            writer.writerows([inert(name), *row] for row in table.csv_rows())
