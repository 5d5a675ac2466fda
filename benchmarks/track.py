"""Compares `veilmeter apply`, finding the faces itself, with deface's default on 1080p clips.

    python -m benchmarks.track --deface PATH [--frames 120] [--clips large,small,brief]

Install deface 1.5 with onnx and onnxruntime in an environment of its own, and set
VEILMETER_TEST_DATA. Both tools are timed as whole processes on all cores. A face is uncovered if
the middle of its true box is not black in the output; for that count, deface runs again with
`--replacewith solid`, which fills the rectangle around the ellipse that it blurs by default.
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import CORES, VEILMETER, data, header, process, row
from veilmeter import Boxes, read_boxes
from veilmeter.core.images import resized
from veilmeter.media import open_source
from veilmeter.media.writer import write_h264

WIDTH, HEIGHT = 1920, 1080
#: In the aligned London portraits: the head and shoulders, and the face's box within them.
HEAD, FACE = np.s_[40:420, 95:355], np.array([58, 95, 143, 202])


def large(count):
    """FaceOcc1, enlarged, around the stretch in which the book hides most of the face."""
    source, scale, left = open_source(data("FaceOcc1/video.mp4")), HEIGHT / 288, 300
    first = int(np.clip(545 - count // 2, 0, max(len(source) - count, 0)))
    numbers = range(first, min(first + count, len(source)))
    true = read_boxes(data("FaceOcc1/groundtruth_rect.txt")).xywh[numbers]
    frames = (
        np.pad(resized(image, (WIDTH - 2 * left, HEIGHT)), [(0, 0), (left, left), (0, 0)], "edge")
        for image in source.read(numbers)
    )
    return frames, Boxes.of(range(len(true)), true * scale + [left, 0, 0, 0])


def small(count):
    """Eighteen faces from 12 to 48 pixels wide, drifting for the whole clip."""
    widths = np.geomspace(12, 48, 18)
    return _pasted(count, [(range(count), width, cell) for cell, width in enumerate(widths)])


def brief(count):
    """A new face from 14 to 130 pixels wide in every other frame, each for one to three frames."""
    random = np.random.default_rng(0)
    visits = [
        (range(start, min(start + 1 + index % 3, count)), 14 * 9.3 ** random.random(), 7 * index)
        for index, start in enumerate(range(0, count, 2))
    ]
    return _pasted(count, visits)


def _pasted(count, visits):
    """London portraits, each in one cell of a 6x3 grid, on a pan across MOT17-02's street."""
    street = resized(next(open_source(data("MOT17-02/img1")).read([0])), (2304, 1296))
    portraits = sorted(data("London").glob("*/*"))[::2]
    placed = [[] for _ in range(count)]
    numbers, boxes = [], []
    for person, (frames, width, cell) in enumerate(visits):
        scale = width / FACE[2]
        head = cv2.imread(str(portraits[person % len(portraits)]), cv2.IMREAD_COLOR_RGB)[HEAD]
        head = resized(head, (round(head.shape[1] * scale), round(head.shape[0] * scale)))
        room = np.array([WIDTH / 6, HEIGHT / 3]) - head.shape[1::-1]
        for frame in frames:
            drift = (1 + np.sin(frame / np.array([31, 43]) + person)) / 2
            x, y = np.array([cell % 6 * WIDTH / 6, cell // 6 % 3 * HEIGHT / 3]) + room * drift
            placed[frame].append((head, int(x), int(y)))
            numbers.append(frame)
            boxes.append(FACE * scale + [int(x), int(y), 0, 0])

    def draw(frame):
        left, top = (round(reach * (1 + np.sin(frame / 50))) for reach in (192, 108))
        image = street[top : top + HEIGHT, left : left + WIDTH].copy()
        for head, x, y in placed[frame]:
            image[y : y + head.shape[0], x : x + head.shape[1]] = head
        return image

    return map(draw, range(count)), Boxes.of(numbers, boxes)


def uncovered(video, true):
    """How many frames, and how many faces in them, were left uncovered."""
    source, missed = open_source(video), []
    for frame, image in enumerate(source.read(range(len(source)))):
        image = resized(image, (WIDTH, HEIGHT))  # deface stretches 1080 rows to 1088
        for x, y, width, height in true.xywh[true.frame == frame]:
            middle = cv2.getRectSubPix(image, (3, 3), (x + width / 2, y + height / 2))
            missed += [frame] * int(middle.mean() > 12)
    return f"{len(set(missed))} ({len(missed)})"


def main():
    clips = {clip.__name__: clip for clip in (large, small, brief)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--deface", default="deface", help="deface's executable")
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--clips", default=",".join(clips))
    parser.add_argument("--no-timing", action="store_true", help="only count what is uncovered")
    arguments = parser.parse_args()
    print(f"{arguments.frames} frames of 1080p, {CORES} cores. Uncovered: frames (faces).")
    names = ["Clip", "Faces", "Uncovered", "by deface"]
    header(*names, *([] if arguments.no_timing else ["s", "deface s", "Speed-up", "MB"]))
    for name in arguments.clips.split(","):
        with tempfile.TemporaryDirectory() as folder:
            clip, ours, theirs = (Path(folder, f"{n}.mp4") for n in ("in", "ours", "theirs"))
            frames, true = clips[name](arguments.frames)
            write_h264(clip, frames, 25, crf=20)
            process(arguments.deface, clip, "-o", theirs, "--replacewith", "solid")
            run = process(*VEILMETER, "apply", clip, "--find", "faces", "-o", ours)
            cells = [name, len(true), uncovered(ours, true), uncovered(theirs, true)]
            if not arguments.no_timing:
                peer = process(arguments.deface, clip, "-o", theirs)
                cells += [run.seconds, peer.seconds, peer.seconds / run.seconds, run.megabytes]
            row(*cells)


if __name__ == "__main__":
    main()
