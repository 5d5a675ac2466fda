"""Linking and following on drawn footage, in which every target's place is known."""

import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest

from veilmeter import Boxes
from veilmeter.core.geometry import grown, intersections
from veilmeter.execution import Runner
from veilmeter.media import open_source
from veilmeter.pipeline import following, tracking
from veilmeter.vision.appearance import looks_of, unlikeness
from veilmeter.vision.link import Linking, identities

WIDTH, HEIGHT, SIDE = 320, 120, 24
RED, BLUE = (200, 60, 50), (50, 70, 200)
DENSE = Linking(sure=0.5, likely=0.4, short_gap=6, long_gap=30, extend=2)
SPARSE = replace(DENSE, step=8, reunion=30)


def texture(seed, width, height):
    coarse = np.random.default_rng(seed).uniform(0.4, 1, (height // 4, width // 4))
    return cv2.resize(coarse, (width, height))[..., None]


def film(count, *actors, pan=lambda frame: 0):
    """Frames and true boxes. An actor is a colour, and its left edge by frame."""
    street, frames, rows = texture(0, 2 * WIDTH, HEIGHT) * (120, 130, 120), [], []
    for frame in range(count):
        image = np.roll(street, -pan(frame), axis=1)
        for number, (colour, lefts) in enumerate(actors, 1):
            left = lefts.get(frame, 2 * WIDTH) - pan(frame)
            if -SIDE < left < WIDTH:
                image[48 : 48 + SIDE, range(left, left + SIDE)] = texture(1, SIDE, SIDE) * colour
                start, end = max(left, 0), min(left + SIDE, WIDTH)
                rows.append((frame, number, start, 48, end - start, SIDE))
        frames.append(image[:, :WIDTH].astype(np.uint8))
    rows = np.array(rows)
    return frames, Boxes.of(rows[:, 0], rows[:, 2:], rows[:, 1], score=0.9)


def walk(frames, start, speed):
    return {frame: start + speed * number for number, frame in enumerate(frames)}


def track(frames, seen, linking, cuts=(), runner=None):
    found = seen[(seen.frame % linking.step == 0) & (seen.xywh[:, 2] == SIDE)].with_all(track=-1)
    source, starts = open_source(frames), np.array([0, *cuts])
    return tracking.tracked(found, source, runner or Runner(1), starts, len(frames), linking)


def covered(tracks, true, slack=2):
    """Whether each true box lies within one of its frame's boxes."""
    shared = intersections(true.xywh[:, None], grown(tracks.xywh, slack))
    within = shared >= true.xywh[:, 2:].prod(axis=1, keepdims=True) - 1e-6
    return (within & (true.frame[:, None] == tracks.frame)).any(axis=1)


def ids_on(tracks, true, actor):
    found, own = tracks[~np.isnan(tracks.score)], true[true.track == actor]
    on = (found.xywh[:, None] == own.xywh).all(axis=2) & (found.frame[:, None] == own.frame)
    return set(found.track[on.any(axis=1)].tolist())


def test_a_look_is_nearer_to_itself_in_other_light_than_to_another_colour():
    (image,), true = film(1, (RED, {0: 20}), (np.multiply(RED, 0.92), {0: 80}), (BLUE, {0: 140}))
    looks = looks_of(image, true.xywh)
    same, dimmer, other = unlikeness(looks[:1], looks)[0]
    assert same == pytest.approx(0, abs=1e-6)
    assert dimmer < 0.15 < 0.5 < other


def test_two_who_meet_and_turn_back_keep_their_ids():
    # By position alone, each would carry on as the other.
    red = walk(range(10), 40, 12) | walk(range(10, 20), 136, -12)
    frames, true = film(20, (RED, red), (BLUE, {f: 320 - left for f, left in red.items()}))
    tracks = track(frames, true[(true.frame < 9) | (true.frame > 11)], DENSE)
    assert not ids_on(tracks, true, 1) & ids_on(tracks, true, 2)


@pytest.mark.parametrize("gap", [0, 1, 5, 20])
def test_keeping_one_never_shows_a_stranger_who_takes_their_place(gap):
    frames, true = film(50, (RED, walk(range(15), 99, 0)), (BLUE, walk(range(15, 50), 99, 0)))
    missed = np.abs(true.frame - 14.5) < gap / 2 + 0.1 * bool(gap)
    tracks = track(frames, true[~missed], DENSE)
    for kept, stranger in (1, 2), (2, 1):
        hidden = tracks[~np.isin(tracks.track, list(ids_on(tracks, true, kept)))]
        assert covered(hidden, true[true.track == stranger]).all()


def test_twins_who_may_have_swapped_get_new_ids():
    before = [(RED, walk(range(10), left, 0)) for left in (100, 140)]
    frames, true = film(22, *before, (RED, walk(range(12, 22), 120, 0)))
    tracks = track(frames, true, DENSE)
    assert [ids_on(tracks, true, actor) for actor in (1, 2, 3)] == [{1}, {2}, {3}]


def test_a_second_answer_for_one_target_is_covered_under_its_id():
    frames, true = film(10, (RED, walk(range(10), 100, 2)))
    echoes = replace(true, xywh=true.xywh + np.array([3, 0, 0, 0])).with_all(score=0.45)
    tracks = track(frames, Boxes.joined([true, echoes]).sorted(), DENSE)
    assert set(tracks.track) == {1}
    assert covered(tracks, echoes, slack=0).all()


@pytest.mark.parametrize(("colour", "count"), [(RED, 1), (BLUE, 2)])
def test_an_id_comes_back_after_a_long_gap_only_to_the_same_look(colour, count):
    frames, true = film(70, (RED, walk(range(17), 40, 1)), (colour, walk(range(40, 70), 80, 1)))
    assert len(set(track(frames, true, SPARSE).track)) == count


@pytest.mark.parametrize("speed", [3, -9, 25])
@pytest.mark.parametrize("enters", [1, 4, 7])
def test_a_target_is_covered_from_its_first_frame_to_its_last(speed, enters):
    frames, true = film(46, (RED, walk(range(enters, 46), WIDTH if speed < 0 else -SIDE, speed)))
    assert covered(track(frames, true, replace(SPARSE, extend=8)), true).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_shaking_camera_is_followed_between_searches(seed):
    jolts = np.random.default_rng(seed).integers(0, 30, 30)
    frames, true = film(30, (RED, walk(range(3, 30), 120, 2)), pan=lambda frame: jolts[frame])
    assert covered(track(frames, true, SPARSE), true).all()


def test_nothing_is_followed_across_a_cut():
    frames, true = film(30, (RED, walk(range(30), 100, 1)))
    tracks = track(frames, true[true.frame == 16], SPARSE, cuts=[13, 20])
    assert tracks.frame.tolist() == list(range(13, 20))


def test_small_and_weak_boxes_count_only_as_the_rules_say():
    frames, true = film(9, (RED, walk(range(9), 100, 0)))
    wary = replace(SPARSE, certain=0.98, least_sides=(10, 50))
    assert not track(frames, true, wary)
    assert track(frames, true.with_all(score=0.99), wary)
    assert not track(frames, true, replace(SPARSE, weak=0.95))


def test_neither_threads_nor_chunks_change_a_box(monkeypatch):
    frames, true = film(50, (RED, walk(range(3, 50), 0, 5)), (BLUE, walk(range(45), 290, -6)))
    whole = track(frames, true, SPARSE)
    for module in tracking, following:
        monkeypatch.setattr(module, "CHUNK_FRAMES", 7)
    with Runner(2) as runner:
        parts = track(frames, true, SPARSE, runner=runner)
    assert np.array_equal(parts.xywh, whole.xywh)
    assert np.array_equal(parts.track, whole.track)


def test_looks_are_held_only_for_recent_tracks(monkeypatch):
    held, counts = weakref.WeakSet(), []
    add = identities.Reunions.add

    def counting(reunions, piece):
        add(reunions, piece)
        held.add(piece)
        counts.append(len(held))

    monkeypatch.setattr(identities.Reunions, "add", counting)
    visitors = [(RED, {frame: 100}) for frame in range(0, 400, 10)]
    track(*film(400, (BLUE, walk(range(400), 200, 0)), *visitors), DENSE)
    assert len(counts) == 41
    assert max(counts) <= 3
