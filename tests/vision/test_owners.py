"""The ids of faces where people meet, and where their bodies are known."""

from dataclasses import replace

import numpy as np
import pytest

from veilmeter import Boxes
from veilmeter.vision.link import Linking
from veilmeter.vision.link.identities import Observation, identities
from veilmeter.vision.link.owners import by_owner
from veilmeter.vision.link.rules import groups

RULES = Linking(sure=0.5, likely=0.4, short_gap=6, long_gap=30, extend=2, clothes=True)
#: Two people who stand still for 30 frames, with their heads at these centres.
LEFT, RIGHT = 100, 300
BODIES = Boxes.joined(
    [
        Boxes.of(range(30), [(x - 20, 0, 40, 160)] * 30, id, score=0.99)
        for id, x in [(1, LEFT), (2, RIGHT)]
    ]
).sorted()


def faces(*stretches):
    """Each stretch is an id, its frames, its centre and its score."""
    return Boxes.joined(
        [
            Boxes.of(frames, [(x - 8, 2, 16, 16)] * len(frames), id, score=score)
            for id, frames, x, score in stretches
        ]
    ).sorted()


def ids(*stretches, bodies=BODIES):
    """The new id of each stretch."""
    before = faces(*stretches)
    after = by_owner(before, bodies, RULES)
    assert np.array_equal(after.xywh, before.xywh)
    rows = ((before.track == id) & np.isin(before.frame, frames) for id, frames, *_ in stretches)
    return [np.unique(after.track[each]).item() for each in rows]


def test_a_track_that_passes_to_another_person_is_cut_on_both_sides_of_the_doubt():
    path = (1, range(10), LEFT, 0.9), (1, range(10, 13), 200, 0.9), (1, range(13, 30), RIGHT, 0.9)
    assert ids(*path) == [1, 2, 3]
    assert ids(*path, bodies=BODIES[:0]) == [1, 1, 1]


def test_glimpses_of_one_head_share_an_id_but_not_with_its_plain_face_or_another_head():
    plain, elsewhere = (1, range(10), LEFT, 0.9), (4, [16], RIGHT, 0.5)
    glimpses = (2, [11], LEFT, 0.5), (3, [15], LEFT + 5, 0.6)
    assert ids(plain, *glimpses, elsewhere, (5, [29], LEFT, 0.5)) == [1, 2, 2, 3, 4]


@pytest.mark.parametrize(("score", "expected"), [(0.5, [1, 2, 2]), (0.6, [1, 2, 3])])
def test_a_face_seen_beside_a_persons_own_is_not_joined(score, expected):
    glimpses = (2, [3], LEFT + 15, score), (3, [6], LEFT - 15, score)
    assert ids((1, range(10), LEFT, 0.9), *glimpses) == expected


def test_nothing_is_joined_on_a_body_with_two_clear_faces():
    pair = (1, range(5), LEFT - 10, 0.9), (2, range(5), LEFT + 10, 0.9)
    assert ids(*pair, (3, [6], LEFT - 10, 0.5), (4, [8], LEFT + 10, 0.5)) == [1, 2, 3, 4]


def test_a_face_that_hides_another_does_not_take_its_id():
    # They meet in frame 10, where the front face has the hidden one's look, and a head is guessed.
    front, back = np.array([0.7, 0.3]), np.array([0.3, 0.7])
    rows = [(f, 6 * f, 0.9, back if f == 10 else front, 1) for f in range(12)]
    rows += [(f, 120 - 6 * f, 0.9, back, 2) for f in range(10)] + [(10, 48, 0.5, front, 0)]
    rows[11] = (11, 62, 0.9, (front + 3 * back) / 4, 1)
    frame, left, score, looks, who = map(
        np.array, zip(*sorted(rows, key=lambda r: r[0]), strict=True)
    )
    found = Boxes.of(frame, [(x, 0, 16, 16) for x in left], score=score)

    def shared(rules):
        seen = (Observation(looks[r], np.full((len(r), 2), np.nan)) for r in groups(frame))
        pieces = identities(found, seen, np.array([0]), rules).piece
        return set(pieces[who == 1]) & set(pieces[who == 2])

    assert shared(replace(RULES, clothes=False))
    assert not shared(RULES)
