"""Keeps the footage's pictures beside a report, so that it can be drawn again with them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from veilmeter.core.images import Image
from veilmeter.media.still_writer import save_picture

PICTURES = "figures/pictures"


def save_pictures(pictures: Sequence[Image], report_folder: Path) -> None:
    for number, picture in enumerate(pictures):
        path = report_folder / PICTURES / f"{number:03}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        save_picture(path, picture, compress_level=1)


def load_pictures(report_folder: Path) -> list[Image]:
    pictures = []
    for path in sorted((report_folder / PICTURES).glob("[0-9][0-9][0-9].png")):
        with PIL.Image.open(path) as picture:
            pictures.append(np.array(picture))
    return pictures
