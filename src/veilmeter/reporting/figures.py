"""One look for every plot: a paper's column wide, and legible without colour."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from veilmeter.results.base import Interval

INK, MUTED, RULE = "#1b2430", "#5b6573", "#e3e6ea"
#: Okabe and Ito's colours, which stay apart under every common colour blindness, less the yellow.
BLUE, VERMILION, GREEN, PURPLE, SKY, ORANGE = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
)
#: Inches: one column of a two-column paper.
COLUMN = 3.5
Point = tuple[float, float | None]

_LEGEND_ROW = 0.17
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    # A `$` in a user's name is not mathematics.
    "text.parse_math": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    # A fixed height spares matplotlib from measuring every tick to place the title.
    "axes.titley": 1.0,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.6,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "veilmeter",
} | {
    f"{axis}tick.{key}": value
    for axis in "xy"
    for key, value in {"color": MUTED, "labelsize": 7.5, "major.size": 0}.items()
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw in our style whatever the user's matplotlibrc says, and leave theirs as it was."""
    with mpl.rc_context(), warnings.catch_warnings():
        # The SVG keeps its text, so a browser finds a font for any script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        yield


@dataclass(frozen=True)
class Look:
    """How a series is told from the others: by shape as well as colour."""

    colour: str
    marker: str


_FILTER_LOOKS = {
    "blur": Look(BLUE, "o"),
    "pixelate": Look(VERMILION, "s"),
    "cartoon": Look(GREEN, "^"),
    "perturb": Look(PURPLE, "D"),
    "gaussian": Look(SKY, "v"),
    "mask": Look(ORANGE, "P"),
    "blank": Look(INK, "X"),
}


def looks(names: Iterable[str]) -> dict[str, Look]:
    """A look for each name. A built-in filter has the same one in every report."""
    unique = list(dict.fromkeys(names))
    fixed = {name: _FILTER_LOOKS[name] for name in unique if name in _FILTER_LOOKS}
    taken = {look.colour for look in fixed.values()}
    colours = cycle(sorted(COLOURS, key=taken.__contains__))
    markers = cycle("<>p*hdH" if fixed else "os^DvPX")
    return {name: fixed.get(name) or Look(next(colours), next(markers)) for name in unique}


def label(text: str, width: int = 24) -> str:
    """A user's text, fit for a figure: printable, and cut in the middle if it is too long."""
    text = "".join(c if c.isprintable() else " " for c in text)
    half = (width - 1) // 2
    return text if len(text) <= width else f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


