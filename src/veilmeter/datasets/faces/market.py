"""Market-1501's layout, in which a file's name gives its person and camera."""

import re
from pathlib import Path

from veilmeter.datasets.faces.model import STRANGERS, FacePicture, FaceSet

#: As in `0002_c1s1_000451_03`.
MARKET = re.compile(r"(-1|\d+)_c(\d+)[s_].*", re.I)
_JUNK, _DISTRACTOR = -1, 0
#: The other folders hold the training set and the queries' originals.
_IN_GALLERY = {
    **dict.fromkeys(("bounding_box_test", "gallery"), True),
    **dict.fromkeys(("query", "probes", "probe"), False),
}


def in_gallery(file: Path, folder: Path, probes: Path | None) -> bool | None:
    """Whether a picture is in the gallery or a probe, by its folder; None if it is neither."""
    if probes is not None:
        return not file.is_relative_to(probes)
    roles = (_IN_GALLERY.get(part.lower()) for part in file.relative_to(folder).parts)
    return next((role for role in roles if role is not None), None)


def read_market(folder: Path, files: list[Path], probes: Path | None) -> FaceSet:
    """Read Market-1501. Junk is left out, and distractors stay in the gallery as wrong answers."""
    face_set = FaceSet(folder.resolve().name, "market", inputs=[folder, *filter(None, [probes])])
    for file in dict.fromkeys(files):
        role, match = in_gallery(file, folder, probes), MARKET.fullmatch(file.stem)
        if role is None:
            continue
        name = f"{file.parent.name}/{file.name}"
        if not match:
            face_set.leave_out("not named as in Market-1501", name)
        elif (number := int(match[1])) == _JUNK or (number == _DISTRACTOR and not role):
            face_set.leave_out("junk", name)
        else:
            person = STRANGERS if number == _DISTRACTOR else str(number)
            face_set.pictures.append(FacePicture(file, person, role, camera=int(match[2])))
    return face_set
