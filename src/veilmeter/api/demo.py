"""The `demo` call: a whole evaluation that needs no footage and no download."""

from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from veilmeter.api.evaluate import evaluate
from veilmeter.core.boxes import Boxes
from veilmeter.core.options.declare import takes
from veilmeter.core.options.shared import ThreadOptions
from veilmeter.media import Source, open_source
from veilmeter.portrait import FACE, portrait
from veilmeter.results.base import Result
from veilmeter.results.evaluate import EvaluateResult
from veilmeter.results.load import load_result

NAME = "demo portrait"
FRAMES = 25
FRAME_SIZE = (320, 240)


@takes(ThreadOptions)
def demo(out: str | PathLike[str] = "veilmeter-demo", *, options: ThreadOptions) -> EvaluateResult:
    """Run the default sweep on a short clip made from a public-domain portrait.

    It replaces an earlier demo in `out`, and any other result only with `overwrite`.
    """
    clip, boxes = demo_clip()
    overwrite = options.overwrite or _holds_a_demo(Path(out))
    return evaluate(clip, boxes, out=out, **vars(options) | {"overwrite": overwrite})


def demo_clip() -> tuple[Source, Boxes]:
    """The portrait crossing the frame as it comes nearer, and its face's box in each frame."""
    picture = cv2.GaussianBlur(portrait(), (0, 0), 0.8)  # so that shrinking it does not alias
    corner, size = np.array(FACE[:2]), np.subtract(FACE[2:], FACE[:2])
    frames, boxes = [], []
    for progress in np.linspace(0, 1, FRAMES):
        scale = 0.25 + 0.25 * progress
        place = np.array([50 + 110 * progress, 70 + 8 * np.sin(9 * progress)])
        warp = np.column_stack([np.eye(2) * scale, place - scale * corner])
        frames.append(cv2.warpAffine(picture, warp, FRAME_SIZE, borderValue=(130, 130, 130)))
        boxes.append([*place, *(scale * size)])
    clip = open_source(np.stack(frames))
    clip.name = NAME
    return clip, Boxes.of(np.arange(FRAMES), boxes, track=1)


def _holds_a_demo(folder: Path) -> bool:
    if not (folder / Result.FILE).exists():
        return False
    return [(given.name, given.size) for given in load_result(folder).inputs] == [(NAME, None)]
