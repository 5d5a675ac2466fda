"""Measures which faces `veilmeter apply` covers, and how much it covers in vain.

    python -m benchmarks.heads [--sets WIDER,Surfer,DragonBaby,FaceOcc1] [--find faces] [--half 1]

Set VEILMETER_TEST_DATA. The cover is read from the written files, so every default counts. A face
is covered if the whole middle of its true box, half its width and height, is. A pixel is covered
in vain if it lies more than a face's longer side from every true box. The rules were chosen on
half 0 of WIDER: its even-numbered photos in name order.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import veilmeter
from benchmarks.timing import data, header, row
from veilmeter.core.geometry import grown
from veilmeter.media import open_source

#: For each kind of output, the highest level that is still the black fill.
BLACK = {".png": 0, ".mp4": 16}


def wider(half):
    """Each photo, its true boxes, and which of them are clear faces."""
    lines, photos = iter(data("WIDER/labels.txt").read_text().splitlines()), {}
    for name in lines:
        photos[name] = np.array([next(lines).split() for _ in range(int(next(lines)))], float)
    for name in sorted(photos)[half::2]:
        _, _, width, _, blur, _, _, invalid, occlusion, _ = photos[name].T
        clear = (invalid == 0) & (width >= 24) & (blur < 2) & (occlusion < 2)
        yield data("WIDER/images") / name, photos[name][:, :4], clear


def covers(path, suffix, options):
    """For each frame, the pixels that `apply` leaves black, and those of them that it blackened."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, f"out{suffix}")
        veilmeter.apply(path, output, jobs=1, **options)
        # A file in which nothing is found is withheld, and counts as uncovered.
        sources = open_source(path), open_source(output if output.exists() else path)
        for before, after in zip(*(each.read(range(len(each))) for each in sources), strict=True):
            black = after.max(axis=2) <= BLACK[suffix]
            yield black, black & (before.max(axis=2) > 2 * BLACK[suffix])


def pixels(box):
    left, top, right, bottom = np.maximum(np.rint([*box[:2], *box[:2] + box[2:]]), 0).astype(int)
    return np.s_[top:bottom, left:right]


def middle_covered(cover, box):
    return cover[pixels(np.r_[box[:2] + box[2:] / 4, box[2:] / 2])].all()


def share_in_vain(cover, true):
    vain = cover.copy()
    for box in grown(true, true[:, 2:].max(axis=1)):
        vain[pixels(box)] = False
    return vain.mean()


def measure_photos(half, options):
    covered, vain = [], []
    for path, true, clear in wider(half):
        ((black, blackened),) = covers(path, ".png", options)
        covered += [middle_covered(black, box) for box in true[clear]]
        vain.append(share_in_vain(blackened, true))
    row(f"WIDER, half {half}", len(covered), covered.count(False), 100 * np.mean(vain))


def measure_clip(name, options):
    true = veilmeter.read_boxes(data(name) / "groundtruth_rect.txt").xywh
    frames = zip(covers(data(name) / "video.mp4", ".mp4", options), true, strict=True)
    results = [
        (middle_covered(black, box), share_in_vain(blackened, box[None]))
        for (black, blackened), box in frames
    ]
    for half, part in enumerate(np.array_split(results, 2)):
        covered, vain = part.T
        row(f"{name}, half {half}", len(part), int((covered == 0).sum()), 100 * vain.mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", default="WIDER,Surfer,DragonBaby,FaceOcc1")
    parser.add_argument("--find", help="as for apply")
    parser.add_argument("--half", type=int, choices=[0, 1], default=1, help="of WIDER")
    arguments = parser.parse_args()
    options = {"find": arguments.find} if arguments.find else {}
    header("Set", "Faces", "Uncovered", "In vain, %")
    for name in arguments.sets.split(","):
        if name == "WIDER":
            measure_photos(arguments.half, options)
        else:
            measure_clip(name, options)


if __name__ == "__main__":
    main()
