"""How `evaluate` grows with length and cores, and what a chunk costs on threads and on Dask.

python -m benchmarks.scaling
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from distributed import LocalCluster

import veilmeter
from benchmarks.inputs import scene, video
from benchmarks.timing import CORES, VEILMETER, data, header, process, row, seconds
from veilmeter.annotations import write_mot
from veilmeter.execution import Runner, fingerprint
from veilmeter.jobs.evaluate.totals import Totals
from veilmeter.media import open_source
from veilmeter.pipeline.scored import ScoredBoxes

INTENSITY = "5:95:10"


def repeated(folder, times):
    """ETH Sunnyday, played several times in a row."""
    images = sorted(data("ETH-Sunnyday/img1").iterdir())
    boxes = veilmeter.read_boxes(data("ETH-Sunnyday/gt/gt.txt"))
    boxes = boxes[~boxes.ignore]
    for part in ("img1", "gt"):
        (folder / part).mkdir(parents=True)
    for number, image in enumerate(images * times, 1):
        (folder / f"img1/{number:06}.jpg").symlink_to(image)
    turn = np.repeat(np.arange(times), len(boxes))
    frame, track = np.tile(boxes.frame, times), np.tile(boxes.track, times)
    xywh = np.tile(boxes.xywh, (times, 1))
    write_mot(
        veilmeter.Boxes.of(frame + turn * len(images), xywh, track + 100 * turn),
        folder / "gt/gt.txt",
    )
    return folder


def growth(work):
    header(f"`evaluate`, five filters at {INTENSITY}", "Threads", "Seconds", "Peak MB")

    def run(title, jobs, *arguments):
        done = process(*VEILMETER, "evaluate", *arguments, "--intensity", INTENSITY, "--jobs", jobs)
        row(title, jobs, done.seconds, round(done.megabytes))

    for jobs in (1, CORES):
        done = process(*VEILMETER, "evaluate", data("ETH-Sunnyday"), "--jobs", jobs)
        row("ETH Sunnyday, all 100 intensities", jobs, done.seconds, round(done.megabytes))
    once, tenfold = repeated(work / "1", 1), repeated(work / "10", 10)
    run("ETH Sunnyday", 1, once)
    run("ETH Sunnyday", CORES, once)
    run("ten times as long", CORES, tenfold)
    for frames in (100, 1000):
        source, boxes = video(work, *scene((1920, 1080), frames, [40, 80], 2))
        run(f"1080p video, {frames:,} frames", CORES, source, "--boxes", boxes)
    run("1080p, 4 whole frames", CORES, source, "--whole-frame", "--frames", "0:3")


def chunk_costs(work):
    """What the coordinating process spends on each chunk, which is what cannot be shared out."""
    scores = np.random.default_rng(0).random((6, 302, 3), np.float32)
    count = 2000

    def nothing(_):
        return {"scores": scores}

    def per_chunk(**place):
        with Runner(output=work / "out", **place) as runner:
            return seconds(list, runner.resumable(nothing, range(count), fingerprint, label=""))

    header("For each chunk of 6 boxes and 302 settings", "ms")
    row("threads: hand out, collect and store", 1e3 * per_chunk() / count)
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=CORES, threads_per_worker=1, **options) as cluster:
        row("Dask: the same", 1e3 * per_chunk(scheduler=cluster.scheduler_address) / count)
    boxes = veilmeter.Boxes.of(np.arange(6 * count) // 6, [[0, 0, 1, 1]] * 6 * count)
    targets = ScoredBoxes.of(open_source(np.zeros((count, 8, 8), np.uint8)), boxes, "given")
    totals = Totals(targets, [list(range(302))], work, 0, per_box=False)
    row(
        "add to the totals",
        1e3 * seconds(lambda: [totals.add(scores) for _ in range(count)]) / count,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for part in (growth, chunk_costs):
            if part.__name__ in (sys.argv[1:] or part.__name__):
                part(Path(temporary))
