"""How fast box files load, and whether time and memory grow linearly.

    python benchmarks/boxes.py [--rows 1000000]

MOT is read at the full size, the other formats at a tenth of it. Each is also read at a quarter
of its size, so linear growth shows as a ratio near 4.
"""

import argparse
import json
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from veilmeter.annotations import read_boxes

PER_FRAME = 20


def each(pattern):
    return lambda rows: "".join(pattern.format(*row) for row in rows)


def framed(start, pattern, end):
    def write(rows):
        groups = (rows[at : at + PER_FRAME] for at in range(0, len(rows), PER_FRAME))
        return "".join(start.format(group[0][0]) + each(pattern)(group) + end for group in groups)

    return write


def inside(start, write, end):
    return lambda rows: start + write(rows) + end


def coco(rows):
    images = [{"id": frame, "file_name": f"{frame}.jpg"} for frame in {row[0] for row in rows}]
    found = [{"image_id": row[0], "bbox": row[2:]} for row in rows]
    return json.dumps({"images": images, "annotations": found})


def label_studio(rows):
    keys = [{"frame": n, "x": 1, "y": 2, "width": 3, "height": 4} for n in range(1, len(rows) + 1)]
    return json.dumps([{"result": [{"type": "videorectangle", "value": {"sequence": keys}}]}])


# Each writes rows of frame, track, left, top, width and height.
WRITERS = {
    "mot": each("{},{},{},{},{},{},1,-1,-1,-1\n"),
    "kitti": each("{} {} Car 0 0 0 {} {} 2000 2000 1 1 1 1 1 1 1\n"),
    "otb": each("{2},{3},{4},{5}\n"),
    "csv": inside("frame_index,id,x,y,w,h\n", each("{},{},{},{},{},{}\n"), ""),
    "yolo": each("{1} 0.5 0.5 0.1 0.2\n"),
    "idl": framed('"{}.png": ', "({2}, {3}, 2000, 2000), ", ";\n"),
    "cvat": inside(
        "<annotations><track>",
        each('<box frame="{0}" xtl="{2}" ytl="{3}" xbr="2000" ybr="2000"/>\n'),
        "</track></annotations>",
    ),
    "voc": inside(
        "<annotation>",
        each(
            "<object><bndbox><xmin>{2}</xmin><ymin>{3}</ymin><xmax>2000</xmax><ymax>2000</ymax>"
            "</bndbox></object>\n"
        ),
        "</annotation>",
    ),
    "cvml": inside(
        "<dataset>",
        framed(
            '<frame number="{}"><objectlist>',
            '<object id="{1}"><box xc="{2}" yc="{3}" w="{4}" h="{5}"/></object>\n',
            "</objectlist></frame>",
        ),
        "</dataset>",
    ),
    "viper": inside(
        '<viper><data><sourcefile><object name="Face" id="0"><attribute>',
        each('<bbox framespan="{0}:{0}" x="{2}" y="{3}" width="{4}" height="{5}"/>\n'),
        "</attribute></object></sourcefile></data></viper>",
    ),
    "coco": coco,
    "label-studio": label_studio,
}


def measure(kind, count, path):
    """CPU seconds (the best of three) and peak megabytes."""
    rng = np.random.default_rng(0)
    boxes = np.hstack([rng.uniform(1, 1000, (count, 2)), rng.uniform(20, 200, (count, 2))])
    listed = enumerate(boxes.round(2).tolist())
    path.write_text(WRITERS[kind]([(n // PER_FRAME + 1, n % PER_FRAME, *b) for n, b in listed]))
    seconds = []
    for _ in range(3):
        start = time.process_time()
        assert len(read_boxes(path, frame_size=(1920, 1080))) == count
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    read_boxes(path, frame_size=(1920, 1080))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    arguments = parser.parse_args()
    print("| Format | Rows | CPU s | Peak MB | Time, 4x rows | Memory, 4x rows |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for kind in arguments.formats:
            count = arguments.rows if kind == "mot" else arguments.rows // 10
            small, full = (measure(kind, n, Path(folder, "boxes")) for n in (count // 4, count))
            growth = " | ".join(
                f"{big / little:.1f}x" for big, little in zip(full, small, strict=True)
            )
            print(f"| {kind} | {count:,} | {full[0]:.2f} | {full[1]:.0f} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
