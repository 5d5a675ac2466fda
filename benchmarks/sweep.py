"""Nawaz's sweep on ETH Sunnyday beside the baseline scripts, and `utility` beside `cv2.quality`.

    python -m benchmarks.sweep

The slow scripts run on an even sample of boxes, and their time is scaled by the boxes' area.
Veilmeter runs on the whole sequence, and also computes D and the intervals.
"""

import shutil
import tempfile
import timeit
from pathlib import Path

import cv2
import numpy as np

import veilmeter
from benchmarks import baseline
from benchmarks.timing import CORES, VEILMETER, data, header, process, row, seconds
from veilmeter.api.evaluate import DEFAULT_FILTERS
from veilmeter.portrait import portrait


def script_seconds(script, filters, every):
    sequence = data("ETH-Sunnyday")
    boxes = veilmeter.read_boxes(sequence / "gt/gt.txt")
    boxes = boxes[~boxes.ignore]
    corners = boxes.corners((640, 480))
    areas = (corners[:, 2:] - corners[:, :2]).prod(axis=1)
    # Taken evenly from the boxes in order of area, and largest first, so that no core idles.
    sample = np.argsort(-areas)[every // 2 :: every]
    if every == 1:
        groups = [np.flatnonzero(boxes.frame == frame) for frame in np.unique(boxes.frame)]
    else:
        groups = sample[:, None]
    tasks = [(sequence / f"img1/{boxes.frame[g[0]] + 1:06}.jpg", corners[g]) for g in groups]
    elapsed = seconds(baseline.run, script, filters.split(","), tasks, CORES)
    return elapsed * areas.sum() / areas[sample].sum()


def sweeps(scratch):
    sequence = data("ETH-Sunnyday")
    header("Sweep", "Script", "Its s", "Library", "Command", "Command and report", "MB")
    for filters, scripts in (
        (DEFAULT_FILTERS, [(baseline.plain, 60)]),
        ("blur,pixelate", [(baseline.plain, 12), (baseline.careful, 1)]),
    ):
        library = seconds(veilmeter.evaluate, sequence, filters=filters)
        line = *VEILMETER, "evaluate", sequence, "--filters", filters
        command, reporting = process(*line), process(*line, "-o", scratch)
        shutil.rmtree(scratch)
        for script, every in scripts:
            theirs = script_seconds(script, filters, every)
            times = library, command.seconds, reporting.seconds
            ours = (f"{each:.1f} s, {theirs / each:.1f}x" for each in times)
            row(filters, script.__name__, theirs, *ours, round(reporting.megabytes))


def utility():
    cv2.setNumThreads(1)
    header("`utility(a, b)`, grey", "`cv2.quality`, µs", "Veilmeter, µs", "Speed-up")
    for size in ((32, 80), (64, 160), (256, 256), (640, 480), (1920, 1080)):
        a = cv2.resize(portrait()[..., 1], size)
        pair = a, cv2.blur(a, (7, 7))
        calls = max(2, 2_000_000 // a.size)
        theirs, ours = (
            min(timeit.repeat(lambda f=f, p=pair: f(*p), number=calls, repeat=7)) / calls * 1e6
            for f in (cv2.quality.QualitySSIM_compute, veilmeter.utility)
        )
        row("{}x{}".format(*size), theirs, ours, theirs / ours)


def start_up(scratch):
    header("Start-up", "Seconds")
    row("`veilmeter --help`", min(process(*VEILMETER, "--help").seconds for _ in range(5)))
    cache = ["env", f"NUMBA_CACHE_DIR={scratch / 'numba'}"]
    for name in ("first demo, with compilation", "demo"):
        row(name, process(*cache, *VEILMETER, "demo", "-o", scratch / "demo").seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        start_up(Path(temporary))
        veilmeter.evaluate(portrait()[:64, :64], whole_frame=True, intensity=9)  # loads the kernels
        sweeps(Path(temporary, "out"))
    utility()
