"""How quickly `review` opens, steps, jumps and edits in an hour of 1080p with 2,000 tracks.

python -m benchmarks.review [FOLDER]

The hour is a short clip's packets over and over. FOLDER keeps it for the next run.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import av
import httpx
import numpy as np

from benchmarks.inputs import scene
from benchmarks.timing import VEILMETER, header, row, seconds
from veilmeter.annotations.targets_file import dump_targets
from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.targets import Targets
from veilmeter.pipeline.inputs import sha256

FPS, SIZE, BITS_A_SECOND = 25, (1920, 1080), 4_000_000
#: A keyframe every two seconds, as cameras write. A jump decodes from the one before it.
CLIP_FRAMES, FRAMES = 2 * FPS, 3600 * FPS
TRACKS, TRACK_FRAMES = 2000, 4 * FPS
#: Between a person's key presses.
PAUSE = 0.1


def write_hour(path):
    with av.open(clip := path.with_name("clip.mp4"), "w") as container:
        options = {"preset": "veryfast", "g": str(CLIP_FRAMES)}
        settings = {"width": SIZE[0], "height": SIZE[1], "bit_rate": BITS_A_SECOND}
        stream = container.add_stream("libx264", FPS, options, **settings)
        for image in scene(SIZE, CLIP_FRAMES, [120, 80, 50], 3)[0]:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
        container.mux(stream.encode())
    with av.open(path, "w") as hour:
        for start in range(0, FRAMES, CLIP_FRAMES):
            with av.open(clip) as short:
                if not start:
                    stream = hour.add_stream_from_template(short.streams.video[0])
                for packet in (each for each in short.demux() if each.size):
                    later = int(start / FPS / packet.time_base)
                    packet.pts, packet.dts = packet.pts + later, packet.dts + later
                    packet.stream = stream
                    hour.mux(packet)


def write_targets(path, video, rng):
    track, age = np.divmod(np.arange(TRACKS * TRACK_FRAMES), TRACK_FRAMES)
    frames = rng.integers(FRAMES - TRACK_FRAMES, size=TRACKS)[track] + age
    starts = rng.uniform([0, 0, 30, 40], [1700, 900, 120, 150], (TRACKS, 4))
    xywh = (starts[track] + age[:, None] * [0.71, 0.23, 0, 0]).round(2)
    score = rng.uniform(0.5, 1, TRACKS).round(3)[track]
    boxes = Boxes.of(frames, xywh, track + 1, score=score, origin=Origin.FOUND)
    targets = Targets(boxes.with_all(label="faces").sorted(), searched=("faces",))
    path.write_text(dump_targets(targets, sha256([video])))


def measure(video, targets, rng):
    command = [*VEILMETER, "review", video, "-o", targets, "--no-browser"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().strip()
            use(httpx.Client(base_url=f"{link}api/", trust_env=False, timeout=120), began, rng)
        finally:
            server.terminate()


def use(page, began, rng):
    def get(path="", **params):
        return page.get(f"files/0{path}", params=params).raise_for_status()

    def show(frame, **params):
        get(f"/frames/{frame}", width=1280, **params)

    def edit(op, **fields):
        """With what the page fetches after it."""
        revision = page.get("state").json()["files"][0]["revision"]
        body = {"id": uuid4().hex, "revision": revision, "op": op} | fields
        page.post("files/0/edits", json=body).raise_for_status()
        get()

    def report(name, function, arguments):
        times = []
        for argument in arguments:
            time.sleep(PAUSE)
            times.append(seconds(function, argument))
        row(name, len(times), f"{np.median(times):.3f}", f"{max(times):.3f}")

    while page.get("state").json()["files"][0]["phase"] == "waiting":
        time.sleep(PAUSE / 2)
    assert len(get().json()["tracks"]) == TRACKS
    show(0)
    header("From request to answer", "times", "median, s", "worst, s")
    row("open: start the command, get all tracks and a frame", 1, *[since(began)] * 2)
    edit("zone", box=[0, 0, 50, 50])
    row("start the command, and save a first edit", 1, *[since(began)] * 2)
    report("jump", show, [*rng.integers(FRAMES, size=20), middle := FRAMES // 2 + 20])
    report("step forward", show, range(middle + 1, middle + 60))
    report("step back", show, range(middle + 58, middle - 60, -1))
    report("step, as published", lambda at: show(at, published=1), range(middle - 58, middle))
    report("boxes of 250 frames", lambda at: get("/boxes", first=at, last=at + 249), [0, middle])
    report("a strip of 8 crops", lambda id: get(f"/tracks/{id}/strip"), range(1, 6))
    report("edit one track", lambda id: edit("resize", tracks=[id], factor=1.1), range(1, 11))
    report("edit 500 tracks", lambda ids: edit("keep", tracks=ids), [[*range(1, 501)]])
    report("undo", edit, ["undo"] * 12)


def since(began):
    return f"{time.perf_counter() - began:.2f}"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        folder = Path(*sys.argv[1:2] or [scratch])
        video, targets = folder / "hour.mp4", folder / "hour.json"
        if not video.exists():
            write_hour(video)
        write_targets(targets, video, rng := np.random.default_rng(0))
        print(f"\n{video.stat().st_size / 1e9:.1f} GB, {TRACKS * TRACK_FRAMES:,} boxes.")
        measure(video, targets, rng)
