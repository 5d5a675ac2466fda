"""Data sets: a folder of MOT sequences, or a TOML manifest, stands for several sources."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from types import EllipsisType
from typing import Any, get_args

import numpy as np

from veilmeter.annotations import read_toml
from veilmeter.core.errors import InputError, unknown_name
from veilmeter.core.notes import note
from veilmeter.core.options.measuring import ThermalOptions
from veilmeter.core.options.shared import FrameOptions, ProtectedOptions, ScoringOptions
from veilmeter.datasets.naming import companions
from veilmeter.media import is_sequence_folder, natural_key
from veilmeter.media.folders import is_footage


@dataclass(frozen=True, kw_only=True)
class Entry(ProtectedOptions, ThermalOptions, ScoringOptions):
    """One sequence, with the options that a manifest may set for it alone."""

    source: Any
    boxes: Any = None
    name: str | None = None
    #: The folder or manifest that listed it.
    data_set: Path | None = None

    @classmethod
    def of(cls, source: Any, boxes: Any, options: ScoringOptions) -> "Entry":
        """What a call was asked for, which may stand for several sequences."""
        own = {each.name for each in fields(cls)}
        return cls(
            source=source, boxes=boxes, **{k: v for k, v in vars(options).items() if k in own}
        )


_PATH, _NUMBERS = "a path in quotes", "a path in quotes, or rows of numbers"
_TEXT = (str,), "text in quotes"
_BY_TYPE = {
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
    EllipsisType: ((str, list), "text in quotes, or a list of such"),
}


def _rule(annotation: Any) -> tuple[tuple[type, ...], str]:
    """What TOML may hold for an option of this type, and how to say so."""
    parts = (type(part) if part is ... else part for part in (annotation, *get_args(annotation)))
    return next((_BY_TYPE[part] for part in parts if part in _BY_TYPE), _TEXT)


_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("source", "boxes", "thermal", "thermal_boxes"), ((str,), _PATH)),
    **dict.fromkeys(("homography", "point_pairs"), ((str, list), _NUMBERS)),
    **dict.fromkeys(("thermal_offset", "fps", "thermal_fps"), _BY_TYPE[float]),
    **{name: _rule(each.annotation) for name, (_, each) in FrameOptions.declared().items()},
    "name": _TEXT,
    "protected": ((dict,), 'a table such as { deface = "out.mp4" }'),
}


def entries_of(given: Entry) -> list[Entry]:
    """An entry for each sequence, with what `given` says wherever a manifest is silent."""
    return [
        entry for each in _listed(given.source) for entry in _expanded(replace(given, source=each))
    ]


def _listed(given: Any) -> list[Any]:
    """Paths, sources or boxes, however many. A list of arrays is the frames of one source."""
    several = isinstance(given, list | tuple) and given
    return list(given) if several and not isinstance(given[0], np.ndarray) else [given]


def shared_out(given: Entry, entries: list[Entry], names: list[Path]) -> list[Entry]:
    """The entries, each with its own part of the boxes and partners that were given for all.

    `names` are those that their files are named after.
    """
    in_data_set = any(entry.data_set for entry in entries)
    changes: list[dict[str, Any]] = [{} for _ in entries]
    for key in ("boxes", "thermal", "thermal_boxes"):
        value, option = getattr(given, key), f"--{key.replace('_', '-')}"
        rows = [row for row, entry in enumerate(entries) if getattr(entry, key) is value]
        if value is not None and not rows:
            cause = f"gives every sequence its own {key}, so {option} would go unused. Remove one."
            raise InputError(cause, entries[0].data_set)
        parts = _one_each(
            value, [names[row] for row in rows], option, in_data_set, joins=key == "boxes"
        )
        for row, part in zip(rows, parts, strict=True):
            changes[row][key] = part
    outputs = {
        tool: _one_each(value, names, f"--protected {tool}", in_data_set)
        for tool, value in given.protected.items()
    }
    for row, entry in enumerate(entries):
        own = {} if entry.protected is given.protected else entry.protected
        changes[row]["protected"] = {**{tool: each[row] for tool, each in outputs.items()}, **own}
    return [replace(entry, **change) for entry, change in zip(entries, changes, strict=True)]


def _expanded(given: Entry) -> list[Entry]:
    if not isinstance(given.source, str | PathLike):
        return [given]
    path = Path(given.source)
    if path.suffix.lower() == ".toml" and not path.is_dir():
        return [replace(given, data_set=path, **values) for values in _read_manifest(path)]
    if not path.is_dir() or is_sequence_folder(path):
        return [given]
    folders = sorted((each for each in path.glob("[!.]*") if each.is_dir()), key=natural_key)
    sequences = [each for each in folders if is_sequence_folder(each)]
    if sequences and (others := [each.name for each in folders if each not in sequences]):
        note(f"left out, as they are not MOT sequences: {', '.join(others)}.", path)
    return [replace(given, source=each, data_set=path) for each in sequences] or [given]


def _one_each(
    value: Any, names: Sequence[Path], option: str, in_data_set: bool, *, joins: bool = False
) -> list[Any]:
    """A value for each sequence: in order, or from one folder whose entries have their names.

    With `joins`, a lone sequence takes all that is given.
    """
    if value is None:
        return [None] * len(names)
    given = _listed(value)
    is_folder = len(given) == 1 and isinstance(given[0], str | PathLike) and Path(given[0]).is_dir()
    if is_folder and (in_data_set or len(names) > 1):
        return _named(Path(given[0]), names, option, boxes=option.endswith("boxes"))
    if joins and len(names) == 1:
        return [given]
    if len(given) != len(names):
        raise InputError(
            f"give {option} once for each of the {len(names)} sources, in order, or as one folder "
            "of files that are named like them."
        )
    return list(given)


def _named(folder: Path, names: Sequence[Path], option: str, *, boxes: bool) -> list[Path]:
    """The entry of the folder that is named after each sequence: its boxes, or else footage."""
    entries = (path for path in folder.iterdir() if path.is_dir() or is_footage(path) != boxes)
    groups, found = companions(names, (Path(path.name) for path in entries)), []
    for name in names:
        if len(best := next(iter(groups[name]), [])) != 1:
            cause = f"has {len(best)} entries named {name.stem!r}."
            raise InputError(f"{cause} For {option}, keep one for each sequence.", folder)
        found.append(folder / best[0])
    return found


def _read_manifest(path: Path) -> list[dict[str, Any]]:
    shared = read_toml(path)
    tables = next((shared.pop(key) for key in shared if key.lower() == "sequence"), None)
    if not isinstance(tables, list) or not tables or {type(each) for each in tables} != {dict}:
        raise InputError("lists no sequence. Start each one with the line [[sequence]].", path)
    defaults = _checked(shared, path, "")
    rows = []
    for number, table in enumerate(tables, 1):
        rows.append(defaults | _checked(table, path, f"in sequence {number}, "))
        if "source" not in rows[-1]:
            raise InputError(f'sequence {number} has no source. Add source = "...".', path)
    return rows


def _checked(table: dict[str, Any], manifest: Path, place: str) -> dict[str, Any]:
    """The values under the library's names, with paths taken from the manifest's folder."""

    def located(text: str) -> Path:
        return manifest.parent / Path(text.replace("\\", "/")).expanduser()

    values = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key not in _KEYS:
            raise InputError(f"{place}{unknown_name('key', written, _KEYS)}", manifest)
        kinds, wanted = _KEYS[key]
        texts = list(value.values()) if isinstance(value, dict) else []
        if isinstance(value, list) and wanted != _NUMBERS:
            texts = value
        if type(value) not in kinds or value == "" or not all(isinstance(t, str) for t in texts):
            raise InputError(f"{place}{written} must be {wanted}, not {value!r:.60}.", manifest)
        if key in values:
            raise InputError(f"{place}{key} is given twice. Remove one.", manifest)
        if key == "protected":
            value = {name: located(text) for name, text in value.items()}
        values[key] = located(value) if isinstance(value, str) and _PATH in wanted else value
    return values
