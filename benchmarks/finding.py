"""How much of the labelled people and plates the detectors cover, one picture at a time.

    python -m benchmarks.finding [people motion plates false-plates audit] [--half even]

Set VEILMETER_TEST_DATA. The settings were chosen on the even half of each set, so the odd half is
the one to publish. A target is covered if `COVERED` of its true box lies under a found box with its
margin. Seconds are CPU seconds a picture.
"""

import argparse
import time

import cv2
import numpy as np

from benchmarks import finding_sets as sets
from benchmarks.finding_sets import mask_of, shares_covered
from benchmarks.timing import data, header, row
from veilmeter.media import open_source
from veilmeter.vision.detect.detr import Detr
from veilmeter.vision.detect.motion import background_of, sample_numbers
from veilmeter.vision.detect.plates import PlateFinder

COVERED = 0.8
PERSON_MARGIN, PLATE_MARGIN = 0.15, 0.3
SHORTEST_PERSON = 50
FRAMES = 20


def coverage_header():
    header("set", "targets", "covered", "half covered", "% of picture", "pictures touched", "s")


def coverage(name, pictures, find, margin):
    shares, areas, seconds = [], [], []
    for image, true in pictures:
        start = time.process_time()
        found = find(image)
        seconds.append(time.process_time() - start)
        mask = mask_of(image, found.xywh, margin)
        shares += shares_covered(mask, true)
        areas.append(100 * mask.mean())
    counts = [np.count_nonzero(np.array(shares) >= least) for least in (COVERED, 0.5)]
    touched = f"{np.count_nonzero(areas)} of {len(areas)}"
    row(name, len(shares), *counts, np.mean(areas), touched, np.mean(seconds))


def tall(pictures):
    return ((image, true[true[:, 3] >= SHORTEST_PERSON]) for image, true in pictures)


def people(half):
    detr = Detr()
    streets = {name: sets.street(name, half, FRAMES) for name in sets.STREETS}
    coverage_header()
    for name, pictures in {"COCO": sets.coco(half, sets.PERSON), **streets}.items():
        coverage(name, tall(pictures), lambda image: detr(image).of_kind("people"), PERSON_MARGIN)


def motion(half):
    coverage_header()
    for name in "PETS09-S2L1", "TUD-Campus":
        source = open_source(data(name) / sets.STREETS[name][0])
        background = background_of(source.read(sample_numbers(len(source))))
        coverage(name, tall(sets.street(name, half, FRAMES)), background, PERSON_MARGIN)


def plates(half):
    coverage_header()
    coverage("Plates", sets.plates(half), PlateFinder(), PLATE_MARGIN)
    for change in sets.close_up, sets.tilted:
        pictures = (change(*pair) for pair in sets.plates(half))
        coverage(f"Plates, {change.__name__}", pictures, PlateFinder(), PLATE_MARGIN)


def false_plates(half):
    coverage_header()
    coverage("WIDER", sets.wider(half), PlateFinder(), PLATE_MARGIN)
    pictures = sets.coco(half, sets.VEHICLES, present=False)
    coverage("COCO without vehicles", pictures, PlateFinder(), PLATE_MARGIN)


def audit(half):
    """In how many photos the thorough search reads a plate, before and after covering."""
    usual, thorough, detr = PlateFinder(), PlateFinder(thorough=True), PlateFinder().vehicles
    counts = []
    for image, true in sets.plates(half):
        vehicles = detr(image).of_kind("vehicles")
        mask = mask_of(image, usual(image, vehicles).xywh, PLATE_MARGIN)
        covered = np.where(mask[..., None], 0, image)
        counts.append([thorough.readable(image, true[0])])
        for shown in image, covered:
            read = [box for box in thorough(shown, vehicles).xywh if thorough.readable(shown, box)]
            counts[-1] += [bool(read), (mask_of(image, read) & mask_of(image, true)).any()]
    header(
        "photos", "true box readable", "fail", "by the labelled plate", "fail once covered", "by it"
    )
    row(len(counts), *np.sum(counts, axis=0))


PARTS = {
    part.__name__.replace("_", "-"): part for part in (people, motion, plates, false_plates, audit)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--half", choices=["even", "odd"], default="odd")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for name in arguments.parts:
        print(f"\n## {name}")
        PARTS[name](int(arguments.half == "odd"))
