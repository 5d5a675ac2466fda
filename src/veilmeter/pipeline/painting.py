"""What is painted over the targets, and the painting of one frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED, Boxes, Origin
from veilmeter.core.errors import InputError
from veilmeter.core.geometry import grown
from veilmeter.core.images import Image
from veilmeter.core.options.publishing import DEFAULT_MARGIN
from veilmeter.filters import Context, Need, Raster, Setting
from veilmeter.filters.simple import Blank
from veilmeter.media import Source
from veilmeter.media.canvas import Canvas, Stencil
from veilmeter.media.window import FULL_WINDOW, Window, unwindowed, windowed

MAX_MARGIN = 3.0


@dataclass(frozen=True)
class Cover:
    setting: Setting
    #: Added on every side of a box, as a share of its shorter side.
    margin: float = DEFAULT_MARGIN
    ellipse: bool = False
    #: Left, top, width and height of rectangles that are covered in every frame, as given.
    zones: tuple[tuple[float, ...], ...] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.margin <= MAX_MARGIN:
            raise InputError(
                f"the margin is a share of the box from 0 to {MAX_MARGIN:g}, not {self.margin:g}. "
                "Write 0.25 or 25%."
            )
        for zone in self.zones:
            if len(zone) != 4 or not all(map(math.isfinite, zone)) or min(zone[2:]) <= 0:
                raise InputError(f"a zone is LEFT,TOP,WIDTH,HEIGHT in pixels, not {zone}.")

    @property
    def is_fill(self) -> bool:
        """Whether the result is the same whatever lay under it."""
        return isinstance(self.setting.filter, Blank)


class _Place(NamedTuple):
    #: What is painted, and within it the box itself, on which D is measured.
    corners: list[int]
    target: list[int]
    stencil: Stencil
    track: int

    def inner(self, pixels: Raster) -> Raster:
        left, top, right, bottom = np.subtract(self.target, self.corners[:2] * 2)
        return np.ascontiguousarray(pixels[top:bottom, left:right])


class Painter:
    """Covers the boxes and zones of a source's frames.

    Frames may come in any order, unless the filter declares `Need.ORDER`.

    Args:
        visible: the tracks that stay visible. Margins keep off them; boxes and zones do not.
    """

    def __init__(
        self, cover: Cover, source: Source, boxes: Boxes, visible: Boxes | None = None
    ) -> None:
        self._cover, self._window = cover, source.window
        self._source, self.needs = source, cover.setting.filter.needs
        #: What the contexts of all frames share.
        self._shared: dict[str, Any] = {"run_seed": cover.seed, "states": {}}
        self._shared["picture_name"] = source.name if len(source) == 1 else ""
        self._zones = Boxes.of(0, cover.zones)
        for zone, corners in zip(
            cover.zones, self._zones.corners(source.sizes.max(0), outward=True), strict=True
        ):
            if not _has_pixels(corners):
                raise InputError(f"the zone {zone} lies outside the frame. Move it.", source.path)
        boxes = boxes[np.argsort(boxes.frame, kind="stable")]
        reach = cover.margin * boxes.xywh[:, 2:].min(axis=1)
        padded = replace(boxes, xywh=grown(boxes.xywh, reach).round(6))
        corners = padded.corners(source.sizes[boxes.frame], outward=True)
        seen = _has_pixels(corners.T)
        #: The rows that have a pixel in their frame once the margin is added.
        self.boxes, self._grown, self._corners = boxes[seen], padded.xywh[seen], corners[seen]
        self._targets = self.boxes.corners(source.sizes[self.boxes.frame])
        self._spared = _while_seen(visible).sorted() if visible else boxes[:0]

    def paint(self, frame: int, canvas: Canvas) -> float | None:
        """Cover one frame. Returns the highest D of its boxes, unless the cover is the fill."""
        rows = range(*np.searchsorted(self.boxes.frame, [frame, frame + 1]))
        places = [self._place(row) for row in rows]
        for zone in self._zones.corners(canvas.size, outward=True).tolist() if self._zones else ():
            if _has_pixels(zone):
                places.append(_Place(zone, zone, None, UNTRACKED))
        if self._cover.is_fill:
            for place in places:
                canvas.paint(place.corners, None, place.stencil)
            return None
        return self._filter(frame, canvas, places) if places else None

    def _filter(self, frame: int, canvas: Canvas, places: list[_Place]) -> float | None:
        from veilmeter.metrics.pair import detail  # The fill need not wait for Numba to load.

        # All are made from the original, since a filter run twice may undo itself. The largest
        # goes on top, since a size that is a share of the box makes it the strongest.
        places.sort(key=lambda place: min(np.subtract(place.corners[2:], place.corners[:2])))
        originals = [canvas.cut(place.corners) for place in places]
        contexts = self._contexts(frame, canvas, places, originals)
        patches = [
            self._from_filter(self._cover.setting.render(context), original)
            for context, original in zip(contexts, originals, strict=True)
        ]
        for place, patch in zip(places, patches, strict=True):
            canvas.paint(place.corners, patch, place.stencil)
        corners = np.array([place.corners for place in places])
        scores = []
        for number, place in enumerate(places):
            if not _has_pixels(place.target):
                continue
            later = corners[number + 1 :]
            under = ((later[:, :2] < place.target[2:]) & (later[:, 2:] > place.target[:2])).all(1)
            as_made = place.stencil is None and not under.any()
            shown = place.inner(patches[number]) if as_made else canvas.cut(place.target)
            scores.append(detail(*map(self._as_image, (place.inner(originals[number]), shown))))
        return max(scores, default=None)

    def _place(self, row: int) -> _Place:
        corners, target = self._corners[row].tolist(), self._targets[row].tolist()
        stencil = self._sparing(row, self._ellipse(row))
        return _Place(corners, target, stencil, int(self.boxes.track[row]))

    def _sparing(self, row: int, stencil: Stencil) -> Stencil:
        """The stencil, without the part of the margin that lies on a visible track."""
        if not self._spared:
            return stencil
        frame, (start, end) = self.boxes.frame[row], self._corners[row].reshape(2, 2)
        spared = self._spared[slice(*np.searchsorted(self._spared.frame, [frame, frame + 1]))]
        painted = np.ones((end - start)[::-1], bool)
        for boxes, is_painted in (spared, False), (self.boxes[row : row + 1], True):
            corners = boxes.corners(end, outward=True) - np.tile(start, 2)
            for left, top, right, bottom in np.maximum(corners, 0):
                painted[top:bottom, left:right] = is_painted
        return painted if stencil is None else painted & stencil

    def _ellipse(self, row: int) -> Stencil:
        """Every pixel that touches the ellipse within the grown box, as it was before clipping."""
        if not self._cover.ellipse:
            return None
        corners, (start, sides) = self._corners[row], self._grown[row].reshape(2, 2)
        across, down = (
            np.maximum(np.abs(np.arange(first, end) + 0.5 - centre) - 0.5, 0) / max(radius, 0.5)
            for first, end, centre, radius in zip(
                corners[:2], corners[2:], start + sides / 2, sides / 2, strict=True
            )
        )
        return np.asarray(across**2 + down[:, None] ** 2 <= 1)

    def _contexts(
        self, frame: int, canvas: Canvas, places: list[_Place], originals: list[Raster]
    ) -> Iterator[Context]:
        known: dict[str, Any] = self._shared | {"frame": frame}
        if frame and Need.PREVIOUS_FRAME in self.needs:
            (known["previous_frame"],) = self._source.read([frame - 1])
        boxes_suffice = self.needs in Need.PLACE | Need.ORDER
        whole = None if boxes_suffice else self._for_filter(canvas.cut((0, 0, *canvas.size)))
        for place, pixels in zip(places, originals, strict=True):
            left, top, right, bottom = place.corners
            box = left, top, right, bottom
            if whole is None:
                yield Context(self._for_filter(pixels), box, track=place.track, **known)
            else:
                yield Context.cut(whole, box, self.needs, track=place.track, **known)

    def _for_filter(self, pixels: Raster) -> Raster:
        """Deep pixels in 8 bits, or counted from the window's black for a filter that takes 16.

        A mask must darken toward that black. Toward 0, what it left would lie below the window:
        recoverable, yet invisible to D.
        """
        if pixels.dtype == np.uint8 or not self._cover.setting.filter.takes_16_bits:
            return self._as_image(pixels)
        black = self._window_of(pixels)[0]
        return np.asarray(np.maximum(pixels, black) - black)

    def _from_filter(self, patch: Raster, original: Raster) -> Raster:
        if original.dtype == np.uint8:
            return patch
        window = self._window_of(original)
        return unwindowed(patch, window) if patch.dtype == np.uint8 else patch + window[0]

    def _window_of(self, pixels: NDArray[Any]) -> Window:
        return self._window if self._window and pixels.ndim == 2 else FULL_WINDOW

    def _as_image(self, pixels: NDArray[Any]) -> Image:
        return pixels if pixels.dtype == np.uint8 else windowed(pixels, self._window_of(pixels))


def _while_seen(tracks: Boxes) -> Boxes:
    """Without the rows that extend each track, since someone else may be there."""
    seen = tracks[tracks.origin != Origin.FILLED]
    within = np.zeros(len(tracks), bool)
    for track in np.unique(seen.track):
        frames, own = seen.frame[seen.track == track], tracks.track == track
        within |= own & (frames.min() <= tracks.frame) & (tracks.frame <= frames.max())
    return tracks[within]


def _has_pixels(corners: Any) -> Any:
    left, top, right, bottom = corners
    return (right > left) & (bottom > top)
