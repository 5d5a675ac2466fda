"""Times `veilmeter audit` of given boxes, its search turned off, against decoding both files.

    python -m benchmarks.audit [--video FILE --boxes FILE] [--frames 1800] [--repeats 3]

All are whole processes on all cores, run in turn; the best of each is kept. Without a video, the
1080p clip of `benchmarks.apply` is used, with three of its boxes and then with all ten. The
protected file is `apply`'s default output. For the calibration, see `benchmarks.audit_calibration`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import veilmeter
from benchmarks.apply import clip_arguments, make_clip
from benchmarks.timing import CORES, VEILMETER, header, process, row
from veilmeter.annotations import write_mot

# The floor: FFmpeg's own threads, no conversion to RGB, and only PyAV imported.
DECODE = """
import av, sys
for path in sys.argv[1:]:
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for frame in container.decode(video=0):
            pass
"""


def main():
    given = clip_arguments(__doc__, frames=1800)
    with tempfile.TemporaryDirectory() as scratch:
        out, video, box_files = Path(scratch, "out.mp4"), given.video, {"": given.boxes}
        if video is None:
            video, every = make_clip(out.parent, given.frames)
            box_files = {", 3 boxes a frame": Path(scratch, "few.txt"), ", 10 boxes a frame": every}
            boxes = veilmeter.read_boxes(every)
            write_mot(boxes[boxes.track % 4 == 1], Path(scratch, "few.txt"))
        last = list(box_files.values())[-1]
        veilmeter.apply(video, out, boxes=last)
        audit = [*VEILMETER, "audit", video, out, "--no-search", "--boxes"]
        commands = {"decoding both files": [sys.executable, "-c", DECODE, video, out]}
        commands |= {f"audit{name}": [*audit, path] for name, path in box_files.items()}
        commands["the last, with its report"] = [*audit, last, "-o", scratch + "/r", "--overwrite"]
        runs = [
            [process(*command, statuses=(0, 1)) for command in commands.values()]
            for _ in range(given.repeats)
        ]
    best = np.min(runs, axis=0)
    print(f"{video.name}, {CORES} cores")
    header("Command", "Seconds", "Times the decoding (target 2)", "Peak MB")
    for name, (seconds, megabytes) in zip(commands, best, strict=True):
        row(name, seconds, seconds / best[0, 0], megabytes)


if __name__ == "__main__":
    main()
