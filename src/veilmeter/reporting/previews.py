"""Shows each filter at work: a grid of patches labelled with their scores, and a slider."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import TypeVar

import numpy as np
from PIL import Image as Pillow

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, resized, to_rgb
from veilmeter.filters import BUILT_IN, Filter, Setting, Target, cut_target, parse_setting
from veilmeter.metrics.original import Original
from veilmeter.portrait import FACE, portrait
from veilmeter.reporting.figures import MUTED, Panel, label
from veilmeter.reporting.page import Page, data_url, listed, rich
from veilmeter.reporting.sweep import grouped, strength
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
    protection: float
    utility: float
    detail: float

    def scores(self) -> list[str]:
        values = self.protection, self.utility, self.detail
        return [f"{symbol} {decimal(value)}" for symbol, value in zip("PUD", values, strict=True)]

    def url(self) -> str:
        # A small patch is shown enlarged, where JPEG's own blocks would pass for the filter's.
        kind = "png" if self.picture.size < 12_000 else "jpeg"
        file = BytesIO()
        Pillow.fromarray(self.picture).save(file, kind, quality=88, subsampling=0)
        return data_url(file.getvalue(), f"image/{kind}")


def draw_previews(page: Page, rows: Sequence[SummaryRow], box_side: int) -> None:
    """`box_side` is the shorter side of a typical box, since a size in pixels does not scale."""
    shown = [row for row in rows if row.origin == "filter"]
    sweeps = list(_sweeps(shown, {**BUILT_IN, **page.filters}))
    if page.patches:
        # A patch comes without the frame around it, from which `perturb` takes its pixels.
        sweeps = [sweep for sweep in sweeps if sweep[0].filter is not BUILT_IN["perturb"]]
        targets = [Target(np.ascontiguousarray(p)) for p in page.patches[:_MOST_PATCHES]]
        subject = rich("<b>These patches come from the footage:</b> share this report with care.")
    else:
        targets = [_portrait_face(box_side, [sweep[0] for sweep in sweeps])]
        width = targets[0].region.shape[1]
        subject = rich(
            "The face is a public-domain portrait, so this report holds no pixel of the footage. "
            "It is {} pixels across{}.",
            width,
            ", like the footage's median box"
            if width == box_side
            else f", and the footage's median box {box_side}: sizes in pixels act otherwise there",
        )
    area = math.prod(targets[0].region.shape[:2])
    steps = min(max(_SLIDER_PIXELS // area, _COLUMNS - 1), 100)
    tiled = [(sweep, _tiles(targets[0], _evenly(sweep, steps))) for sweep in sweeps]
    tiled = [(sweep, tiles) for sweep, tiles in tiled if tiles]
    if not tiled:
        return
    page.section("The filters at work", rich("{} Each score is that patch's own.", subject))
    _slider(page, [[_untouched(targets[0])], *(tiles for _, tiles in tiled)])
    for number, target in enumerate(targets, 1):
        lines = [
            _evenly(tiles, _COLUMNS - 1)
            if number == 1
            else _tiles(target, _evenly(sweep, _COLUMNS - 1))
            for sweep, tiles in tiled
        ]
        _grid(page, f"patches{number if number > 1 else ''}", _untouched(target), lines)
    previewed = {sweep[0].filter.name for sweep, _ in tiled}
    if absent := [name for name in grouped(rows, lambda row: row.filter) if name not in previewed]:
        note = (
            '<p class="note">No preview of {}: that takes a filter which can run on this patch.</p>'
        )
        page.blocks.append(rich(note, listed(absent)))


def _sweeps(rows: Sequence[SummaryRow], filters: Mapping[str, Filter]) -> Iterator[list[Setting]]:
    """Each filter's settings along one axis, weakest first."""
    for group in grouped(rows, lambda row: f"{row.filter} {(strength(row) or [0])[0]}").values():
        chosen = filters.get(group[0].filter)
        if chosen is None:
            continue
        group.sort(key=lambda row: strength(row) or ("", 0))
        settings = [
            Setting(chosen, row.intensity, None if row.intensity else row.size, row.share)
            for row in group
        ]
        # The parser checks a stored strength. It never sees a stored name, which it would import.
        built_in = chosen is BUILT_IN.get(chosen.name)
        yield [parse_setting(str(setting)) for setting in settings] if built_in else settings


def _portrait_face(box_side: int, settings: list[Setting]) -> Target:
    picture = portrait()
    scale = np.clip(box_side, *FACE_WIDTHS) / (FACE[2] - FACE[0])
    left, top, width, height = (
        round(edge * scale) for edge in (*FACE[:2], FACE[2] - FACE[0], FACE[3] - FACE[1])
    )
    small = resized(picture, (round(picture.shape[1] * scale), round(picture.shape[0] * scale)))
    return cut_target(small, (left, top, left + width, top + height), settings, 0, 0, 0)


def _evenly(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` items at even steps, ending with the last."""
    if len(items) <= count:
        return list(items)
    return [items[-(-len(items) * step // count) - 1] for step in range(1, count + 1)]


def _untouched(target: Target) -> Tile:
    return Tile("original", _shrunk(target.region), 0, 1, 1)


def _tiles(target: Target, settings: Sequence[Setting]) -> list[Tile]:
    """Nothing where a user's filter cannot take the patch: the run's scores still stand."""
    strengths = [setting.strength(min(target.region.shape[:2])) for setting in settings]
    distinct = sorted(set(strengths))
    try:
        stack = settings[0].filter.render_all(target, distinct)
    except InputError:
        return []
    original = Original(target.region)
    scores = zip(
        original.protection(stack), original.utility(stack), original.detail(stack), strict=True
    )
    tiles = {
        at: Tile("", _shrunk(picture), *map(float, values))
        for at, picture, values in zip(distinct, stack, scores, strict=True)
    }
    return [replace(tiles[at], name=str(s)) for at, s in zip(strengths, settings, strict=True)]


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
