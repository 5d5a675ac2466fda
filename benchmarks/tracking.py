"""How well tracks keep to one person, and how many labelled people they cover in video.

    python -m benchmarks.tracking [people faces]

Set VEILMETER_TEST_DATA, and install motmetrics. The rules for people were chosen on the first half
of PETS09, with a look at ETH-Sunnyday's ids, and those for faces on TUD-Campus.
"""

import argparse

import motmetrics
import numpy as np

import veilmeter
from benchmarks.finding import COVERED, SHORTEST_PERSON
from benchmarks.finding_sets import STREETS, shares_covered
from benchmarks.timing import data, header, row
from veilmeter.annotations import read_boxes
from veilmeter.core.geometry import intersections, iou
from veilmeter.filters import parse_setting
from veilmeter.media import open_source
from veilmeter.media.canvas import ArrayCanvas
from veilmeter.pipeline.painting import Cover, Painter

#: The first frame of PETS09 on which nothing was tuned.
HELD_OUT = 398
#: A box is on a person from this IoU, as in MOTChallenge.
MATCH = 0.5
#: Where the head is in a body's box, and its middle: left, top, width and height.
HEAD, MIDDLE = np.array([0.1, 0, 0.8, 0.18]), np.array([0.45, 0.06, 0.1, 0.04])


def street(name, kind):
    footage, labels = (data(name) / part for part in STREETS[name])
    return open_source(footage), veilmeter.track(footage, find=kind), read_boxes(labels)


def masks(source, boxes, frames, visible=None):
    """What `apply` paints in each of these frames."""
    painter = Painter(Cover(parse_setting("blank")), source, boxes, visible)
    for frame in frames:
        pixels = np.ones(source.sizes[frame][::-1], np.uint8)
        painter.paint(frame, ArrayCanvas(pixels))
        yield pixels == 0


def idf1(tracks, true, frames):
    matches = motmetrics.MOTAccumulator(auto_id=True)
    for frame in frames:
        a, b = true[true.frame == frame], tracks[tracks.frame == frame]
        overlap = iou(a.xywh[:, None], b.xywh)
        matches.update(a.track, b.track, np.where(overlap >= MATCH, 1 - overlap, np.nan))
    return motmetrics.metrics.create().compute(matches, metrics=["idf1"]).idf1.item()


def people():
    header("set", "frames", "ids", "people", "IDF1", "boxes", "% covered", "% of picture")
    for name in STREETS:
        source, tracks, true = street(name, "people")
        tall, whole = true[true.xywh[:, 3] >= SHORTEST_PERSON], range(len(source))
        for frames in [whole, whole[HELD_OUT:]] if name.startswith("PETS") else [whole]:
            shares, areas = [], []
            for frame, mask in zip(frames, masks(source, tracks, frames), strict=True):
                shares += shares_covered(mask, tall.xywh[tall.frame == frame])
                areas.append(mask.mean())
            ids = [len(set(each.track[each.frame >= frames.start])) for each in (tracks, true)]
            covered = 100 * np.mean(np.array(shares) >= COVERED)
            scores = idf1(tracks, true, frames), len(shares), covered, 100 * np.mean(areas)
            row(name, f"{frames[0]}-{frames[-1]}", *ids, *scores)


def part_of(bodies, part):
    return np.tile(bodies[:, 2:], 2) * part + bodies * [1, 1, 0, 0]


def heads_in_view(true):
    """The bodies whose head is behind no body that stands nearer, and so lower in the picture."""
    feet = true.xywh[:, 1] + true.xywh[:, 3]
    behind = intersections(part_of(true.xywh, MIDDLE)[:, None], true.xywh) > 0
    return true[~(behind & (true.frame[:, None] == true.frame) & (feet[:, None] < feet)).any(1)]


def heads_covered(source, boxes, bodies, visible=None):
    """For each body in turn, whether the middle of its head is covered."""
    frames, covered = np.unique(bodies.frame), np.zeros(len(bodies), bool)
    for frame, mask in zip(frames, masks(source, boxes, frames, visible), strict=True):
        for at in np.flatnonzero(bodies.frame == frame):
            covered[at] = (
                min(shares_covered(mask, part_of(bodies.xywh[[at]], MIDDLE)), default=0) > 0.5
            )
    return covered


def faces():
    header("--find", "ids", "on a head", "show a stranger", "frames", "heads in view", "covered")
    for kinds in "faces,plates", "faces":
        row(kinds, *keeping_each(*street("TUD-Campus", kinds)))


def keeping_each(source, tracks, true):
    """Keeps each id in turn. Its person is the one on whose head it was found most often."""
    bodies = heads_in_view(true)
    covered, heads = heads_covered(source, tracks, bodies), part_of(bodies.xywh, HEAD)
    strangers = []
    for id in np.unique(tracks.track):
        kept = tracks[tracks.track == id]
        found = kept[~np.isnan(kept.score)]
        on = intersections(found.xywh[:, None], heads) > found.xywh[:, 2:].prod(1)[:, None] / 2
        people = bodies.track[np.nonzero(on & (found.frame[:, None] == bodies.frame))[1]]
        if len(people):
            others = bodies[covered & np.isin(bodies.frame, kept.frame)]
            others = others[others.track != np.bincount(people).argmax()]
            hidden = heads_covered(source, tracks[tracks.track != id], others, kept)
            strangers.append(np.count_nonzero(~hidden))
    counts = len(strangers), np.count_nonzero(strangers), sum(strangers)
    return len(set(tracks.track)), *counts, len(bodies), covered.sum()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["people", "faces"])
    for part in parser.parse_args().parts:
        {"people": people, "faces": faces}[part]()
