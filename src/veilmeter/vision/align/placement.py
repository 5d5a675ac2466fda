"""Finds where the original's picture lies in the protected one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, Size, resized
from veilmeter.media.orientation import Orientation
from veilmeter.vision.align.picture import Corners, Levels, Picture, size_within

#: The longer side at which pictures are compared, and at which their features are matched.
COMPARED, FEATURED = 480, 960
#: How many times smaller they are compared again, where no fit is adequate.
COARSER = 3
#: Fits that need no further search, and fits that can be relied on.
EXCELLENT, ADEQUATE = 0.85, 0.5
#: Encoders pad to their block size by repeating the edge, which shows nothing new.
BLOCK_PADDING = 16
TURNS = [Orientation(*flags) for flags in product((False, True), repeat=3)]


@dataclass(frozen=True)
class Placement:
    """In the protected picture, set upright by `turn`, a point is at `point * scale + shift`."""

    original_size: Size
    protected_size: Size
    turn: Orientation
    scale: tuple[float, float]
    shift: tuple[float, float] = (0.0, 0.0)
    #: No fine detail confirms it, as when the whole picture is filtered.
    loose: bool = False

    @property
    def _turned_size(self) -> Size:
        return self.turn.size(*self.protected_size)

    @cached_property
    def _is_plain(self) -> bool:
        unmoved = self.scale == (1, 1) and self.shift == (0, 0) and not any(self.turn)
        return unmoved and self.original_size == self.protected_size

    @cached_property
    def seen(self) -> tuple[int, ...]:
        """The corners of what the protected picture shows of the original."""
        edges = (np.array([(0, 0), self._turned_size]) - self.shift) / self.scale
        return tuple(np.clip(edges.round(), 0, self.original_size).astype(int).ravel().tolist())

    @cached_property
    def margins(self) -> list[Corners]:
        """The parts of the protected picture that lie beyond the original's edges."""
        left, top, right, bottom = self.to_protected(self.seen)
        width, height = self.protected_size
        # Rescaling smears the picture a little way into its margins.
        strips = [
            (left, (0, 0, left - 8, height)),
            (width - right, (right + 8, 0, width, height)),
            (top, (0, 0, width, top - 8)),
            (height - bottom, (0, bottom + 8, width, height)),
        ]
        return [corners for depth, corners in strips if depth > BLOCK_PADDING]

    def within(self, corners: Corners) -> list[int] | None:
        """The part of a box that the protected picture shows, if there is any."""
        left, top = map(max, corners[:2], self.seen[:2])
        right, bottom = map(min, corners[2:], self.seen[2:])
        return [left, top, right, bottom] if right > left and bottom > top else None

    def to_protected(self, corners: Corners) -> tuple[int, ...]:
        """Where a box of the original lies; always at least a pixel of the protected picture."""
        if self._is_plain:
            return tuple(corners)
        edges = [0] * 4
        for axis, length in enumerate(self._turned_size):
            start, end = (round(c * self.scale[axis] + self.shift[axis]) for c in corners[axis::2])
            edges[axis] = min(max(start, 0), length - 1)
            edges[axis + 2] = min(max(end, edges[axis] + 1), length)
        return self.turn.stored_corners(edges, self._turned_size)

    def to_original(self, xywh: NDArray[np.float64]) -> NDArray[np.float64]:
        """Boxes of the protected picture, in the original's pixels."""
        start, sides = xywh[:, :2], xywh[:, 2:]
        if self.turn.transpose:
            start, sides = start[:, ::-1], sides[:, ::-1]
        start = np.where(self.turn[1:], np.subtract(self._turned_size, start + sides), start)
        return np.hstack([(start - self.shift) / self.scale, sides / self.scale])

    def size_for(self, longest: float) -> Size:
        """The size of `seen`, reduced to `longest` and to what the protected picture resolves."""
        size = self.seen[2] - self.seen[0], self.seen[3] - self.seen[1]
        return size_within(size, min(longest, min(self.scale) * max(size)))


class Placed(Picture):
    """The protected picture, addressed in the original's pixels within `placement.seen`."""

    def __init__(self, picture: Picture, placement: Placement) -> None:
        self._picture, self.placement, self._turn = picture, placement, placement.turn
        self.size, self.step = placement.original_size, picture.step

    def luma(self, corners: Corners, size: Size) -> Levels:
        there = self.placement.to_protected(corners)
        return self._turn.upright(self._picture.luma(there, self._turn.size(*size)))

    def samples(self, corners: Corners, size: Size) -> Levels:
        there = self.placement.to_protected(corners)
        return self._turn.upright(self._picture.samples(there, self._turn.size(*size)))

    def region(self, corners: Corners) -> Image:
        pixels = self._turn.upright(self._picture.region(self.placement.to_protected(corners)))
        size = corners[2] - corners[0], corners[3] - corners[1]
        return pixels if pixels.shape[1::-1] == size else resized(pixels, size)

    def solid(self, corners: Corners) -> Image | None:
        return self._picture.solid(self.placement.to_protected(corners))


