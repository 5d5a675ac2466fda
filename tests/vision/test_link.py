import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.media.clips import scene
from veilmeter import Boxes
from veilmeter.execution import Runner
from veilmeter.media import open_source
from veilmeter.pipeline.tracking import tracked
from veilmeter.vision.link import Linking
from veilmeter.vision.shots import changes_of, is_film, look_of, starts_of_shots

RULES = Linking(sure=0.5, likely=0.4, short_gap=3, long_gap=20, extend=2)


def linked(rows, cuts=(), count=100):
    """Rows are frame, left and score, of 10-pixel boxes."""
    frame, left, score = np.reshape(sorted(rows), (-1, 3)).T
    found = Boxes.of(frame, np.outer(left, [1, 0, 0, 0]) + np.array([0, 0, 10, 10]), score=score)
    blank = open_source([np.zeros((12, 12), np.uint8)] * count)
    return tracked(found, blank, Runner(1), np.array([0, *cuts]), count, RULES)


def spans(tracks):
    return [tracks.frame[tracks.track == t][[0, -1]].tolist() for t in np.unique(tracks.track)]


def test_a_short_gap_is_interpolated_and_the_ends_take_in_the_motion():
    tracks = linked([(10, 0, 0.9), (13, 6, 0.8)])
    assert (tracks.frame.tolist(), set(tracks.track)) == (list(range(8, 16)), {1})
    assert tracks.xywh[:, 0].tolist() == [-4, -2, 0, 2, 4, 6, 6, 6]
    assert tracks.xywh[:, 2].tolist() == [14, 12, 10, 10, 10, 10, 12, 14]
    assert np.nan_to_num(tracks.score).tolist() == [0, 0, 0.9, 0, 0, 0.8, 0, 0]


def test_weak_detections_continue_a_track_both_ways_but_start_none():
    face = [(frame, 0, 0.9 if frame == 20 else 0.2) for frame in range(10, 31)]
    assert spans(linked(face + [(frame, 50, 0.3) for frame in range(100)])) == [[8, 32]]


def test_a_face_stays_covered_when_its_track_strays_onto_clutter():
    face = [(frame, 0, 0.9 if frame < 5 else 0.3) for frame in range(40) if frame != 10]
    tracks = linked(face + [(frame, 5.5, 0.2) for frame in range(10, 40)])
    assert set(tracks.frame[np.abs(tracks.xywh[:, 0]) < 1]) >= set(range(40))


def test_a_likely_face_counts_only_in_a_shot_with_a_sure_one():
    rows = [(5, 0, 0.9), (30, 50, 0.45), (70, 50, 0.45)]
    assert spans(linked(rows, cuts=[50])) == [[3, 7], [28, 32]]
    assert not len(linked(rows[1:]))


def test_a_long_gap_is_covered_by_both_ids():
    assert spans(linked([(10, 0, 0.9), (31, 5, 0.9)])) == [[8, 30], [11, 33]]
    assert spans(linked([(10, 0, 0.9), (32, 5, 0.9)])) == [[8, 12], [30, 34]]
    assert spans(linked([(10, 0, 0.9), (20, 50, 0.9)])) == [[8, 12], [18, 22]]


def test_nothing_crosses_a_cut():
    assert spans(linked([(9, 0, 0.9), (11, 0, 0.9)], cuts=[10])) == [[7, 9], [10, 13]]


def test_faces_that_cross_keep_their_ids():
    rows = [(f, x, 0.9) for f in range(20) for x in (3 * f, 58 - 3 * f)]
    tracks = linked(rows, count=20)
    assert [set(np.diff(tracks.xywh[tracks.track == t, 0])) for t in (1, 2)] == [{3}, {-3}]


@given(
    st.lists(st.tuples(st.integers(0, 39), st.integers(0, 40), st.floats(0.2, 1)), max_size=60),
    st.sets(st.integers(1, 39), max_size=3),
)
def test_every_sure_detection_survives_and_tracks_are_unbroken(rows, cuts):
    tracks = linked(rows, sorted(cuts), 40)
    for frame, left, score in rows:
        here = tracks[(tracks.frame == frame) & (tracks.score >= score)].xywh
        around = (here[:, 0] <= left) & (here[:, 0] + here[:, 2] >= left + 10)
        assert score < 0.5 or around.any()
    for track in np.unique(tracks.track):
        frames = tracks.frame[tracks.track == track]
        assert (np.diff(frames) == 1).all()
        assert 0 <= frames[0] <= frames[-1] < 40
        assert not cuts & set(frames[1:])


def changes(frames):
    return changes_of([look_of(frame) for frame in frames])


def test_a_cut_is_found_and_a_flash_or_a_pan_is_not():
    frames = scene(20, 320, 240) + scene(20, 320, 240, seed=1)
    frames[8] = np.full_like(frames[8], 255)
    assert np.flatnonzero(starts_of_shots(changes(frames))).tolist() == [0, 20]


def test_a_pan_is_a_film_and_unrelated_pictures_are_not():
    assert is_film(changes(scene(12, 320, 240)))
    assert not is_film(changes([scene(1, 320, 240, seed)[0] for seed in range(12)]))
