"""How much of the labelled plates and people `veilmeter apply` covers, with its default settings.

    python -m benchmarks.finding [plates coco streets ...] [--half first]

Set VEILMETER_TEST_DATA. The settings were chosen on the first half of each set, so the second is
the one to publish. A target is covered if `COVERED` of its true box is black in the output.
"""

import argparse
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import veilmeter
from benchmarks import finding_sets as sets
from benchmarks.timing import data, header, row
from veilmeter.media import open_source

COVERED = 0.8
SHORTEST_PERSON = 50
#: The highest level of a black pixel that went through a video's colour conversion.
BLACK = 2


def coverage(name, results, shortest=0):
    """Prints a row from (original, output, true boxes) for each picture."""
    shares, areas = [], []
    for image, output, true in results:
        black = output.max(axis=2) <= BLACK
        shares += sets.shares_covered(black, true[true[:, 3] >= shortest])
        areas.append(100 * np.mean(black & (image.max(axis=2) > BLACK)))
    counts = [np.count_nonzero(np.array(shares) >= least) for least in (COVERED, 0.5)]
    row(name, len(shares), *counts, np.mean(areas), f"{np.count_nonzero(areas)} of {len(areas)}")


def covered_photos(pictures, **options):
    for image, true in pictures:
        yield image, veilmeter.apply([image], allow_empty=True, jobs=1, **options).frames[0], true


def covered_street(name, half, find):
    """The whole video is covered, and one half of its frames is judged."""
    footage, labels = (data(name) / part for part in sets.STREETS[name])
    source, true = open_source(footage), veilmeter.read_boxes(labels)
    frames = range(half * len(source) // 2, (half + 1) * len(source) // 2)
    with TemporaryDirectory() as folder:
        out = Path(folder, "out.mkv")
        veilmeter.apply(footage, out, find=find, crf=0, jobs=1)
        pairs = zip(frames, source.read(frames), open_source(out).read(frames), strict=True)
        yield from ((image, output, true.xywh[true.frame == n]) for n, image, output in pairs)


def plates(half):
    coverage("Plates", covered_photos(sets.plates(half)))


def hard_plates(half):
    for change in sets.close_up, sets.tilted:
        pictures = (change(*pair) for pair in sets.plates(half))
        coverage(f"Plates, {change.__name__}", covered_photos(pictures))


def false_plates(half):
    pictures = sets.coco(half, sets.VEHICLES, present=False)
    coverage("COCO without vehicles, plates", covered_photos(pictures, find="plates"))


def coco(half):
    results = covered_photos(sets.coco(half, sets.PERSON), find="people")
    coverage("COCO, people", results, SHORTEST_PERSON)


def streets(half):
    for name in sets.STREETS:
        coverage(f"{name}, people", covered_street(name, half, "people"), SHORTEST_PERSON)


def motion(half):
    for name in "PETS09-S2L1", "TUD-Campus":
        coverage(f"{name}, motion", covered_street(name, half, "motion"), SHORTEST_PERSON)


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (plates, hard_plates, false_plates, coco, streets, motion)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--half", choices=["first", "second"], default="second")
    arguments = parser.parse_args()
    logging.getLogger("veilmeter").setLevel(logging.ERROR)
    header("Set", "Targets", "Covered", "Half covered", "% of the picture", "Pictures touched")
    for name in arguments.parts:
        PARTS[name](int(arguments.half == "second"))
