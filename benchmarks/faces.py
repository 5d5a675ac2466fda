"""How fast `faces` trains and matches, beside a loop over `cv2.face`; and how it scales.

    python -m benchmarks.faces [peer] [orl] [thousand] [tenfold]

`peer` runs Korshunov's sweep on ORL with PCA, LDA and LBP for the naive and parrot attackers, on
faces that are already filtered. Both sides get every core, a setting to a thread. The others time
the whole command. Their large sets are blends of ORL's faces: they test speed, and no rate.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import CORES, VEILMETER, data, header, process, row, seconds
from veilmeter.filters import parse_settings
from veilmeter.vision.recognize import Face
from veilmeter.vision.recognize.classical import Lbp, Lda, Pca

SWEEP = "gaussian=3:23:2,pixelate=2:22:2,mask=0.1:0.9:0.1"
CLASSICAL = ["--cropped", "--recognizers", "pca,lda,lbp"]
PEOPLE = np.repeat(np.arange(40), 5)


def orl_faces():
    """(person, picture, row, column)"""
    files = [[data("ORL") / f"s{p}/{n}.pgm" for n in range(1, 11)] for p in range(1, 41)]
    return np.array([[cv2.imread(str(f), cv2.IMREAD_GRAYSCALE) for f in own] for own in files])


def with_opencv(create):
    def train(gallery):
        model = create()
        model.train(gallery, PEOPLE.astype(np.int32))
        return model

    return train, lambda models, probes: [[m.predict(p)[0] for p in probes] for m in models]


def with_veilmeter(recognizer):
    def describe(images):
        return recognizer.describe([Face(image) for image in images])

    def predict(matchers, probes):
        features = describe(probes)
        return [PEOPLE[match(features).argmax(axis=1)] for match in matchers]

    return lambda gallery: recognizer.train(describe(gallery), PEOPLE), predict


def peer():
    faces = orl_faces()
    gallery, probes = ([*part.reshape(-1, 112, 92)] for part in (faces[:, :5], faces[:, 5:]))
    filtered = [
        ([setting.apply(face) for face in gallery], [setting.apply(face) for face in probes])
        for setting in parse_settings(SWEEP)
    ]

    def sweep(train, predict):
        clear = train(gallery)
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(lambda pair: predict([clear, train(pair[0])], pair[1]), filtered))

    cv2.setNumThreads(1)
    threadpool_limits(1)
    header(f"{len(filtered)} settings, {CORES} cores", "cv2.face, s", "Veilmeter, s", "Ratio")
    totals = np.zeros(2)
    for kind, create in (
        (Pca, cv2.face.EigenFaceRecognizer_create),
        (Lda, cv2.face.FisherFaceRecognizer_create),
        (Lbp, cv2.face.LBPHFaceRecognizer_create),
    ):
        ours = seconds(sweep, *with_veilmeter(kind((92, 112))), repeats=2)
        theirs = seconds(sweep, *with_opencv(create))
        totals += theirs, ours
        row(kind.name, theirs, ours, theirs / ours)
    row("all three", *totals, totals[0] / totals[1])


def write_blends(folder, people, pictures):
    faces, random = orl_faces(), np.random.default_rng(0)
    for person in range(people):
        parents = random.choice(40, 3, replace=False)
        weights = random.dirichlet([3, 3, 3])
        (folder / str(person)).mkdir()
        for number in range(pictures):
            blend = np.tensordot(weights, faces[parents, random.integers(10, size=3)], 1)
            cv2.imwrite(str(folder / str(person) / f"{number}.pgm"), blend.astype(np.uint8))


def command(title, folder, *options):
    run = process(*VEILMETER, "faces", folder, *options)
    row(title, run.seconds, run.megabytes)


def orl():
    header("ORL, the default sweep", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as out:
        command("PCA, LDA and LBP, with the report", data("ORL"), *CLASSICAL, "-o", out)
    command("every recogniser at hand", data("ORL"), "--cropped")


def thousand():
    header("1,000 people x 4 pictures; PCA, LDA and LBP", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        write_blends(Path(folder), 1000, 4)
        command("clear faces and 1 setting", folder, *CLASSICAL, "--filters", "pixelate=8")
        command("clear faces and 5 settings", folder, *CLASSICAL, "--filters", "pixelate=4:20:4")


def tenfold():
    header("7 settings; PCA, LDA and LBP", "Seconds", "Peak MB")
    for people, jobs in ((40, CORES), (400, CORES), (400, 1)):
        with tempfile.TemporaryDirectory() as folder:
            write_blends(Path(folder), people, 10)
            options = *CLASSICAL, "--filters", "pixelate=4:22:3", "--jobs", jobs
            command(f"{people} people x 10, {jobs} threads", folder, *options)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, orl, thousand, tenfold)}
    for name in sys.argv[1:] or parts:
        parts[name]()
