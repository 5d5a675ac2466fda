"""Faces that show only in a view: `apply` covers them, and the audit fails a file that does not."""

from fractions import Fraction

import cv2
import numpy as np
import pytest

import veilmeter
from tests.faces import needs_yunet, paste_face
from tests.media.clips import encode, scene
from veilmeter.core.images import resized
from veilmeter.core.options.shared import FindOptions, PublishingFindOptions
from veilmeter.execution import Runner
from veilmeter.media import open_source
from veilmeter.pipeline.search import Finder

pytestmark = needs_yunet


def with_face(x=180, y=70, width=36, size=(320, 192)):
    """A frame, and the mask of the eyes, nose and mouth in it."""
    frame, mask = scene(1, *size)[0], np.zeros(size[::-1], np.uint8)
    high = paste_face(frame, x, y, width)[3]
    mask[y + int(0.3 * high) : y + int(0.8 * high), x + width // 5 : x + width * 4 // 5] = 1
    return frame, mask


def toned(black, gain, part):
    frame, mask = with_face()
    frame[part] = np.rint(black + gain * frame[part])
    return frame, mask


def combed():
    (frame, first), (later, second) = with_face(150, width=24), with_face(172, width=24)
    frame[1::2] = later[1::2]
    return frame, first | second


def across_the_seam():
    return [np.roll(each, -196, axis=1) for each in with_face(size=(384, 192))]


def on_a_pole():
    """A flat picture that lies on the floor beneath the camera."""
    longitude, down = np.meshgrid(np.arange(512) * np.pi / 256, np.arange(256)[::-1] * np.pi / 256)
    reach = 120 * np.tan(np.minimum(down, 1.3))
    x, y = 150 + reach * np.cos(longitude + 1), 140 + reach * np.sin(longitude + 1)
    maps = x.astype(np.float32), y.astype(np.float32)
    frame, mask = with_face(130, 120, 60, (320, 320))
    return cv2.remap(frame, *maps, 1, borderMode=cv2.BORDER_REFLECT), cv2.remap(mask, *maps, 0)


@pytest.fixture(autouse=True)
def faces_alone(monkeypatch):
    """An audit with boxes searches the output for the usual kinds, and plates are slow to find."""
    monkeypatch.setattr(PublishingFindOptions, "USUAL_KINDS", ("faces",))


STILLS = {
    "shadow": lambda: toned(0, 0.03, np.s_[:, 120:]),
    "highlight": lambda: toned(245, 0.04, np.s_[:, 120:]),
    "flat": lambda: toned(110, 0.05, np.s_[:]),
    "combed": combed,
    "seam": across_the_seam,
    "pole": on_a_pole,
}


def frames_of(path):
    source = open_source(path)
    return np.array(list(source.read(range(len(source)))))


@pytest.mark.parametrize("kind", STILLS)
def test_a_face_in_a_view_is_covered_and_fails_the_audit_if_it_is_not(kind, tmp_path):
    frame, mask = STILLS[kind]()
    original, covered, missed = (tmp_path / f"{name}.png" for name in ("in", "covered", "missed"))
    cv2.imwrite(str(original), frame[..., ::-1])
    veilmeter.apply(original, covered, find="faces")
    assert not frames_of(covered)[0][mask > 0].any()
    assert veilmeter.audit(original, covered, find="faces").files[0].verdict == "pass"

    # The box is no face's, so the search of the protected file alone must find it.
    corner = veilmeter.Boxes.of(0, [40, 5, 20, 20])
    veilmeter.apply(original, missed, boxes=corner)
    assert veilmeter.audit(original, missed, boxes=corner).files[0].verdict == "fail"


@pytest.mark.parametrize(("black", "gain"), [(0, 0.04), (3, 0.04), (110, 0.06)])
def test_a_dark_or_flat_video_is_covered_and_can_be_audited(black, gain, tmp_path):
    frame, mask = with_face()
    original, covered = tmp_path / "in.mp4", tmp_path / "out.mp4"
    encode(original, [np.rint(black + gain * frame).astype(np.uint8)] * 2)
    veilmeter.apply(original, covered, find="faces")
    assert frames_of(covered)[:, mask > 0].max() <= 1
    assert veilmeter.audit(original, covered, find="faces").files[0].verdict == "pass"


def test_narrow_pixels_are_searched_as_shown_even_if_the_protected_file_lost_its_tag(tmp_path):
    frame, mask = (resized(each, (128, 192)) for each in with_face(width=20, size=(384, 192)))
    original, covered, missed = (tmp_path / f"{name}.mp4" for name in ("in", "covered", "missed"))
    encode(original, [frame] * 2, tags={"sample_aspect_ratio": Fraction(3)})
    veilmeter.apply(original, covered, find="faces")
    assert frames_of(covered)[:, mask > 0].max() < 24

    corner = veilmeter.Boxes.of([0, 1], [[10, 5, 20, 20]] * 2)
    frame[:32, :38] = 0
    encode(missed, [frame] * 2)
    assert veilmeter.audit(original, missed, boxes=corner).files[0].verdict == "fail"


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_one_large_face_shows_which_way_up_to_search_for_a_small_one(quarter_turns, tmp_path):
    large, (small, mask) = with_face(40, width=60)[0], with_face(250, width=16)
    frames = [np.rot90(frame, quarter_turns).copy() for frame in (large, small, small)]
    encode(tmp_path / "in.mp4", frames)
    veilmeter.apply(tmp_path / "in.mp4", tmp_path / "out.mp4", find="faces")
    assert frames_of(tmp_path / "out.mp4")[1:, np.rot90(mask, quarter_turns) > 0].max() < 24


def test_what_is_stored_for_resuming_tells_nothing_of_how_frames_look():
    """A mirrored negative shares no level with its original, and changes by just as much."""

    def stored(frames):
        kept = []

        class Recording(Runner):
            def resumable(self, *arguments, **options):
                kept.extend(super().resumable(*arguments, **options))
                return iter(kept)

        Finder.of(FindOptions(detector=lambda image: [])).find(open_source(frames), Recording())
        return kept

    levels = np.random.default_rng(0).integers(30, 120, (12, 4, 4, 3), np.uint8)
    frames = [np.kron(each, np.ones((16, 16, 1), np.uint8)) for each in levels]
    ours, theirs = stored(frames), stored([255 - frame[:, ::-1] for frame in frames])
    assert len(ours) > 1
    np.testing.assert_equal(ours, theirs)


@pytest.mark.parametrize("chunk_pixels", [1, 2e8])
def test_a_cut_is_found_wherever_chunks_end(chunk_pixels, monkeypatch):
    monkeypatch.setattr("veilmeter.pipeline.search.chunks.CHUNK_PIXELS", chunk_pixels)
    frames = scene(21, 160, 120) + scene(19, 160, 120, seed=1)
    frames[10] = np.full_like(frames[10], 255)
    tracks = veilmeter.track(
        frames, detector=lambda image: [(5, 5, 30, 30)], link=True, find="faces"
    )
    assert tracks.track.tolist() == [1] * 21 + [2] * 19
