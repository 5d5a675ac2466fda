"""Chooses protected frames for a person to look at."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

import cv2
import numpy as np

from veilmeter.core.images import Image, to_rgb
from veilmeter.jobs.audit.plan import AuditItem
from veilmeter.media import open_source
from veilmeter.results.audit import FileAudit, Shown
from veilmeter.vision.align.picture import reduced

#: How many frames are shown for each reason, and their longer side.
EACH, SIDE = 12, 960
_Choice = tuple[int, int, Sequence[int] | None]


def sample_frames(
    items: Sequence[AuditItem], files: Sequence[FileAudit], seed: int
) -> Iterator[tuple[Shown, Image]]:
    """Exposed frames and weak finds, each with its box drawn, then frames taken at random."""
    random = np.random.default_rng(seed)
    exposed: Iterator[_Choice] = (
        (index, span.first, span.corners)
        for index, file in enumerate(files)
        for track in file.tracks
        for span in track.spans
        if span.state == "exposed"
    )
    doubtful = [(i, s.frame, s.corners) for i, file in enumerate(files) for s in file.doubtful]
    possible = [(i, s.frame, s.corners) for i, file in enumerate(files) for s in file.possible]
    firsts = np.cumsum([0, *(file.frames for file in files)])
    drawn = np.sort(random.choice(firsts[-1], min(EACH, firsts[-1]), replace=False))
    owners = np.searchsorted(firsts, drawn, "right") - 1
    groups: dict[Literal["exposed", "possible target", "random"], list[_Choice]] = {
        "exposed": list(islice(exposed, EACH)),
        "possible target": [
            c for own in (doubtful, possible) for c in own[:: len(own) // EACH + 1]
        ],
        "random": [(int(i), int(n - firsts[i]), None) for i, n in zip(owners, drawn, strict=True)],
    }
    for why, chosen in groups.items():
        for index, frame, corners in chosen:
            source = open_source(items[index].protected, window=files[index].window)
            (image,) = source.read([frame])
            yield Shown(file=files[index].name, frame=frame, why=why), _marked(image, corners)


def _marked(image: Image, corners: Sequence[int] | None) -> Image:
    marked = reduced(to_rgb(image), SIDE).copy()
    if corners is not None:
        left, top, right, bottom = (round(edge * len(marked) / len(image)) for edge in corners)
        thickness = 1 + max(marked.shape) // 320
        cv2.rectangle(marked, (left - 4, top - 4), (right + 4, bottom + 4), (255, 64, 0), thickness)
    return marked
