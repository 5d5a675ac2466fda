"""Measures the audit's verdicts on labelled footage.

    python -m benchmarks.audit_kinds [plates faces surfer own] [--half 1] [--every 1]

Set VEILMETER_TEST_DATA. The rules were chosen on half 0 of each set of photos: the even-numbered
ones in name order.

plates  Untouched photos of cars must fail, above all those whose true plate the reader can read.
faces   A WIDER photo in which `apply` leaves the middle of a clear face uncovered must not pass.
surfer  Nor must the Surfer clip, if the head is uncovered in any frame.
own     What `apply` makes of ordinary photos should pass.
"""

import argparse
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

import veilmeter
from benchmarks import finding_sets
from benchmarks.heads import BLACK, middle_covered, wider
from benchmarks.timing import data, header, row
from veilmeter.media import open_source
from veilmeter.results.audit import WORST_FIRST
from veilmeter.vision.kinds.plates import is_readable


def verdict(original, protected, **options):
    return veilmeter.audit(original, protected, accept="empty", jobs=1, **options).verdict


def covered(footage, **options):
    return veilmeter.apply(footage, allow_empty=True, jobs=1, **options).frames


def report(name, verdicts):
    counts = Counter(verdicts)
    row(name, counts.total(), *(counts[each] for each in WORST_FIRST))


def shows(frame, true, black=0):
    """Whether the middle of any of these boxes is not black."""
    return not all(middle_covered(frame.max(axis=2) <= black, box) for box in true)


def plates(half, every):
    photos = islice(finding_sets.plates(half), None, None, every)
    results = [(verdict(image, image), is_readable(image, true[0])) for image, true in photos]
    report("Plates, untouched", [outcome for outcome, _ in results])
    report("those with a readable plate", [outcome for outcome, read in results if read])


def faces(half, every):
    verdicts = []
    for path, true, clear in islice(wider(half), None, None, every):
        image = finding_sets.picture(path)
        (output,) = covered(image)
        if shows(output, true[clear]):
            verdicts.append(verdict(image, output))
    report("WIDER after apply, with a clear face showing", verdicts)


def surfer(half, every):
    path = data("Surfer/video.mp4")
    true = veilmeter.read_boxes(data("Surfer/groundtruth_rect.txt")).xywh
    for covering, audits in (
        ("faces", ["faces", "faces,plates"]),
        ("faces,plates", ["faces,plates"]),
    ):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "out.mp4")
            veilmeter.apply(path, output, find=covering, jobs=1)
            frames = zip(open_source(output).read(range(len(true))), true, strict=True)
            bare = sum(shows(frame, [box], BLACK[".mp4"]) for frame, box in frames)
            for kinds in audits:
                name = f"Surfer, {covering} covered ({bare} frames are not), {kinds} audited"
                report(name, [verdict(path, output, find=kinds)])


def own(half, every):
    cars = (image for image, _ in finding_sets.plates(half))
    crowds = (finding_sets.picture(path) for path, _, _ in wider(half))
    for name, photos in (("Plates", cars), ("WIDER", crowds)):
        images = islice(photos, None, None, every)
        report(f"{name} after apply", (verdict(image, covered(image)[0]) for image in images))


def main():
    measures = {each.__name__: each for each in (plates, faces, surfer, own)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help=", ".join(measures))
    parser.add_argument("--half", type=int, choices=[0, 1], default=1)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth photo")
    arguments = parser.parse_args()
    header("Footage", "Files", *map(str.capitalize, WORST_FIRST))
    for name in arguments.names or measures:
        measures[name](arguments.half, arguments.every)


if __name__ == "__main__":
    main()
