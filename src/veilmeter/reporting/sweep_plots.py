"""The plots of an evaluate result."""

from collections.abc import Mapping, Sequence

from veilmeter.core.grouping import grouped
from veilmeter.metrics.registry import Score
from veilmeter.reporting.figures import INK, Look, Panel, label
from veilmeter.reporting.sweep import LABELS, PARAMETER, best_trade_offs, curve_name, strength
from veilmeter.results.evaluate import SummaryRow, Timeline

AXES = {
    "intensity": "Intensity",
    "size": "Kernel or block size (pixels)",
    "share": "Size (% of the box's shorter side)",
    "opacity": "Opacity",
}
Looks = Mapping[str, Look]


def swept_axes(rows: Sequence[SummaryRow]) -> list[str]:
    """The axes along which some filter has at least two settings."""
    places = [(curve_name(row), place[0]) for row in rows if (place := strength(row))]
    swept = {axis for (name, axis) in set(places) if places.count((name, axis)) > 1}
    return [axis for axis in (*AXES, *sorted(swept - {*AXES})) if axis in swept]


def against_strength(
    rows: Sequence[SummaryRow], axis: str, score: Score, looks: Looks, *, worst: bool = False
) -> Panel:
    field = score.worst_name if worst else score.name
    case = f"worst {score.worst_of}" if worst else "mean"
    x_label = AXES.get(axis) or label(axis.removeprefix(PARAMETER))
    panel = Panel(f"{score.name.title()}, {case}", x_label, score.label)
    for name, settings in grouped(rows, curve_name).items():
        on_axis = {p[1]: row for row in settings if (p := strength(row)) and p[0] == axis}
        if on_axis:
            x = sorted(on_axis)
            intervals = (
                [] if worst else [getattr(on_axis[at], f"{score.name}_interval") for at in x]
            )
            values = [getattr(on_axis[at], field) for at in x]
            panel.curve(label(name), looks[name], x, values, intervals)
        elif strength(settings[0]) is None:
            panel.level(label(name), getattr(settings[0], field), looks[name])
    panel.axes.set_ylim(_limits(score, [getattr(row, field) for row in rows]))
    panel.whole_ticks()
    return panel


def by_setting(rows: Sequence[SummaryRow], score: Score, looks: Looks) -> Panel:
    """Plot the mean, interval and worst case of settings that lie on no curve."""
    names = [label(row.setting, 20) for row in rows]
    left = 0.2 + 0.068 * max(map(len, names))
    panel = Panel(score.name.title(), score.label, "", height=0.2 + 0.22 * len(rows), left=left)
    axes = panel.axes
    for y, row in enumerate(rows):
        colour = looks[row.filter].colour
        if interval := getattr(row, f"{score.name}_interval"):
            axes.plot(interval, [y, y], color=colour)
        axes.plot(getattr(row, score.worst_name), y, "o", color=colour, mfc="white", ms=5)
        axes.plot(getattr(row, score.name), y, "o", color=colour, ms=5)
    panel.key("mean", marker="o", color=INK, linestyle="", ms=5)
    panel.key(f"worst {score.worst_of}", marker="o", color=INK, mfc="white", linestyle="", ms=5)
    limits = _limits(score, [getattr(row, score.worst_name) for row in rows])
    axes.set(xlim=limits, ylim=(len(rows) - 0.4, -0.6))
    axes.set_yticks(range(len(rows)), names, color=INK)
    return panel


def trade_off(rows: Sequence[SummaryRow], field: str, looks: Looks) -> Panel:
    """U against `protection` or `detail_max`, with the better side on the right in both."""
    by_detail = field == "detail_max"
    panel = Panel(
        f"Utility against {'detail' if by_detail else 'protection'}",
        "Detail D of the worst box (falling)" if by_detail else LABELS[field],
        LABELS["utility"],
        height=2.5,
    )

    def points(chosen: Sequence[SummaryRow]) -> tuple[list[float], list[float]]:
        return [getattr(row, field) for row in chosen], [row.utility for row in chosen]

    def hidden(row: SummaryRow) -> float:
        return 1 - row.detail_max if by_detail else row.protection

    for name, settings in grouped(rows, lambda row: row.filter).items():
        size = 2.6 if len(settings) > 12 else 4
        x, y = points(settings)
        panel.curve(label(name), looks[name], x, y, linestyle="", markevery=None, ms=size, mew=0)
    front = best_trade_offs(rows, hidden)
    if front:
        # A staircase, since the settings between two measured ones were not tried.
        line = {"color": INK, "linewidth": 0.6, "drawstyle": "steps-post", "zorder": 1.9}
        panel.axes.plot(*points(front), **line)  # type: ignore[arg-type]
        panel.key("best trade-offs", marker="o", mfc="none", mew=0.7, ms=6, **line)
    for row in _spread([(hidden(row), row) for row in front]):
        at = getattr(row, field), row.utility
        panel.axes.plot(*at, "o", color=INK, mfc="none", mew=0.7, ms=7.5)
        # Nothing lies up and to the right of a best trade-off, so its name goes there if it fits.
        name = label(row.setting, 20)
        near_edge = hidden(row) + 0.023 * len(name) > 1.02
        panel.axes.annotate(
            name,
            at,
            xytext=(-6, -7 if row.utility > 0.08 else 3) if near_edge else (6, 3),
            textcoords="offset points",
            ha="right" if near_edge else "left",
            size=7,
        )
    panel.axes.set_xlim((1.04, -0.04) if by_detail else (-0.04, 1.04))
    panel.axes.set_ylim(min(0, *(row.utility for row in rows)) - 0.04, 1.1)
    return panel


def _spread(front: list[tuple[float, SummaryRow]]) -> list[SummaryRow]:
    """A few of the best trade-offs, far enough apart for their names not to touch."""
    named: list[tuple[float, SummaryRow]] = []
    for x, row in front:
        if all(abs(row.utility - other.utility) > 0.17 or at - x > 0.6 for at, other in named):
            named.append((x, row))
    return [row for _, row in named]


def over_time(timeline: Timeline, score: Score, looks: Looks) -> Panel:
    case = ", worst box" if score.worst_of == "box" else ""
    panel = Panel(f"{score.name.title()} over time{case}", "Frame", score.label)
    curves = getattr(timeline, score.timeline_name)
    for name, values in curves.items():
        panel.curve(label(name), looks[name], timeline.frames, values, linewidth=0.9)
    known = [value for values in curves.values() for value in values if value is not None]
    panel.axes.set_ylim(_limits(score, known))
    panel.whole_ticks(5)
    return panel


def _limits(score: Score, values: Sequence[float]) -> tuple[float, float]:
    """From 0 to the top of the score's range, so that panels compare; lower if a value is."""
    lowest, top = min([0, *values]), score.range[1]
    return lowest - 0.03 * top, 1.04 * top
