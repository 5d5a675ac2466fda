"""Text tables as people and spreadsheets save them."""

import codecs
import csv
import io
import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.limits import MAX_BYTES, MAX_TOML_BYTES
from veilmeter.core.errors import InputError
from veilmeter.core.notes import note

# A spreadsheet's error in the first cell, such as #DIV/0! or #N/A, starts no comment.
_COMMENT = re.compile(r'(?!#[A-Z/0]+[!?]|#N/A|#+"?[,;\t]"?-?\d)(#+|%|//)')
_ANY_SEPARATOR = re.compile(r'[\s,;|"]+')
_SPACED_NUMBERS = re.compile(r"[-+\d.,eE]*\d( +[-+\d.,eE]*\d){2,}")
_GROUPED = re.compile(r"[1-9]\d?[,.]\d{3}")
_QUOTED_CELL = re.compile(r'(?<![^,;\t|\n]) *+"(?:[^"]++|"")*+"(?= *+(?:[,;\t|\n]|\Z))')
_PADDING = ' \t,;|"\x1a'
_SAMPLE_ROWS = 50


@dataclass(frozen=True)
class TextTable:
    """The data rows of a file. Iterating gives each row's line number and cells."""

    path: Path
    #: Column names in lower case, with `_` for spaces and hyphens; empty without a header.
    header: tuple[str, ...]
    rows: list[str]
    lines: NDArray[np.int64]
    #: None for runs of white space.
    separator: str | None
    #: The text of each comment above the table.
    comments: tuple[str, ...] = ()

    @property
    def remarks(self) -> list[tuple[str, ...]]:
        """The first comments as headers, since NumPy writes its header as one."""
        return [_as_header(_tokens(comment)) for comment in self.comments[:_SAMPLE_ROWS]]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        return zip(self.lines.tolist(), map(self.cells, range(len(self))), strict=True)

    def cells(self, row: int) -> list[str]:
        """A row's cells, without the empty ones at its end."""
        return _split(self.rows[row], self.separator)

    def sample(self) -> list[list[str]]:
        """The cells of up to about a hundred rows, from all over the table."""
        return [self.cells(row) for row in range(0, len(self), 1 + len(self) // 100)]

    def usual_width(self) -> int:
        """How many cells most rows have, lone values aside."""
        widths = [len(cells) for cells in self.sample() if len(cells) > 1]
        return max(widths, key=lambda width: (widths.count(width), width), default=1)

    def column(self, *names: str) -> int | None:
        """The position of the first of these names that the header has."""
        return next((self.header.index(name) for name in names if name in self.header), None)

    def number(self, cell: str, line: int) -> float:
        """A cell's value, which may be NaN; a decimal comma counts as a point."""
        try:
            return float(cell.replace(",", "."))
        except ValueError:
            cause = f"{cell[:40]!r} is not a number" if cell else "a value is missing"
            raise InputError(f"{cause}. Mend or remove this row.", self.path, line) from None

    def numbers(self, columns: Sequence[int] | None = None) -> NDArray[np.float64]:
        """These columns, or all of them if every row has as many, as finite numbers."""
        rows = self.rows if self.separator == "," else [row.replace(",", ".") for row in self.rows]
        try:
            values = np.loadtxt(
                rows,
                delimiter=self.separator,
                usecols=columns,
                comments=None,
                quotechar='"',
                ndmin=2,
            )
        except ValueError:
            values = np.array(list(self._checked_rows(columns)))
        bad = ~np.isfinite(values).all(axis=1)
        if bad.any():
            cause = "a value is NaN or infinite. Mend or remove this row."
            raise InputError(cause, self.path, int(self.lines[bad.argmax()]))
        return values

    def _checked_rows(self, columns: Sequence[int] | None) -> Iterator[list[float]]:
        width = max(columns) + 1 if columns else self.usual_width()
        for line, cells in self:
            if len(cells) < width or (columns is None and len(cells) > width):
                raise self.wrong_width(line, len(cells), width)
            yield [self.number(cells[column], line) for column in columns or range(width)]

    def is_padded(self, line: int, width: int) -> bool:
        """Whether the row on this line has separators for `width` cells, though some are empty."""
        row = self.rows[int(np.searchsorted(self.lines, line))]
        return self.separator is not None and row.count(self.separator) >= width - 1

    def wrong_width(self, line: int, found: int, expected: int) -> InputError:
        """The error for a row with too few or too many cells."""
        cause = f"the row has {found} values, not {expected}. "
        if found < expected and line == self.lines[-1]:
            cause += "The file looks truncated: copy or export it again."
        else:
            cause += "Mend or remove it."
        return InputError(cause, self.path, line)


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    """A file's content, within the size limit and without a byte-order mark."""
    limit = limit or MAX_BYTES
    try:
        if path.stat().st_size > limit:
            raise InputError(f"is over the limit of {limit >> 20} MB. Split it.", path)
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}. Check the path.", path) from None


def as_text(content: bytes, path: Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8").read()
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text. Save it as UTF-8.", path) from None


def read_text(path: Path) -> str:
    return as_text(read_bytes(path), path)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(as_text(read_bytes(path, MAX_TOML_BYTES), path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        mend = "Put text in straight quotes, and 'single' ones if it has a backslash."
        raise InputError(f"is not TOML: {error}. {mend}", path) from None


def read_table(path: Path, *, names: Collection[str] = ()) -> TextTable:
    """Read a table of at least one row, leaving out titles, comments and blank lines.

    The header is known by its lack of numbers. Where data rows may lack them too, give `names`:
    the header is then the first row that has one of those.
    """
    return parse_table(read_text(path), path, names=names)


def parse_table(text: str, path: Path, *, names: Collection[str] = ()) -> TextTable:
    """`read_table` for text that is already in memory."""
    every = _rows(text)
    kept = [index for index, row in enumerate(every) if row[:1].isdigit() or has_content(row)]
    if not kept:
        raise InputError("is empty: it has no rows. Check that this is the right file.", path)
    rows = [every[index] for index in kept]
    table = TextTable(path, (), rows, np.array(kept) + 1, _separator(rows))
    start, header = _preamble(table, names)
    if start == len(rows):
        raise InputError("has a header but no rows. Check that this is the right file.", path)
    for title in range(start - bool(header)):
        note(f"skipped as a title: {rows[title][:60]!r}.", path, int(table.lines[title]))
    above = (row.strip().strip(_PADDING) for row in every[: kept[start]] if not has_content(row))
    comments = tuple(_COMMENT.sub("", row, 1).strip() for row in above)
    table = TextTable(path, header, rows[start:], table.lines[start:], table.separator, comments)
    _check_grouping(table)
    return table


def _rows(text: str) -> list[str]:
    """An entry for each line. A row whose quoted cell spans lines is all in the first of them."""
    if '"' not in text:
        return text.split("\n")
    # Reading as text has left no carriage return, so one can stand for a break within a cell.
    whole = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", "\r"), text).split("\n")
    return [line for row in whole for line in (row.replace("\r", " "), *[""] * row.count("\r"))]


def has_content(row: str) -> bool:
    """False for a comment, and for a row of nothing but spaces and separators."""
    content = row.strip().strip(_PADDING)
    return bool(content) and not _COMMENT.match(content)


def is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _split(row: str, separator: str | None) -> list[str]:
    if '"' in row and len(row) < csv.field_size_limit():
        cells = next(
            csv.reader([row.strip(" ")], delimiter=separator or " ", skipinitialspace=True)
        )
    else:
        cells = row.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _separator(rows: list[str]) -> str | None:
    """The first mark that most rows have. Commas come last, as they may be decimal ones."""
    sample = [row.strip() for row in rows[-_SAMPLE_ROWS:]]
    # Titles and lone status codes say nothing about the data rows.
    sample = [row for row in sample if _count_numbers(_tokens(row)) > 2] or sample
    sample = [_QUOTED_CELL.sub('""', row) for row in sample]
    for mark in ";|\t,":
        if 2 * sum(mark in row.replace(",\t", ",") for row in sample) > len(sample):
            spaced = mark in "\t," and all(_SPACED_NUMBERS.match(row) for row in sample)
            return None if spaced else mark
    return None


def _tokens(row: str) -> list[str]:
    return [token for token in _ANY_SEPARATOR.split(row[:1000]) if token]


def _count_numbers(cells: list[str]) -> int:
    return sum(map(is_number, cells))


def _as_header(cells: list[str]) -> tuple[str, ...]:
    return tuple(re.sub(r"[\s-]+", "_", cell.lower().strip("<>")) for cell in cells)


def _check_grouping(table: TextTable) -> None:
    """Refuse 1,234 where no other number shows whether the mark is a decimal one."""
    for mark in ",." if table.separator == ";" else ",":
        quote = '"' if table.separator == "," else ""
        marked = re.compile(rf"(?<!\d){quote}(\d+[{mark}]\d+){quote}")
        found = (
            (row, number)
            for row, text in enumerate(table.rows)
            if (quote or mark) in text
            for number in marked.findall(text)
        )
        first = next(found, None)
        if first and all(_GROUPED.fullmatch(number) for _, number in chain([first], found)):
            cause = f"{first[1]} could be a fraction or thousands. Save it without grouped digits."
            raise InputError(cause, table.path, int(table.lines[first[0]]))


def _preamble(table: TextTable, names: Collection[str]) -> tuple[int, tuple[str, ...]]:
    """The first data row, and the header."""
    top = [table.cells(row) for row in range(min(len(table), _SAMPLE_ROWS))]
    headers = [_as_header(cells) for cells in top]
    width = len(top[-1])
    prose = next((row for row in range(len(top)) if not _is_prose(table, row, width)), len(top))
    for row, header in enumerate(headers[:prose]):
        if any(name in names for name in header):
            return row + 1, header
    start = prose if prose < len(top) else 0
    has_header = start and len(top[start - 1]) >= max(2, min(len(top[start]), 4))
    return start, headers[start - 1] if has_header else ()


def _is_prose(table: TextTable, row: int, width: int) -> bool:
    """Whether a row is too unlike data to be a damaged data row."""
    cells, tokens = table.cells(row), _tokens(table.rows[row])
    numbers = _count_numbers(tokens)
    if not numbers:
        return re.match(r"\W*m?\d+[,;\t]", table.rows[row]) is None
    if table.separator is None:
        return len(cells) != width and not is_number(cells[0]) and 2 * numbers <= len(tokens)
    return not _count_numbers(cells) and 2 * numbers <= len(tokens)
