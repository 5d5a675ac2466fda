"""What the recognisers can do with faces that `audit` calls exposed, obscured or removed.

    python -m benchmarks.audit_calibration [--rows]

Every face of London (a picture of each person is the gallery, the other the probe) and of the
first 20 people of ORL (two pictures each) is treated, encoded with H.264, and judged. The naive
attacker matches it with the clear gallery after stretching its contrast; the parrot matches it
with a gallery that had the same treatment.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import data, header, row
from veilmeter.core.images import resized, to_rgb
from veilmeter.filters import parse_settings
from veilmeter.jobs.audit.judging import judge_target
from veilmeter.media import footage_files, open_source
from veilmeter.media.orientation import Orientation
from veilmeter.media.writer import write_h264
from veilmeter.results.audit import STATES
from veilmeter.vision.align.picture import ArrayPicture
from veilmeter.vision.align.placement import Placed, Placement
from veilmeter.vision.align.reading import read_pictures
from veilmeter.vision.detect import YuNet
from veilmeter.vision.recognize import Face
from veilmeter.vision.recognize.choice import choose_recognizers

BUILT_IN = (
    "blank,mask=0.9,mask=0.97,mask=0.99,pixelate=8%,pixelate=12%,pixelate=16%,pixelate=20%,"
    "pixelate=25%,pixelate=34%,pixelate=50%,blur=15%,blur=25%,blur=35%,blur=50%,blur=75%"
)
WIDTHS, CRF = (32, 96), 23


def leaving(top, bottom):
    def treat(face):
        rows = np.arange(len(face)) / len(face)
        return face * ((rows >= top) & (rows < bottom))[:, None, None]

    return treat


def treatments():
    random = np.random.default_rng(0)
    return {str(setting): setting.apply for setting in parse_settings(BUILT_IN, "1")} | {
        "clear": np.copy,
        "inverted": np.invert,
        "mirrored": np.fliplr,
        "upper half left": leaving(0, 0.5),
        "eyes left": leaving(0.3, 0.5),
        "mouth left": leaving(0.68, 1),
        "top fifth left": leaving(0, 0.2),
        "side fifth left": lambda face: leaving(0, 0.2)(face.swapaxes(0, 1)).swapaxes(0, 1),
        "grey fill": lambda face: np.full_like(face, 128),
        "noise": lambda face: random.integers(0, 256, face.shape, np.uint8),
    }


def faces_of(name):
    """Each person's gallery face, then each one's probe."""
    people = sorted(folder for folder in data(name).iterdir() if folder.is_dir())
    files = [footage_files(folder) for folder in (people[:20] if name == "ORL" else people)]
    detector = YuNet()
    for file in [each[0] for each in files] + [each[-1] for each in files]:
        image = to_rgb(next(open_source(file).read([0])))
        if name != "ORL":
            left, top, width, height = detector(image).xywh[0].round().astype(int)
            image = image[top : top + height, left : left + width]
        yield image


def sheet(faces, boxes):
    width, height = np.max(boxes, axis=0)[2:] + 7
    canvas = np.full((height, width, 3), 90, np.uint8)
    for face, (left, top, right, bottom) in zip(faces, boxes, strict=True):
        canvas[top:bottom, left:right] = face
    return canvas


def hits(recognizers, gallery, probes):
    """For each recogniser, each probe's credit; a tie is shared."""
    credits = []
    for recognizer, known, unknown in zip(recognizers, gallery, probes, strict=True):
        likeness = recognizer.train(known, np.arange(len(known)))(unknown)
        best = np.isclose(likeness, likeness.max(axis=1, keepdims=True))
        credits.append(best.diagonal() / best.sum(axis=1))
    return credits


def trials(faces, width, scratch):
    """Each treatment's name, the probes' states, and their credits by attacker and recogniser."""
    size, count = (width, width * 5 // 4), len(faces) // 2
    faces = [resized(face, size) for face in faces]
    # In no order, so that a person's two faces do not share their place on the codec's grid.
    places = np.random.default_rng(0).permutation(len(faces)).tolist()
    starts = [(7 + i % 10 * (size[0] + 14), 7 + i // 10 * (size[1] + 14)) for i in places]
    boxes = [(x, y, x + size[0], y + size[1]) for x, y in starts]
    original = ArrayPicture(sheet(faces, boxes))
    placement = Placement(original.size, original.size, Orientation(), (1, 1))
    recognizers = choose_recognizers(["pca", "lbp", "dlib"]).at_size(size)

    def described(regions):
        stretched = [Face(cv2.normalize(r, None, 0, 255, cv2.NORM_MINMAX)) for r in regions]
        return [recognizer.describe(stretched) for recognizer in recognizers]

    clear = described(faces[:count])
    for name, treat in treatments().items():
        write_h264(scratch, [sheet([treat(face.copy()) for face in faces], boxes)], 25, crf=CRF)
        (picture,) = read_pictures(open_source(scratch), [0])
        judged = [judge_target(original, Placed(picture, placement), box) for box in boxes]
        seen = described([after for _, _, after in judged])
        gallery, probes = [f[:count] for f in seen], [f[count:] for f in seen]
        credits = [hits(recognizers, known, probes) for known in (clear, gallery)]
        yield name, np.array([finding.state for finding, _, _ in judged[count:]]), np.array(credits)
        scratch.unlink()


def rates(credits):
    """The deep recogniser's naive rank-1, and the best of any for each attacker."""
    means = credits.mean(axis=2)
    return float(means[0, 2]), float(means[0].max()), float(means[1].max())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", action="store_true", help="also print each treatment")
    every_row = parser.parse_args().rows
    header(
        "Faces", "Width", "State", "Probes", "dlib, naive", "Best naive", "Best parrot", "Chance"
    )
    details = []
    for name in ("London", "ORL"):
        faces = list(faces_of(name))
        for width in WIDTHS:
            by_state = defaultdict(list)
            with tempfile.TemporaryDirectory() as scratch:
                for treatment, states, credits in trials(faces, width, Path(scratch, "out.mp4")):
                    counts = Counter(states.tolist())
                    details.append(
                        (name, width, treatment, *map(counts.__getitem__, STATES), *rates(credits))
                    )
                    for state in STATES:
                        by_state[state].append(credits[..., states == state])
            for state in STATES:
                credits = np.concatenate(by_state[state], axis=2)
                row(name, width, state, credits.shape[2], *rates(credits), 2 / len(faces))
    if every_row:
        header("Faces", "Width", "Treatment", *STATES, "dlib, naive", "Best naive", "Best parrot")
        for cells in details:
            row(*cells)


if __name__ == "__main__":
    main()
