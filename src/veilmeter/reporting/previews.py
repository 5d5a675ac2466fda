"""Shows each filter at work: a grid of patches labelled with their scores, and a slider."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from typing import TypeVar

import numpy as np
from PIL import Image as Pillow

from veilmeter.core.errors import InputError
from veilmeter.core.grouping import grouped
from veilmeter.core.images import Image, resized, to_rgb
from veilmeter.filters import BUILT_IN, Context, Filter, Need, Setting, needs_of
from veilmeter.filters.context import FOOTAGE
from veilmeter.filters.parsing import settings_of
from veilmeter.metrics.original import Original
from veilmeter.metrics.registry import CORE_SCORES, SCORES, measured
from veilmeter.portrait import FACE, portrait
from veilmeter.reporting.figures import MUTED, Panel, label
from veilmeter.reporting.page import Page, data_url, listed, rich
from veilmeter.reporting.sweep import curve_name, strength
from veilmeter.reporting.tables import decimal
from veilmeter.results.evaluate import SummaryRow

Item = TypeVar("Item")
#: The portrait's face follows the footage's boxes between these widths, in pixels.
FACE_WIDTHS = (12, 112)
#: The slider skips settings rather than filter more pixels than this for one filter.
_SLIDER_PIXELS = 2_000_000
_COLUMNS = 6
_LONGEST_SIDE = 200
_MOST_PATCHES = 3


@dataclass(frozen=True)
class Tile:
    """A patch under one setting."""

    name: str
    picture: Image
    values: Sequence[float]

    def scores(self) -> list[str]:
        """The core scores, which are all that fit under a tile."""
        pairs = zip(SCORES, self.values, strict=True)
        return [f"{s.symbol} {decimal(value)}" for s, value in pairs if s in CORE_SCORES]

    def url(self) -> str:
        # A small patch is shown enlarged, where JPEG's own blocks would pass for the filter's.
        kind = "png" if self.picture.size < 12_000 else "jpeg"
        file = BytesIO()
        Pillow.fromarray(self.picture).save(file, kind, quality=88, subsampling=0)
        return data_url(file.getvalue(), f"image/{kind}")


def draw_previews(page: Page, rows: Sequence[SummaryRow], box_side: int) -> None:
    """Show each filter at work on a patch of the footage, or on the demo portrait.

    `box_side` is the shorter side of a typical box, since a size in pixels does not scale.
    """
    shown = [row for row in rows if row.origin == "filter"]
    # A patch comes without its frame, and the portrait without earlier ones.
    served = Need.NOTHING if page.patches else ~FOOTAGE
    filters = {name: f for name, f in {**BUILT_IN, **page.filters}.items() if f.needs in served}
    sweeps = list(_sweeps(shown, filters))
    if page.patches:
        contexts = [Context(np.ascontiguousarray(p)) for p in page.patches[:_MOST_PATCHES]]
        subject = rich("<b>These patches come from the footage:</b> share this report with care.")
    else:
        contexts = [_portrait_face(box_side, [sweep[0] for sweep in sweeps])]
        width = contexts[0].region.shape[1]
        subject = rich(
            "The face is a public-domain portrait, so this report holds no pixel of the footage. "
            "It is {} pixels across{}.",
            width,
            ", like the footage's median box"
            if width == box_side
            else f", and the footage's median box {box_side}: sizes in pixels act otherwise there",
        )
    area = math.prod(contexts[0].region.shape[:2])
    steps = min(max(_SLIDER_PIXELS // area, _COLUMNS - 1), 100)
    tiled = [(sweep, _tiles(contexts[0], _evenly(sweep, steps))) for sweep in sweeps]
    tiled = [(sweep, tiles) for sweep, tiles in tiled if tiles]
    if not tiled:
        return
    page.section("The filters at work", rich("{} Each score is that patch's own.", subject))
    _slider(page, [[_untouched(contexts[0])], *(tiles for _, tiles in tiled)])
    for number, context in enumerate(contexts, 1):
        lines = [
            _evenly(tiles, _COLUMNS - 1)
            if number == 1
            else _tiles(context, _evenly(sweep, _COLUMNS - 1))
            for sweep, tiles in tiled
        ]
        _grid(page, f"patches{number if number > 1 else ''}", _untouched(context), lines)
    previewed = {sweep[0].filter.name for sweep, _ in tiled}
    if absent := [name for name in grouped(rows, lambda row: row.filter) if name not in previewed]:
        note = (
            '<p class="note">No preview of {}: that takes a filter which can run on this patch.</p>'
        )
        page.blocks.append(rich(note, listed(absent)))


def _sweeps(rows: Sequence[SummaryRow], filters: Mapping[str, Filter]) -> Iterator[list[Setting]]:
    """Each filter's settings along one axis, weakest first, unless they cannot be read back."""
    groups = grouped(rows, lambda row: f"{curve_name(row)} {(strength(row) or [0])[0]}")
    for group in groups.values():
        if chosen := filters.get(group[0].filter):
            group.sort(key=lambda row: strength(row) or ("", 0))
            # The parser checks a stored strength. It never sees a name, which it would import.
            with suppress(InputError):
                yield [settings_of(chosen, r.setting.removeprefix(r.filter))[0] for r in group]


