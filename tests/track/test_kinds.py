"""A kind of target is a profile and an entry in the registry, and needs nothing else."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import pytest
from PIL import Image

import veilmeter
from veilmeter.vision.detect import Detections, Detector
from veilmeter.vision.kinds import KINDS, Kind

COLOURS = {"flags": (255, 0, 0), "signs": (0, 0, 255)}
searched = []


@dataclass(frozen=True)
class Colours(Detector):
    def __call__(self, image):
        searched.append(int(image[0, 0, 0]) - 100)
        masks = {kind: cv2.inRange(image, colour, colour) for kind, colour in COLOURS.items()}
        parts = [Detections.of(cv2.boundingRect(m), 1, k) for k, m in masks.items() if m.any()]
        return Detections.joined(parts)

    def describe(self):
        return {"detector": "colours", "model": None, "sha256": None}


@pytest.fixture(autouse=True)
def toy_kinds(monkeypatch):
    searched.clear()
    for name in COLOURS:
        kind = Kind(name=name, singular=name[:-1], detector=lambda *_: Colours(), views=())
        monkeypatch.setitem(KINDS, name, kind)


def film(count=12, cut=None):
    """A flag moves and a sign stands. The first pixel numbers the frame."""
    frames = np.full((count, 96, 160, 3), 120, np.uint8)
    for number, frame in enumerate(frames):
        if cut is not None and number >= cut:
            frame[:] = 200
        frame[10:30, 10 + number : 30 + number] = COLOURS["flags"]
        frame[60:80, 120:140] = COLOURS["signs"]
        frame[0, 0] = 100 + number
    return frames


def test_a_new_kind_is_tracked_under_its_name():
    tracks = veilmeter.track(film(), find="flags,signs", link=True)
    assert set(zip(tracks.label, tracks.track, strict=True)) == {("flags", 1), ("signs", 2)}
    assert tracks.xywh[tracks.label == "flags", 0].tolist() == list(range(10, 22))
    assert sorted(searched) == list(range(12)), "kinds that share a detector share its search"


def test_a_new_kind_is_covered_and_no_other(tmp_path):
    Image.fromarray(film()[0]).save(tmp_path / "in.png")
    veilmeter.apply(tmp_path / "in.png", out=tmp_path / "out.png", find="flags")
    covered = np.array(Image.open(tmp_path / "out.png").convert("RGB"))
    shown = {kind: (covered == colour).all(axis=2).sum() for kind, colour in COLOURS.items()}
    assert shown == {"flags": 0, "signs": 400}


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_costly_kind_is_searched_in_its_turn_and_at_the_ends_of_shots(jobs, monkeypatch):
    monkeypatch.setitem(KINDS, "flags", replace(KINDS["flags"], every=1))
    veilmeter.track(film(35, cut=16), find="flags", link=True, jobs=jobs)
    assert sorted(searched) == [0, 10, 15, 16, 20, 30, 34]


def test_each_unrelated_picture_is_searched_for_a_costly_kind(monkeypatch):
    monkeypatch.setitem(KINDS, "flags", replace(KINDS["flags"], every=1))
    assert veilmeter.track(film(), find="flags", link=False).frame.tolist() == list(range(12))