class Fit(NamedTuple):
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
    if best.score > max(usual_best.score + 0.1, ADEQUATE):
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
        if best.score > max(usual.score + 0.1, ADEQUATE)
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
    scores[0] = max(scores[0] + 0.1, 0.7)  # With little to go on, a plain stretch is likeliest.
    return replace(options[int(np.argmax(scores))], loose=True)


def any_fit(original: Picture, protected: Picture) -> Fit:
    return free_fit(original, protected, usual_fit(original, protected))


def place(original: Picture, protected: Picture) -> Placement:
    """The placement that one pair of pictures suggests."""
    return settled(original, protected, any_fit(original, protected))


def of_one_level(levels: Levels, cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The `cells` at their median level. A cover has one level; a scene out of place has many."""
    found = np.sort(levels[cells])
    return cells & (np.abs(levels - found[len(found) // 2]) <= 1) if len(found) else cells


def _outline(picture: Picture, corners: Corners) -> Levels:
    levels = picture.luma(corners, (32, 32))
    levels -= cv2.GaussianBlur(levels, (0, 0), 6)
    return np.asarray(levels.ravel() / (np.linalg.norm(levels) + 1), np.float32)


def _usual(original: Picture, protected: Picture, turn: Orientation) -> list[Placement]:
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
    left, top, right, bottom = placement.seen
    if min(right - left, bottom - top) < 16:
        return Fit(0, placement)
    size = placement.size_for(max(placement.size_for(COMPARED)) / coarser)
    a, b = (each.luma(placement.seen, size) for each in (original, Placed(protected, placement)))
    # The edges of a solid cover have no counterpart, and would outvote a plain scene.
    solid = cv2.morphologyEx(b, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) < 0.5
    cover = of_one_level(b, solid & (np.abs(a - b) > 20))
    near = cv2.dilate(cover.view(np.uint8), np.ones((15 if coarser == 1 else 9,) * 2, np.uint8))
    side = 16 if max(size) > 200 else 8
    tiles = max(size[0] // side, 1), max(size[1] // side, 1)
    # Across and down on their own, since a level edge still fits after a shift sideways.
    scores = []
    for window in ((5, 1), (1, 5)):
        ours, theirs = ((each - cv2.blur(each, window)) * (near == 0) for each in (a, b))
        scores.append(_tile_score(ours, theirs, tiles))
    return Fit(min(scores), placement)


def _tile_score(a: Levels, b: Levels, tiles: Size) -> float:
    ab, aa, bb = (cv2.resize(x, tiles, interpolation=cv2.INTER_AREA) for x in (a * b, a * a, b * b))
    textured = bb > 1
    if textured.sum() < 6:
        return 0.0
    ab, aa, bb = ab[textured], aa[textured], bb[textured]
    # One gain for all tiles: on a grid of windows or bricks, any edge would fit any other.
    gain = np.median(ab / bb)
    shares = np.sort(np.maximum(2 * gain * ab / (aa + gain**2 * bb + 1e-3), 0) ** 2)
    return float(shares[len(shares) // 2 :].mean())


def _by_features(original: Picture, protected: Picture) -> Iterator[Placement]:
    points, looks = _features(original, mirror=False)
    for mirror in (False, True):
        others, other_looks = _features(protected, mirror=mirror)
        if min(len(points), len(others)) < 12:
            return
        nearest = cv2.BFMatcher().knnMatch(looks, other_looks, 2)
        pairs = [(a.queryIdx, a.trainIdx) for a, b in nearest if a.distance < 0.75 * b.distance]
        if len(pairs) < 12:
            continue
        ours, theirs = np.transpose(pairs)
        matrix, inliers = cv2.estimateAffine2D(points[ours], others[theirs])
        if matrix is None or inliers.sum() < 12:
            continue
        transpose = bool(abs(matrix[0, 1]) > abs(matrix[0, 0]))
        matrix = matrix[::-1] if transpose else matrix
        scale, shift = matrix.diagonal(), matrix[:, 2]
        turn = Orientation(transpose, *(scale < 0).tolist())
        x, y = np.abs(scale).tolist()
        left, top = np.where(scale < 0, turn.size(*protected.size) - shift, shift).tolist()
        if min(x, y) > 0.05:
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
    # Clipped, so that the edges of covers and borders count for no more than the scene's grain.
    a, b = (
        np.fft.rfft2((each - cv2.blur(each, (5, 5))).clip(-3, 3), shape)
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
