"""Reads the map from visible to thermal pixels: a homography, or the point pairs to fit one to."""

import re
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from veilmeter.annotations import TextTable, read_table
from veilmeter.core.errors import InputError
from veilmeter.core.geometry import Floats
from veilmeter.vision.registration import fit_homography

NumbersLike: TypeAlias = str | PathLike[str] | ArrayLike

MAX_PAIRS = 100_000
_CAMERAS = ("vis(ible|ual)?|rgb|colou?r|v", "therm(al)?|t?ir|lwir|infrared|t|i")
_PAIR = "visible x, visible y, thermal x, thermal y"


def read_homography(given: NumbersLike) -> Floats:
    """Three rows of three numbers, or one row of nine."""
    path = _path(given)
    values = read_table(path).numbers() if path else _array(given)
    if values.shape not in [(3, 3), (1, 9), (9,)]:
        raise InputError("a homography is three rows of three numbers. Mend it.", path)
    matrix = values.reshape(3, 3)
    if np.linalg.matrix_rank(matrix) < 3:
        raise InputError("the homography is singular: it flattens the picture. Mend it.", path)
    return matrix


def fit_point_pairs(given: NumbersLike) -> tuple[Floats, Floats]:
    """The homography, and how far it misses each pair in thermal pixels."""
    path = _path(given)
    values = _pairs_in(read_table(path)) if path else _array(given)
    if values.shape[1:] not in [(4,), (2, 2)] or len(values) > MAX_PAIRS:
        raise InputError(f"point pairs are up to {MAX_PAIRS:,} rows of {_PAIR}. Mend them.", path)
    pairs = values.reshape(-1, 2, 2)
    try:
        return fit_homography(pairs[:, 0], pairs[:, 1])
    except InputError as error:
        raise InputError(str(error), path) from None


def _pairs_in(table: TextTable) -> Floats:
    """By name where the header names the cameras, in whatever order."""
    named = [
        place
        for camera in _CAMERAS
        for axis in "xy"
        for place, name in enumerate(table.header)
        if re.fullmatch(rf"({camera})[_.]*{axis}|{axis}[_.]*({camera})", name.split("_(")[0])
    ]
    if len(named) == 4:
        return table.numbers(named)
    if table.header and re.search(r"therm|infra|(\b|_)(t|lw)?ir|y\d?$|^y|row", table.header[0]):
        raise InputError(f"its header is unclear. Name the columns {_PAIR}.", table.path)
    return table.numbers()


def _path(given: NumbersLike) -> Path | None:
    return Path(given) if isinstance(given, str | PathLike) else None


def _array(given: object) -> Floats:
    try:
        return np.asarray_chkfinite(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{given!r:.60} is not a table of finite numbers.") from None
