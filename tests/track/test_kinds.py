"""A kind of target is a profile and an entry in the registry, and needs nothing else."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import pytest
from PIL import Image

import veilmeter
from veilmeter.core.errors import InputError
from veilmeter.vision.detect import Detections, Detector
from veilmeter.vision.kinds import KINDS, Kind
from veilmeter.vision.models import Model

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


def colours(options, lowest):
    return Colours()


@pytest.fixture(autouse=True)
def toy_kinds(monkeypatch):
    searched.clear()
    for name in COLOURS:
        kind = Kind(name=name, singular=name[:-1], detector=colours, views=())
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
    audit = veilmeter.audit(tmp_path / "in.png", tmp_path / "out.png", find="flags")
    assert (audit.scope, audit.files[0].removed) == (["flags"], 1)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_costly_kind_is_searched_in_its_turn_and_at_the_ends_of_shots(jobs, monkeypatch):
    monkeypatch.setitem(KINDS, "flags", replace(KINDS["flags"], every=1))
    veilmeter.track(film(35, cut=16), find="flags", link=True, jobs=jobs)
    assert sorted(searched) == [0, 10, 15, 16, 20, 30, 34]


def test_each_unrelated_picture_is_searched_for_a_costly_kind(monkeypatch):
    monkeypatch.setitem(KINDS, "flags", replace(KINDS["flags"], every=1))
    assert veilmeter.track(film(), find="flags", link=False).frame.tolist() == list(range(12))


def test_a_kind_that_checks_another_is_at_hand_between_its_searches(monkeypatch):
    def only_beside_a_sign(detector, image, found, options):
        return found.of_kind("flags")[: len(found.of_kind("signs"))]

    checked = replace(KINDS["flags"], check=only_beside_a_sign, checked_by=("signs",))
    monkeypatch.setitem(KINDS, "flags", checked)
    monkeypatch.setitem(KINDS, "signs", replace(KINDS["signs"], every=1))
    frames = film(30)
    frames[10:20, 60:80, 120:140] = 120
    tracks = veilmeter.track(frames, find="flags", link=True)
    assert set(tracks.label) == {"flags"}
    assert tracks.frame[~np.isnan(tracks.score)].tolist() == [*range(10), *range(20, 30)]


def two_kinds(image):
    return {"faces": [(10, 10, 20, 20)], "plates": [(90, 60, 40, 10, 0.9)]}


def test_a_function_that_declares_its_kinds_replaces_their_detectors(monkeypatch):
    monkeypatch.setattr(Model, "path", None)
    monkeypatch.setattr(two_kinds, "kinds", ("faces", "plates"), raising=False)
    tracks = veilmeter.track(film(1), detector=two_kinds)
    assert dict(zip(tracks.label, tracks.xywh[:, 0], strict=True)) == {"faces": 10, "plates": 90}
    assert veilmeter.track(film(1), detector=two_kinds, find="plates").label.tolist() == ["plates"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"find": "plate"}, "plates"),
        ({"find": "faces", "detector": two_kinds}, r"kinds = \['faces', 'plates'\]"),
        ({"find": "flags", "detector": two_kinds}, "Add --find faces"),
        ({"detector": "missing.onnx"}, "missing.onnx"),
    ],
)
def test_a_search_that_cannot_be_made_names_the_mend(options, message):
    with pytest.raises(InputError, match=message):
        veilmeter.track(film(1), **options)


def street(pan):
    """A white block walks over a textured scene."""
    noise = np.random.default_rng(0).integers(0, 160, (30, 100, 3), np.uint8)
    scene = cv2.resize(noise, (600, 180), interpolation=cv2.INTER_CUBIC)
    frames = np.array([scene[:, pan * n : pan * n + 240] for n in range(20)])
    for number, frame in enumerate(frames):
        frame[60:120, 10 * number : 10 * number + 24] = 255
    return frames


def test_motion_needs_no_model_and_covers_what_moves(monkeypatch):
    monkeypatch.setattr(Model, "path", None)
    covered = np.array(veilmeter.apply(street(pan=0), find="motion", link=True).frames)
    assert not (covered == 255).all(axis=3).any()
    assert (covered == street(pan=0)).mean() > 0.8


@pytest.mark.parametrize(
    ("frames", "cause"), [(street(6), "camera moves"), (film(2), "fewer than")]
)
def test_motion_refuses_footage_without_a_background(frames, cause):
    with pytest.raises(InputError, match=f"{cause}.*Leave motion out"):
        veilmeter.track(frames, find="motion")
