"""Renders the videos of a study.

Each arrangement of the versions is one video. Its quarters are thus in step to the frame in any
browser, and no name, size or order of requests can tell one version from another.
"""

import secrets
from collections.abc import Iterator, Sequence
from functools import partial
from io import BytesIO
from itertools import permutations
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from veilmeter.core.boxes import Boxes
from veilmeter.core.images import Image, Size, resized, to_rgb
from veilmeter.execution import Runner, stop_if_cancelled
from veilmeter.filters import Setting, needs_of, parse_settings
from veilmeter.media import Source
from veilmeter.media.canvas import ArrayCanvas
from veilmeter.media.timing import DEFAULT_FPS
from veilmeter.media.writer import write_h264
from veilmeter.pipeline.contexts import runner_for
from veilmeter.pipeline.painting import Cover, Painter
from veilmeter.portrait import FACE, portrait
from veilmeter.web.study.design import POSITIONS, TOP_SCORE, Arrangement

#: Nawaz's background.
GREY = 130
#: Larger footage is shrunk to fit, after filtering: four of these fill a full-HD window.
QUARTER = (768, 576)
_GAP = 12
_CHUNK_FRAMES = 16
_PORTRAIT_QUARTER = (400, 300)


def media_name(suffix: str) -> str:
    return f"{secrets.token_hex(16)}.{suffix}"


def trial_groups(count: int) -> list[list[int]]:
    """Which settings share a trial: up to three, and as evenly as can be."""
    groups = np.array_split(np.arange(count), ceil(count / len(POSITIONS)))
    return [group.tolist() for group in groups]


def render_clip(
    source: Source,
    boxes: Boxes,
    frames: range,
    settings: Sequence[Setting],
    media: Path,
    runner: Runner,
    seed: int,
) -> list[list[Arrangement]]:
    """Every order of each group of settings. Each frame is filtered once, and waits on disk."""
    # No margin, so that raters see the boxes that were scored.
    painters = [Painter(Cover(each, margin=0, seed=seed), source, boxes) for each in settings]
    largest = source.sizes[frames].max(axis=0)
    width, height = largest * min(1, *np.divide(QUARTER, largest))
    quarter = 2 * ceil(width / 2), 2 * ceil(height / 2)
    orders = [list(permutations(group)) for group in trial_groups(len(settings))]
    names = {order: media_name("mp4") for group in orders for order in group}
    # A still, or a clip of a few frames, is held for a second.
    fps = min(source.fps or DEFAULT_FPS, len(frames))

    with TemporaryDirectory(dir=media) as spool:

        def filter_frames(chunk: range) -> None:
            for frame, image in zip(chunk, source.read(chunk), strict=True):
                stop_if_cancelled()
                versions = [image, *(_painted(image, frame, painter) for painter in painters)]
                # By way of memory, since NumPy's own write does not say that a disk is full.
                np.save(saved := BytesIO(), [_fitted(each, quarter) for each in versions])
                Path(spool, f"{frame}.npy").write_bytes(saved.getbuffer())

        def composed(order: tuple[int, ...]) -> Iterator[Image]:
            for frame in frames:
                stop_if_cancelled()
                versions = np.load(Path(spool, f"{frame}.npy"), mmap_mode="r")
                yield _composite([versions[0], *(versions[1 + at] for at in order)])

        def encode(order: tuple[int, ...]) -> None:
            write_h264(media / names[order], composed(order), fps)

        chunks = [frames[at : at + _CHUNK_FRAMES] for at in range(0, len(frames), _CHUNK_FRAMES)]
        filtering = runner_for(needs_of(settings), runner)
        list(filtering.map(filter_frames, chunks, label=f"Filtering {source.name}"))
        list(runner.map(encode, list(names), label=f"Encoding {source.name}"))
    return [
        [Arrangement(file=names[order], shows=[str(settings[i]) for i in order]) for order in group]
        for group in orders
    ]


def _painted(image: Image, frame: int, painter: Painter) -> Image:
    version = image.copy()
    painter.paint(frame, ArrayCanvas(version))
    return version


def _fitted(image: Image, quarter: Size) -> Image:
    """Centred on grey, and shrunk if it is too large."""
    height, width = image.shape[:2]
    if (scale := min(quarter[0] / width, quarter[1] / height)) < 1:
        width, height = max(1, round(width * scale)), max(1, round(height * scale))
        image = resized(image, (width, height))
    fitted = np.full((quarter[1], quarter[0], 3), GREY, np.uint8)
    left, top = (quarter[0] - width) // 2, (quarter[1] - height) // 2
    fitted[top : top + height, left : left + width] = to_rgb(image)
    return fitted


def _composite(quarters: Sequence[Image]) -> Image:
    height, width = quarters[0].shape[:2]
    whole = np.full((2 * height + _GAP, 2 * width + _GAP, 3), GREY, np.uint8)
    for place, quarter in enumerate(quarters):
        top, left = place // 2 * (height + _GAP), place % 2 * (width + _GAP)
        whole[top : top + height, left : left + width] = quarter
    return whole


def render_practice(media: Path) -> Arrangement:
    """Other footage than the study's, with little, some and full protection."""
    settings = parse_settings("gaussian=5,mask=0.8,blank")
    name = media_name("mp4")
    write_h264(media / name, map(_composite, _panned_portrait(settings)), DEFAULT_FPS)
    return Arrangement(file=name, shows=[str(setting) for setting in settings])


def render_check(media: Path, versions: int) -> Arrangement:
    """An attention check, whose scores are written only in its pixels."""
    scores = secrets.SystemRandom().sample(range(TOP_SCORE + 1), versions)
    original = next(_panned_portrait([]))[0]
    quarters = [original]
    for score in scores:
        card = original // 5
        write = partial(cv2.putText, card, fontFace=cv2.FONT_HERSHEY_SIMPLEX, color=(255,) * 3)
        write(text="Attention check", org=(40, 110), fontScale=1.1, thickness=1)
        write(text=f"Choose {score}", org=(40, 195), fontScale=2.1, thickness=3)
        quarters.append(card)
    name = media_name("mp4")
    write_h264(media / name, [_composite(quarters)] * 2, 2)
    return Arrangement(file=name, shows=[str(score) for score in scores])


def _panned_portrait(settings: Sequence[Setting]) -> Iterator[list[Image]]:
    """A pan of two seconds across the portrait: the original, then each version."""
    picture = portrait()
    left, top, right, bottom = FACE
    versions = [picture, *(picture.copy() for _ in settings)]
    for setting, version in zip(settings, versions[1:], strict=True):
        version[top:bottom, left:right] = setting.apply(picture[top:bottom, left:right])
    width, height = _PORTRAIT_QUARTER
    y = (top + bottom - height) // 2
    for x in np.linspace(0, picture.shape[1] - width, 2 * DEFAULT_FPS).astype(int):
        yield [version[y : y + height, x : x + width] for version in versions]
