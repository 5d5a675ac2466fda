"""What every stored result has in common."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from math import nan
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from veilmeter.version import __version__

FORMAT = 1
Cell: TypeAlias = str | int | float | bool | None
#: The two ends of a 95% interval.
Interval: TypeAlias = tuple[float, float]
_Value = TypeVar("_Value")
_SURROGATE = re.compile("[\ud800-\udfff]")


class StoredModel(BaseModel):
    """A part of `result.json`. NaN is refused: a missing value is None."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    def to_json(self) -> str:
        """The model as JSON, by the standard library: pydantic refuses names that are not UTF-8."""
        return json.dumps(self.model_dump(mode="json"), indent=1, allow_nan=False) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls.model_validate(json.loads(text))


def legible(value: _Value) -> _Value:
    r"""A copy of a text, or of all texts in a model, that can be shown to a reader.

    A byte of a file name that is not UTF-8 becomes `\xe9` or the like.
    """
    shown: object = value
    if isinstance(value, str) and _SURROGATE.search(value):
        shown = _SURROGATE.sub(lambda found: f"\\x{ord(found[0]) % 256:02x}", value)
    elif isinstance(value, BaseModel):
        shown = value.model_copy(update=legible(dict(value)))
    elif isinstance(value, dict):
        shown = {legible(key): legible(item) for key, item in value.items()}
    elif isinstance(value, list):
        shown = list(map(legible, value))
    return cast(_Value, shown)


class InputFile(StoredModel):
    """An input's name without its folders, which would give away where it is kept."""

    name: str
    #: Bytes on disk; None for arrays.
    size: int | None


@dataclass(frozen=True)
class Table:
    """A few formatted rows, for the terminal and for notebooks."""

    header: list[str]
    rows: list[list[str]]
    title: str = ""

    def __post_init__(self) -> None:
        for name, texts in list(vars(self).items()):
            object.__setattr__(self, name, legible(texts))

    def html(self) -> str:
        def line(cells: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(c)}</{tag}>" for c in cells) + "</tr>"

        body = "".join(line(row, "td") for row in self.rows)
        caption = f"<caption>{escape(self.title)}</caption>"
        return f"<table>{caption}{line(self.header, 'th')}{body}</table>"


class Result(StoredModel):
    """The outcome of a command. Each kind gives its own `_flat_rows` and `table`."""

    #: The file that `write` fills.
    FILE: ClassVar[str] = "result.json"

    format: int = FORMAT
    kind: str
    version: str = __version__
    #: Which definition of D the figures use.
    detail_version: int
    #: The options of the run.
    settings: dict[str, JsonValue]
    inputs: list[InputFile]
    #: What a reader must know: skipped work, dropped boxes, limits of the figures.
    notes: list[str] = Field(default_factory=list)

    def rows(self) -> list[dict[str, Cell]]:
        """The summary as flat rows, ready for `pandas.DataFrame` or `polars.DataFrame`.

        Polars takes a column's type from its first rows, so each column has one type throughout:
        among numbers a missing value is NaN, and among text it is "".
        """
        rows = legible(self._flat_rows())
        for name in rows[0] if rows else ():
            kinds = {type(row[name]) for row in rows}
            if len(kinds) > 1:
                for row in rows:
                    cell = row[name]
                    row[name] = cell or "" if str in kinds else nan if cell is None else float(cell)
        return rows

    def _flat_rows(self) -> list[dict[str, Cell]]:
        raise NotImplementedError

    def table(self) -> Table:
        """The short table that the command prints."""
        raise NotImplementedError

    def write(self, folder: Path) -> None:
        """Write `result.json`, `summary.csv` and any score files into an existing folder."""
        (folder / self.FILE).write_text(self.to_json(), encoding="utf-8")
        write_csv(folder / "summary.csv", self._flat_rows())

    def attach(self, folder: Path) -> None:
        """Learn the folder of `result.json`, for kinds that keep other files beside it."""

    def _repr_html_(self) -> str:
        return self.table().html()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.table().title}>"

    __str__ = __repr__


def flat(row: StoredModel, exclude: Iterable[str] = ()) -> dict[str, Cell]:
    """A model as one table row: a field `x_interval` becomes `x_low` and `x_high`."""
    cells: dict[str, Any] = {}
    for name, value in row.model_dump(exclude=set(exclude)).items():
        if name.endswith("_interval"):
            stem = name.removesuffix("_interval")
            cells[f"{stem}_low"], cells[f"{stem}_high"] = value or (None, None)
        else:
            cells[name] = value
    return cells


def write_csv(path: Path, rows: Iterable[Mapping[str, Cell]]) -> None:
    """Write rows that share their keys. Text that a spreadsheet would run gets a leading quote."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        for index, row in enumerate(rows):
            if index == 0:
                writer.writerow(map(inert, row))
            writer.writerow(map(inert, row.values()))


def inert(cell: Cell) -> Cell:
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        cell = f"'{cell}"
    return legible(cell)
