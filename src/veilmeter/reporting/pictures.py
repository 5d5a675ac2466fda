"""Keeps the footage's pictures beside a report, so that it can be drawn again with them."""

from collections.abc import Sequence
from pathlib import Path

from veilmeter.core.images import Image
from veilmeter.media.still import read_pixels
from veilmeter.media.still_writer import save_picture

PICTURES = "figures/pictures"


def save_pictures(pictures: Sequence[Image], report_folder: Path) -> None:
    for number, picture in enumerate(pictures):
        path = report_folder / PICTURES / f"{number:03}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        save_picture(path, picture, compress_level=1)


def load_pictures(report_folder: Path) -> list[Image]:
    paths = sorted((report_folder / PICTURES).glob("[0-9][0-9][0-9].png"))
    return [picture for path in paths for picture in read_pixels(path, [0])]
