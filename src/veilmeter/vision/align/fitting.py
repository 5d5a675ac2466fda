"""Finds the `Placement` of one picture in another: the usual ways first, then by features."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Size
from veilmeter.media.orientation import Orientation
from veilmeter.vision.align.picture import Corners, Levels, Picture, size_within
from veilmeter.vision.align.placement import Placed, Placement

#: The longer side at which pictures are compared, and at which their features are matched.
COMPARED, FEATURED = 480, 960
#: How many times smaller they are compared again, where no fit is adequate.
COARSER = 3
#: Scores of fits that need no further search, and of fits that can be relied on.
EXCELLENT, ADEQUATE = 0.85, 0.5
#: An unusual placement must score this much more than a usual one.
CLEARLY_BETTER = 0.1
#: Where only outlines can be compared, anything but a plain stretch must score more than this.
ALIKE_IN_OUTLINE = 0.7
#: A fit proves nothing with a shorter side in pixels, fewer textured tiles or fewer features.
SHORTEST_SIDE, FEWEST_TILES, FEWEST_FEATURES = 16, 6, 12
#: A cover varies by less than the first of these levels, and changes more than the second.
SOLID, COVERED = 0.5, 20
#: A picture with a longer side than `SMALL` is scored in tiles of `TILE` pixels, others in halves.
SMALL, TILE = 200, 16
#: A feature's best match counts if its distance is under this share of the next (Lowe's test).
DISTINCT_MATCH = 0.75
#: A smaller scale is taken for a mismatch.
LEAST_SCALE = 0.05
#: Fine detail is clipped to these levels, so that a cover's edge counts no more than grain.
GRAIN = 3
TURNS = [Orientation(*flags) for flags in product((False, True), repeat=3)]


class Fit(NamedTuple):
    """A placement, and how well the pictures bear it out."""

    #: From 0 to 1: how well the fine detail agrees, in the half of the picture that agrees best.
    score: float
    placement: Placement


def usual_fit(original: Picture, protected: Picture) -> Fit:
    """The best of what tools usually do: stretch, pad, crop, letterbox and turn."""
    fits = []
    for turn in TURNS:
        fits += [_scored(original, protected, each) for each in _usual(original, protected, turn)]
        best = max(fits, key=lambda fit: fit.score)
        if best.score >= EXCELLENT:
            break
    return best


def free_fit(original: Picture, protected: Picture, usual_best: Fit) -> Fit:
    """`usual_best`, unless matched features find a crop, shift or border that is clearly better."""
    if usual_best.score >= EXCELLENT:
        return usual_best
    unscaled = replace(usual_best.placement, turn=TURNS[0], scale=(1, 1))
    guesses = list(_by_features(original, protected))
    guesses += [
        _slid(original, protected, each)
        for each in dict.fromkeys(
            [unscaled, *(replace(g, scale=(1, 1)) for g in guesses), *guesses]
        )
    ]
    fits = [_scored(original, protected, each) for each in guesses]
    best = max([usual_best, *fits], key=lambda fit: fit.score)
    if best.score > max(usual_best.score + CLEARLY_BETTER, ADEQUATE):
        return best
    if usual_best.score >= ADEQUATE:
        return usual_best
    # A codec smooths the grain of a plain scene away, but leaves its outlines.
    usual, *others = (
        _scored(original, protected, each, COARSER) for each in (usual_best.placement, *guesses)
    )
    best = max(others, key=lambda fit: fit.score)
    return (
        Fit(ADEQUATE, best.placement)
        if best.score > max(usual.score + CLEARLY_BETTER, ADEQUATE)
        else usual_best
    )


def settled(original: Picture, protected: Picture, best: Fit) -> Placement:
    """The fit's placement if it is adequate, else a loose one that each frame has to bear out."""
    if best.score >= ADEQUATE:
        return best.placement
    options = [each for turn in TURNS for each in _usual(original, protected, turn)]
    scores = [
        abs(float(_outline(original, each.seen) @ _outline(Placed(protected, each), each.seen)))
        for each in options
    ]
    # With little to go on, a plain stretch is likeliest.
    scores[0] = max(scores[0] + CLEARLY_BETTER, ALIKE_IN_OUTLINE)
    return replace(options[int(np.argmax(scores))], loose=True)


