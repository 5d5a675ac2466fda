"""The plain OpenCV and PyAV script for each job, on all cores: a peer where it does the same job,
and a floor where it only decodes or encodes.

    python -m benchmarks.peers JOB ARGUMENT...
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

CORES = len(os.sched_getaffinity(0))


def images(path):
    return sorted(path.iterdir()) if path.is_dir() else [path] if path.suffix == ".jpg" else []


def decoded(path):
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        yield from container.decode(video=0)


def each_frame(path, function):
    """Call `function(number, BGR picture)` on a pool, a few frames ahead."""
    cv2.setNumThreads(1 if path.is_dir() or not images(path) else CORES)

    def call(number, item):
        picture = (
            cv2.imread(str(item)) if isinstance(item, Path) else item.to_ndarray(format="bgr24")
        )
        function(number, picture)

    items = enumerate(images(path) or decoded(path))
    with ThreadPoolExecutor(CORES) as pool:
        while batch := list(islice(items, 16)):
            list(pool.map(call, *zip(*batch, strict=True)))


def evaluate(path, boxes):
    from benchmarks.baseline import careful

    rows = np.loadtxt(boxes, delimiter=",", ndmin=2).round().astype(int)

    def score(number, picture):
        for x, y, width, height in rows[rows[:, 0] == number + 1, 2:6] - (1, 1, 0, 0):
            careful(picture[y : y + height, x : x + width], ["blur", "pixelate"])

    each_frame(path, score)


def track(path):
    """OpenCV's YuNet, at one scale and with no linking."""
    model = str(Path(os.environ["VEILMETER_MODELS"], "face_detection_yunet_2023mar.onnx"))
    idle = [cv2.FaceDetectorYN.create(model, "", (320, 320)) for _ in range(CORES)]

    def detect(_, picture):
        detector = idle.pop()
        detector.setInputSize(picture.shape[1::-1])
        detector.detect(picture)
        idle.append(detector)

    each_frame(path, detect)


def transcode(path, out, codec, options):
    if images(path):
        out.mkdir(exist_ok=True)
        each_frame(path, lambda number, picture: cv2.imwrite(str(out / f"{number}.jpg"), picture))
        return
    with av.open(str(out.with_suffix(".mp4")), "w") as copy:
        stream = copy.add_stream(str(codec), 25, json.loads(str(options)))
        stream.codec_context.thread_type = "AUTO"
        for number, frame in enumerate(decoded(path)):
            if number == 0:
                stream.width, stream.height = frame.width, frame.height
            frame.pict_type = 0
            copy.mux(stream.encode(frame))
        copy.mux(stream.encode(None))


def decode(*paths):
    for path in paths:
        if images(path):
            each_frame(path, lambda *_: None)
        else:
            sum(1 for _ in decoded(path))


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
