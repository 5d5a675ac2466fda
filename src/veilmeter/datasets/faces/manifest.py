"""A table with a row for each picture."""

from math import isfinite
from pathlib import Path

from veilmeter.annotations import TextTable, read_table
from veilmeter.core.errors import InputError
from veilmeter.datasets.faces.model import FacePicture, FaceSet, eye_pixels

_PATH = ("path", "file", "filename", "file_name", "filepath", "file_path", "image", "picture")
_PERSON = ("person", "person_id", "subject", "subject_id", "identity", "label", "name", "id")
_ROLE = ("role", "set", "split")
_IN_GALLERY = {
    **dict.fromkeys(("gallery", "train", "reference"), True),
    **dict.fromkeys(("probe", "probes", "test", "query"), False),
}
_EYES = [(f"{eye}_eye_{axis}", f"eye_{eye}_{axis}") for eye in ("left", "right") for axis in "xy"]
_BOX = [("x", "left"), ("y", "top"), ("w", "width"), ("h", "height")]


def read_manifest(path: Path) -> FaceSet:
    table = read_table(path, names=_PATH)
    file, person, role = (table.column(*names) for names in (_PATH, _PERSON, _ROLE))
    if file is None or person is None:
        raise InputError("needs a header with the columns path and person. Add one.", path)
    eyes, box = _columns(table, _EYES), _columns(table, _BOX)
    face_set = FaceSet(path.stem, "manifest", inputs=[path])
    spellings: dict[str, str] = {}
    for line, cells in table:
        if len(cells) > len(table.header):
            raise table.wrong_width(line, len(cells), len(table.header))
        cells += [""] * (len(table.header) - len(cells))
        if not cells[file] or not cells[person]:
            raise InputError("the path or the person is missing. Mend this row.", path, line)
        in_gallery = None if role is None else _IN_GALLERY.get(cells[role].lower())
        if role is not None and in_gallery is None:
            raise InputError(f"the role is {cells[role]!r}. Write gallery or probe.", path, line)
        points = _numbers(table, line, [cells[column] for column in eyes])
        face_set.pictures.append(
            FacePicture(
                (path.parent / Path(cells[file].replace("\\", "/")).expanduser()).absolute(),
                spellings.setdefault(" ".join(cells[person].casefold().split()), cells[person]),
                in_gallery,
                eye_pixels(points) if points else None,
                _numbers(table, line, [cells[column] for column in box]),
            )
        )
    return face_set


def _columns(table: TextTable, names: list[tuple[str, str]]) -> list[int]:
    """A group of columns that come all together, or not at all."""
    found = [table.column(*choices) for choices in names]
    # A width and height alone are the picture's.
    if None in found and found[:2] != [None, None]:
        wanted = ", ".join(choices[0] for choices in names)
        raise InputError(f"has only some of the columns {wanted}. Add the rest.", table.path)
    return [] if None in found else [column for column in found if column is not None]


def _numbers(table: TextTable, line: int, cells: list[str]) -> tuple[float, ...] | None:
    if not any(cells):
        return None
    numbers = tuple(table.number(cell, line) for cell in cells)
    if not all(map(isfinite, numbers)):
        raise InputError("a value is NaN or infinite. Leave it empty.", table.path, line)
    return numbers