def _portrait_face(box_side: int, settings: list[Setting]) -> Context:
    picture = portrait()
    scale = np.clip(box_side, *FACE_WIDTHS) / (FACE[2] - FACE[0])
    left, top, width, height = (
        round(edge * scale) for edge in (*FACE[:2], FACE[2] - FACE[0], FACE[3] - FACE[1])
    )
    small = resized(picture, (round(picture.shape[1] * scale), round(picture.shape[0] * scale)))
    return Context.cut(small, (left, top, left + width, top + height), needs_of(settings), track=0)


def _evenly(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` items at even steps, ending with the last."""
    if len(items) <= count:
        return list(items)
    return [items[-(-len(items) * step // count) - 1] for step in range(1, count + 1)]


def _untouched(context: Context) -> Tile:
    return Tile(
        "original",
        _shrunk(context.region),
        measured(Original(context.region), context.region[None])[0].tolist(),
    )


def _tiles(context: Context, settings: Sequence[Setting]) -> list[Tile]:
    """The patch under each setting, or nothing if a user's filter refuses the patch."""
    keys = [(each.parameters, each.strength(min(context.region.shape[:2]))) for each in settings]
    distinct = dict(zip(keys, settings, strict=True))
    try:
        stack = np.array([setting.render(context) for setting in distinct.values()])
    except InputError:
        return []
    scores = measured(Original(context.region), stack).tolist()
    tiles = {
        key: Tile("", _shrunk(picture), values)
        for key, picture, values in zip(distinct, stack, scores, strict=True)
    }
    return [replace(tiles[key], name=str(s)) for key, s in zip(keys, settings, strict=True)]


def _shrunk(picture: Image) -> Image:
    height, width = picture.shape[:2]
    scale = _LONGEST_SIDE / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return picture if scale >= 1 else resized(picture, size)


def _slider(page: Page, sweeps: list[list[Tile]]) -> None:
    positions = max(map(len, sweeps))
    if positions < _COLUMNS:
        return
    # Neighbouring intensities often give one picture, which is stored once.
    distinct = {id(tile.picture): tile for sweep in sweeps for tile in sweep}
    index = {key: number for number, key in enumerate(distinct)}
    data = {
        "pictures": [tile.url() for tile in distinct.values()],
        "sweeps": [[(index[id(t.picture)], t.name, t.scores()) for t in s] for s in sweeps],
    }
    page.add("slider", [sweep[0] for sweep in sweeps], positions, data, template="previews.html")


def _grid(page: Page, name: str, original: Tile, sweeps: list[list[Tile]]) -> None:
    """Nawaz's Fig. 3: a line for each swept filter, and the single settings together."""
    singles = [sweep[0] for sweep in sweeps if len(sweep) == 1]
    lines = [sweep for sweep in sweeps if len(sweep) > 1]
    lines += [singles[at : at + _COLUMNS - 1] for at in range(0, len(singles), _COLUMNS - 1)]
    lines = [[original, *line] for line in lines]
    page.save(name, _grid_figure(lines))
    page.add("grid", lines, page.number("Figure"), page.link(name), template="previews.html")


def _grid_figure(lines: list[list[Tile]]) -> Panel:
    height, width = lines[0][0].picture.shape[:2]
    # In inches, which are also the axes' units.
    cell, text = 1.16, 0.42
    scale = min(1.06 / width, 1.5 / height)
    pitch = height * scale + text
    total = cell * max(map(len, lines))
    panel = Panel("", "", "", width=total + 0.2, height=pitch * len(lines), left=0.08)
    axes = panel.axes
    for row, line in enumerate(lines):
        for column, tile in enumerate(line):
            x, y = column * cell, (row + 1) * pitch - text
            extent = (x, x + width * scale, y, y - height * scale)
            axes.imshow(to_rgb(tile.picture), extent=extent, interpolation="none", aspect="auto")
            axes.text(x, y + 0.14, label(tile.name, 19), size=7)
            axes.text(x, y + 0.27, " ".join(tile.scores()), size=6.5, color=MUTED)
    axes.set(xlim=(0, total), ylim=(pitch * len(lines), 0))
    axes.set_axis_off()
    return panel
