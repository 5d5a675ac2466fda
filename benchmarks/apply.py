"""Times `veilmeter apply` with boxes given, against a plain transcode with the same encoder.

    python -m benchmarks.apply [--video FILE --boxes FILE] [--frames 600] [--repeats 3]

Both are whole processes on all cores, run in turn; the best of each is kept. Without a video, a
1080p clip is made by panning over the demo portrait, with ten moving boxes.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import CORES, VEILMETER, header, process, row
from veilmeter.annotations import write_mot
from veilmeter.core.boxes import Boxes
from veilmeter.core.images import resized
from veilmeter.media import open_source
from veilmeter.media.encoding import choose_encoding
from veilmeter.media.writer import write_h264
from veilmeter.portrait import portrait

# Both ends are threaded as FFmpeg would thread them, and only PyAV is imported.
TRANSCODE = """
import av, json, sys
source, out, codec, options = sys.argv[1:]
with av.open(source) as original, av.open(out, "w") as copy:
    video = original.streams.video[0]
    stream = copy.add_stream(codec, video.guessed_rate, json.loads(options))
    decoder, encoder = video.codec_context, stream.codec_context
    decoder.thread_type = encoder.thread_type = "AUTO"
    encoder.width, encoder.height, encoder.pix_fmt = decoder.width, decoder.height, decoder.pix_fmt
    encoder.time_base = video.time_base
    for frame in original.decode(video):
        frame.pict_type = 0
        copy.mux(stream.encode(frame))
    copy.mux(stream.encode(None))
"""


def make_clip(folder, count):
    backdrop = resized(np.tile(portrait(), (2, 4, 1)), (2400, 1400))
    grain = np.random.default_rng(0).integers(0, 6, (1180, 1920, 1), np.uint8)

    def frame(number):
        x, y = (round(reach * (1 + np.sin(number / 40))) for reach in (240, 160))
        return (
            np.minimum(backdrop[y : y + 1080, x : x + 1920], 250)
            + grain[number * 37 % 100 :][:1080]
        )

    write_h264(folder / "in.mp4", map(frame, range(count)), 30, crf=20)
    frames, tracks = np.divmod(np.arange(10 * count), 10)
    sides = 40 + 20 * tracks
    xywh = np.column_stack([170 * tracks + frames % 100, 80 * tracks, sides, 1.2 * sides])
    write_mot(Boxes.of(frames, xywh, tracks), folder / "boxes.txt")
    return folder / "in.mp4", folder / "boxes.txt"


def clip_arguments(description, frames):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--video", type=Path)
    parser.add_argument("--boxes", type=Path)
    parser.add_argument("--frames", type=int, default=frames)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if bool(given.video) != bool(given.boxes):
        parser.error("give --video and --boxes together")
    return given


def main():
    given = clip_arguments(__doc__, frames=600)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out.mp4")
        video, boxes = (
            (given.video, given.boxes) if given.video else make_clip(out.parent, given.frames)
        )
        source = open_source(video)
        layout = source.tracks[0].layout
        encoding = choose_encoding(out, layout, tuple(source.sizes[0]))
        encoder = encoding.codec, json.dumps(encoding.options)
        apply = [*VEILMETER, "apply", video, "--boxes", boxes, "-o", out, "--overwrite"]
        commands = {
            "plain transcode": [sys.executable, "-c", TRANSCODE, video, out, *encoder],
            "apply": apply,
            "apply --filter pixelate=25%": [*apply, "--filter", "pixelate=25%"],
        }
        runs = [[process(*command) for command in commands.values()] for _ in range(given.repeats)]
    best = np.min(runs, axis=0)
    print(f"{len(source)} frames of {source.sizes[0][0]}x{source.sizes[0][1]}, {CORES} cores")
    header("Command", "Seconds", "Times the transcode (target 1.5)", "Peak MB")
    for name, (seconds, megabytes) in zip(commands, best, strict=True):
        row(name, seconds, seconds / best[0, 0], megabytes)


if __name__ == "__main__":
    main()