def any_fit(original: Picture, protected: Picture) -> Fit:
    """The best fit, whether usual or not."""
    return free_fit(original, protected, usual_fit(original, protected))


def place(original: Picture, protected: Picture) -> Placement:
    """The placement that one pair of pictures suggests."""
    return settled(original, protected, any_fit(original, protected))


def of_one_level(levels: Levels, cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The `cells` at their median level. A cover has one level; a scene out of place has many."""
    found = np.sort(levels[cells])
    return cells & (np.abs(levels - found[len(found) // 2]) <= 1) if len(found) else cells


def _outline(picture: Picture, corners: Corners) -> Levels:
    """A picture's large shapes, as a vector whose product with another is their likeness."""
    levels = picture.luma(corners, (32, 32))
    levels -= cv2.GaussianBlur(levels, (0, 0), 6)
    return np.asarray(levels.ravel() / (np.linalg.norm(levels) + 1), np.float32)


def _usual(original: Picture, protected: Picture, turn: Orientation) -> list[Placement]:
    """Stretched, left in the corner, or centred at its own size, fitted within or filling."""
    size, whole = np.array(original.size), np.array(turn.size(*protected.size))
    stretch, zero = whole / size, np.zeros(2)
    options = [(stretch, zero), (np.ones(2), zero)]
    for factor in (1, stretch.min(), stretch.max()):
        options.append((np.full(2, factor), (whole - size * factor) // 2))
    distinct = dict.fromkeys((*scale.tolist(), *shift.tolist()) for scale, shift in options)
    placements = (
        Placement(original.size, protected.size, turn, (x, y), (left, top))
        for x, y, left, top in distinct
    )
    return [each for each in placements if each.within(each.seen)]


def _scored(original: Picture, protected: Picture, placement: Placement, coarser: int = 1) -> Fit:
    """Scores a placement by how well the fine detail of the two pictures then agrees."""
    left, top, right, bottom = placement.seen
    if min(right - left, bottom - top) < SHORTEST_SIDE:
        return Fit(0, placement)
    size = placement.size_for(max(placement.size_for(COMPARED)) / coarser)
    a, b = (each.luma(placement.seen, size) for each in (original, Placed(protected, placement)))
    # The edges of a solid cover have no counterpart, and would outvote a plain scene.
    solid = cv2.morphologyEx(b, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) < SOLID
    cover = of_one_level(b, solid & (np.abs(a - b) > COVERED))
    near = cv2.dilate(cover.view(np.uint8), np.ones((15 if coarser == 1 else 9,) * 2, np.uint8))
    side = TILE if max(size) > SMALL else TILE // 2
    tiles = max(size[0] // side, 1), max(size[1] // side, 1)
    # Across and down on their own, since a level edge still fits after a shift sideways.
    scores = []
    for window in ((5, 1), (1, 5)):
        ours, theirs = ((each - cv2.blur(each, window)) * (near == 0) for each in (a, b))
        scores.append(_tile_score(ours, theirs, tiles))
    return Fit(min(scores), placement)


def _tile_score(a: Levels, b: Levels, tiles: Size) -> float:
    """The mean agreement, from 0 to 1, of the better half of the tiles that have any texture."""
    ab, aa, bb = (cv2.resize(x, tiles, interpolation=cv2.INTER_AREA) for x in (a * b, a * a, b * b))
    textured = bb > 1
    if textured.sum() < FEWEST_TILES:
        return 0.0
    ab, aa, bb = ab[textured], aa[textured], bb[textured]
    # One gain for all tiles: on a grid of windows or bricks, any edge would fit any other.
    gain = np.median(ab / bb)
    shares = np.sort(np.maximum(2 * gain * ab / (aa + gain**2 * bb + 1e-3), 0) ** 2)
    return float(shares[len(shares) // 2 :].mean())


def _by_features(original: Picture, protected: Picture) -> Iterator[Placement]:
    """The placements that matched SIFT features suggest, without and with mirroring."""
    points, looks = _features(original, mirror=False)
    for mirror in (False, True):
        others, other_looks = _features(protected, mirror=mirror)
        if min(len(points), len(others)) < FEWEST_FEATURES:
            return
        nearest = cv2.BFMatcher().knnMatch(looks, other_looks, 2)
        pairs = [
            (a.queryIdx, a.trainIdx) for a, b in nearest if a.distance < DISTINCT_MATCH * b.distance
        ]
        if len(pairs) < FEWEST_FEATURES:
            continue
        ours, theirs = np.transpose(pairs)
        matrix, inliers = cv2.estimateAffine2D(points[ours], others[theirs])
        if matrix is None or inliers.sum() < FEWEST_FEATURES:
            continue
        transpose = bool(abs(matrix[0, 1]) > abs(matrix[0, 0]))
        matrix = matrix[::-1] if transpose else matrix
        scale, shift = matrix.diagonal(), matrix[:, 2]
        turn = Orientation(transpose, *(scale < 0).tolist())
        x, y = np.abs(scale).tolist()
        left, top = np.where(scale < 0, turn.size(*protected.size) - shift, shift).tolist()
        if min(x, y) > LEAST_SCALE:
            yield Placement(original.size, protected.size, turn, (x, y), (left, top))


def _slid(original: Picture, protected: Picture, guess: Placement) -> Placement:
    """`guess` with the shift at which the fine detail agrees best, wherever that is.

    A plain scene has too few features to place it to the pixel.
    """
    factor = min(1, FEATURED / max(original.size), *guess.scale)
    zoom = factor / np.array(guess.scale)
    their_size = np.maximum(np.rint(guess.turn.size(*protected.size) * zoom), 1).astype(int)
    our_size = np.maximum(np.rint(np.multiply(original.size, factor)), 1).astype(int)
    span = our_size + their_size
    if span.max() > 4 * FEATURED:
        return guess
    ours = original.luma((0, 0, *original.size), tuple(our_size))
    theirs = protected.luma((0, 0, *protected.size), guess.turn.size(*their_size))
    shape = [cv2.getOptimalDFTSize(length) for length in span[::-1].tolist()]
    a, b = (
        np.fft.rfft2((each - cv2.blur(each, (5, 5))).clip(-GRAIN, GRAIN), shape)
        for each in (ours, guess.turn.upright(theirs))
    )
    peak = np.unravel_index(np.fft.irfft2(b * a.conj(), shape).argmax(), shape)[::-1]
    x, y = (np.where(peak < their_size, peak, np.subtract(peak, shape[::-1])) / zoom).tolist()
    return replace(guess, shift=(x, y))


def _features(picture: Picture, *, mirror: bool) -> tuple[Levels, Levels]:
    """SIFT's points in the picture's own pixels, and their descriptors."""
    size = size_within(picture.size, FEATURED)
    grey = picture.luma((0, 0, *picture.size), size).clip(0, 255).astype(np.uint8)
    sift = cv2.SIFT.create(2000, contrastThreshold=0.02, enable_precise_upscale=True)
    keypoints, looks = sift.detectAndCompute(cv2.flip(grey, 1) if mirror else grey, None)
    points = np.array([point.pt for point in keypoints]).reshape(-1, 2) + 0.5
    if mirror:
        points[:, 0] = size[0] - points[:, 0]
    return (points * picture.size / size).astype(np.float32), np.asarray(looks)
