"""Times every command and its library call beside a peer or a floor, on untuned inputs.

    python -m benchmarks.commands [part of an input's name, or "others"]

A command and its peer are whole processes. The library call is made in a process that has already
loaded everything. No peer draws a report, so `report` is timed on its own.
"""

import json
import logging
import sys
import tempfile
from pathlib import Path

import veilmeter
from benchmarks.inputs import INPUTS, scene, video
from benchmarks.timing import VEILMETER, data, header, process, row, seconds
from veilmeter.media import open_source
from veilmeter.media.encoding import choose_encoding

PEER = [sys.executable, "-m", "benchmarks.peers"]


def encoder(source):
    """The codec and options that `apply` uses."""
    if source.suffix != ".mp4":
        return "-", "-"
    opened = open_source(source)
    layout = opened.tracks[0].layout
    encoding = choose_encoding(source, layout, tuple(opened.sizes[0]))
    return encoding.codec, json.dumps(encoding.options)


def jobs(source, boxes):
    """Each job's name, library call, command line, and its peer's name and command line."""
    work = boxes.parent
    out = work / f"out{source.suffix}"
    write = ["-o", out, "--overwrite"]
    return [
        (
            "evaluate, blur and pixelate",
            lambda: veilmeter.evaluate(source, boxes, filters="blur,pixelate"),
            ["evaluate", source, "--boxes", boxes, "--filters", "blur,pixelate"],
            ("`cv2.quality` script", "evaluate", source, boxes),
        ),
        (
            "track",
            lambda: veilmeter.track(source, find="faces"),
            ["track", source, "--find", "faces", "-o", work / "found.txt", "--overwrite"],
            ("OpenCV's YuNet", "track", source),
        ),
        (
            "apply, given boxes",
            lambda: veilmeter.apply(source, out, boxes=boxes, overwrite=True),
            ["apply", source, "--boxes", boxes, *write],
            ("floor: transcode", "transcode", source, work / "copy", *encoder(source)),
        ),
        (
            "audit, no search",
            lambda: veilmeter.audit(source, out, boxes, search=False),
            ["audit", source, out, "--boxes", boxes, "--no-search"],
            ("floor: decode both", "decode", source, out),
        ),
    ]


def footage(names):
    header("Input", "Job", "Library, s", "Command, s", "MB", "Beside", "Its s", "Ratio")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for job, call, line, (peer, *peer_line) in jobs(*INPUTS[name](Path(folder))):
                library, ours = seconds(call), process(*VEILMETER, *line)
                theirs = process(*PEER, *peer_line).seconds
                cells = library, ours.seconds, round(ours.megabytes), peer, theirs
                row(name, job, *cells, theirs / ours.seconds)


def others(work):
    """The commands whose time is mostly start-up, beside Python importing NumPy and OpenCV."""
    source, boxes = video(work, *scene((640, 360), 50, [50, 70, 90, 60], 4))
    result, study = work / "result", work / "study"
    veilmeter.evaluate(source, boxes, filters="blur,pixelate", out=result)
    header("Job", "Library, s", "Command, s", "MB")
    row("floor: `import numpy, cv2`", "", process(sys.executable, "-c", "import cv2").seconds, "")
    for job, call, line in (
        (
            "faces, London, 3 settings",
            lambda: veilmeter.faces(data("London"), filters="blank,mask=0.9,pixelate=25%"),
            ["faces", data("London"), "--filters", "blank,mask=0.9,pixelate=25%"],
        ),
        ("recommend", lambda: veilmeter.recommend(result), ["recommend", result]),
        (
            "report",
            lambda: veilmeter.report(result, out=work / "r1"),
            ["report", result, "-o", work / "r2"],
        ),
        (
            "preview",
            lambda: veilmeter.preview(source, boxes),
            ["preview", source, "--boxes", boxes, "-o", work / "sheet.png"],
        ),
        (
            "study create, 50 frames",
            lambda: veilmeter.study.create(source, study, boxes),
            ["study", "create", source, "--boxes", boxes, "-o", work / "study2"],
        ),
    ):
        library, ours = seconds(call), process(*VEILMETER, *line)
        row(job, library, ours.seconds, round(ours.megabytes))


def warm_up(work):
    for _, call, *_ in jobs(*video(work, *scene((320, 240), 5, [60], 1))):
        call()


if __name__ == "__main__":
    logging.disable()
    wanted = "".join(sys.argv[1:2])
    with tempfile.TemporaryDirectory() as temporary:
        warm_up(Path(temporary))
        if chosen := [name for name in INPUTS if wanted in name]:
            footage(chosen)
        if wanted in "others":
            others(Path(temporary))