class Panel:
    """One plot. Draw with the methods here or straight on `axes`; labelled artists get a legend.

    The margins are fixed, in inches: matplotlib's own layout would draw everything twice more.
    Pass a user's text through `label`.
    """

    def __init__(
        self,
        title: str,
        x_label: str,
        y_label: str,
        *,
        width: float = COLUMN,
        height: float = 1.85,
        left: float = 0.5,
    ) -> None:
        self.title, self.width, self.height, self.left = title, width, height, left
        self.description = f"{title}: {y_label} against {x_label}" if y_label else title
        self.figure = Figure()
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlabel=x_label, ylabel=y_label)
        self.axes.xaxis.set_label_coords(0.5, -0.24 / height)
        self.axes.yaxis.set_label_coords(-0.33 / (width - left), 0.5)

    def curve(
        self,
        name: str,
        look: Look,
        x: Sequence[float],
        y: Sequence[float | None],
        intervals: Sequence[Interval | None] = (),
        **style: Any,
    ) -> None:
        """A line with a few markers, and a band where it has intervals. None leaves a gap."""
        values = np.array(y, float)
        drawn = np.pad(np.isfinite(values), 1)
        marked = drawn[1:-1] & ~drawn[:-2] & ~drawn[2:]
        step = 1 if len(x) <= 12 else len(x) // 6
        marked[step // 2 :: step] = True
        style = {"color": look.colour, "marker": look.marker, "markevery": marked} | style
        self.axes.plot(x, values, label=_legend_text(name), **style)
        if any(intervals):
            low, high = np.array([ends or (None, None) for ends in intervals], float).T
            if len(x) == 1:
                self.axes.vlines(x, low, high, color=look.colour, linewidth=0.8)
            else:
                self.axes.fill_between(x, low, high, color=look.colour, alpha=0.15, linewidth=0)

    def scatter(
        self, points: Mapping[str, Sequence[Point]], styles: Mapping[str, Look], **style: Any
    ) -> None:
        """Each name's points, unjoined, across a score's range: 0 to 1, or lower if a value is."""
        for name, own in points.items():
            x, y = zip(*own, strict=True)
            self.curve(label(name), styles[name], x, y, linestyle="", markevery=None, **style)
        self.axes.set_xlim(min([0, *(x for own in points.values() for x, _ in own)]) - 0.04, 1.04)

    def whole_ticks(self, most: int = 6) -> None:
        """Mark only whole numbers across."""
        self.axes.xaxis.set_major_locator(MaxNLocator(most, integer=True, steps=[1, 2, 5, 10]))

    def level(self, name: str, y: float, look: Look | None = None) -> None:
        """A dashed line across the plot: a filter with no strength, or a level to compare with."""
        style: dict[str, Any] = {"color": MUTED}
        if look:
            style = {"color": look.colour, "marker": look.marker, "markevery": [1, 2]}
        self.axes.plot(
            [0, 0.04, 0.96, 1],
            [y] * 4,
            transform=self.axes.get_yaxis_transform(),
            label=_legend_text(name),
            linewidth=1,
            dashes=(4, 2),
            **style,
        )

    def unit_range(self, lowest: float = 0) -> None:
        """Show 0 to 1 upwards, so that panels compare at a glance; lower if a value is."""
        self.axes.set_ylim(min(lowest, 0) - 0.03, 1.04)

    def save(self, stem: Path) -> bytes:
        """Write `stem.svg` and `stem.pdf`, the same bytes on every run; returns the SVG."""
        self._lay_out()
        svg = stem.with_name(f"{stem.name}.svg")
        self.figure.savefig(svg, metadata={"Date": None, "Creator": None, "Type": None})
        # The PDF gets outlines: publishers refuse Type 3 fonts, and embedding TrueType ones would
        # take longer than all the rest of the report.
        for text in self.figure.findobj(Text):
            text.set_path_effects([Normal()])
        self.figure.savefig(svg.with_suffix(".pdf"), metadata={"CreationDate": None})
        return svg.read_bytes()

    def _lay_out(self) -> None:
        handles, names = self.axes.get_legend_handles_labels()
        entries: dict[str, Any] = dict(zip(names, handles, strict=True))
        rows = _legend_rows([0.36 + 0.06 * len(name) for name in entries], self.width)
        bottom = (0.42 if self.axes.axison else 0) + (rows * _LEGEND_ROW + 0.06 if rows else 0)
        total = bottom + self.height + (0.28 if self.title else 0.05)
        self.figure.set_size_inches(self.width, total)
        plot_width = self.width - self.left - 0.12
        self.axes.set_position(
            (self.left / self.width, bottom / total, plot_width / self.width, self.height / total)
        )
        self.figure.text(0.04 / self.width, 1 - 0.16 / total, self.title, size=8.5, weight="bold")
        if entries:
            self.figure.legend(
                entries.values(),
                entries,
                loc="lower center",
                ncols=-(-len(entries) // rows),
                borderaxespad=0.1,
                columnspacing=1,
                handlelength=1.6,
                handletextpad=0.4,
            )

    def key(self, name: str, **style: Any) -> None:
        """A legend entry for something that was drawn without a label."""
        self.axes.add_line(Line2D([], [], label=_legend_text(name), **style))


def _legend_rows(widths: list[float], room: float) -> int:
    """The fewest rows in which entries of these widths fit, column by column."""
    for rows in range(1, len(widths)):
        columns = np.array_split(widths, -(-len(widths) // rows))
        if sum(column.max() for column in columns) <= room:
            return rows
    return len(widths)


def _legend_text(name: str) -> str:
    # Matplotlib hides a label that starts with an underscore.
    return label(name, 40) if not name.startswith("_") else f" {label(name, 40)}"
