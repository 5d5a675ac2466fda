"""The plots of a faces result: Korshunov's, and those of the attackers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from veilmeter.core.grouping import grouped
from veilmeter.reporting.figures import INK, MUTED, Look, Panel, label, looks
from veilmeter.reporting.sweep import LABELS, curve_name
from veilmeter.reporting.sweep_plots import AXES
from veilmeter.results.faces import FaceSize, FacesResult, FacesRow, Recognition

#: What the risk is plotted against.
AGAINST = {"utility": LABELS["utility"], "detection": "Detected"} | LABELS
#: What a probe's size in pixels measures.
SIZED_BY = {"faces": "between the eyes", "bodies": "of width"}
_CLEAR_LOOK = Look(MUTED, "*")


@dataclass(frozen=True)
class Series:
    """Two or more settings of one filter in one unit, weakest first."""

    rows: list[FacesRow]

    @property
    def name(self) -> str:
        return label(curve_name(self.rows[0]), 16) + " by share" * (self.rows[0].unit == "share")

    def panel(self, subject: str, y_label: str) -> Panel:
        unit, parameter = self.rows[0].unit, self.rows[0].parameter
        axis = label(parameter) if parameter else AXES["size" if unit == "pixels" else str(unit)]
        panel = Panel(f"{self.name}: {subject}", axis, y_label)
        panel.whole_ticks()
        panel.unit_range()
        return panel

    @property
    def x(self) -> list[float]:
        return [(row.strength or 0) * (100 if row.unit == "share" else 1) for row in self.rows]


def sweeps(result: FacesResult) -> list[Series]:
    groups = grouped(
        (row for row in result.summary if row.strength is not None),
        lambda row: f"{curve_name(row)} {row.unit}",
    )
    return [
        Series(sorted(rows, key=lambda row: row.strength or 0))
        for rows in groups.values()
        if len(rows) > 1
    ]


def size_name(size: FaceSize) -> str:
    return f"{size.low}+" if size.high is None else f"{size.low}\N{EN DASH}{size.high - 1}"


def _naive(row: FacesRow) -> dict[str, Recognition]:
    return {each.recognizer: each for each in row.recognition if each.attacker == "naive"}


def _against_clear(
    panel: Panel, sweep: Series, clear: FacesRow, levels: Callable[[FacesRow], dict[str, float]]
) -> Panel:
    """A curve for each name in `levels`, and its clear level dashed."""
    for name, look in looks(levels(clear)).items():
        panel.curve(name, look, sweep.x, [levels(row)[name] for row in sweep.rows])
        panel.axes.axhline(levels(clear)[name], color=look.colour, linewidth=0.8, dashes=(4, 2))
    panel.key("clear", color=MUTED, linewidth=0.8, dashes=(4, 2))
    return panel


def detection(result: FacesResult, sweep: Series) -> Panel:
    panel = sweep.panel("detection", "Detected")
    return _against_clear(panel, sweep, result.clear, lambda row: row.detection_by)


def recognition(result: FacesResult, sweep: Series) -> Panel:
    def rank1(row: FacesRow) -> dict[str, float]:
        return {name: attack.rank1 for name, attack in _naive(row).items()}

    return _against_clear(sweep.panel("recognition", "Rank-1, naive"), sweep, result.clear, rank1)


def loss_and_gains(result: FacesResult, sweep: Series) -> Panel:
    panel, clear = sweep.panel("loss and gains", "Loss, gain"), _naive(result.clear)
    losses = [row.intelligibility_loss or 0 for row in sweep.rows]
    panel.curve(f"loss ({result.clear.detection:.2f})", Look(INK, "X"), sweep.x, losses)
    lowest = 0.0
    for name, look in looks(clear).items():
        gains = [_naive(row)[name].privacy_gain for row in sweep.rows]
        panel.curve(f"{label(name, 16)} ({clear[name].rank1:.2f})", look, sweep.x, gains)
        lowest = min(lowest, *gains)
    panel.unit_range(lowest)
    return panel


def attackers(result: FacesResult, sweep: Series) -> Panel:
    panel = sweep.panel("attackers", f"Risk{result.clear.mark}")
    low, high = zip(*(row.risk_interval for row in sweep.rows), strict=True)
    panel.axes.fill_between(sweep.x, low, high, color=MUTED, alpha=0.15, linewidth=0)
    for attacker, look in looks(result.attackers).items():
        best = [row.best_of(attacker) for row in sweep.rows]
        panel.curve(attacker, look, sweep.x, best)
    panel.level("chance", result.chance)
    return panel


def risk_against(result: FacesResult, score: str) -> Panel:
    panel = Panel(f"Risk against {score}", AGAINST[score], f"Risk{result.clear.mark}")
    return _settings(panel, result, score, "risk")


def published_risk(result: FacesResult) -> Panel:
    panel = Panel("Published risk against utility", AGAINST["utility"], "Published risk")
    panel.level("surroundings", result.risk_surroundings or 0, Look(INK, ""))
    return _settings(panel, result, "utility", "risk_published")


def _settings(panel: Panel, result: FacesResult, x: str, y: str) -> Panel:
    """A point for each setting, at two fields of its row."""
    groups = grouped(result.summary[1:], lambda row: row.filter)
    points = {n: [(getattr(r, x), getattr(r, y)) for r in rows] for n, rows in groups.items()}
    panel.scatter(points, looks(groups), ms=4, mew=0)
    panel.level("chance", result.chance)
    panel.unit_range()
    return panel


def _row_looks(rows: Sequence[FacesRow]) -> list[tuple[FacesRow, str, Look]]:
    others = looks(f"setting {row.setting}" for row in rows[1:]).values()
    named = [(row, row.setting, look) for row, look in zip(rows[1:], others, strict=True)]
    return [(rows[0], "clear", _CLEAR_LOOK), *named]


def cmc(result: FacesResult, rows: Sequence[FacesRow], *, naive: bool) -> Panel:
    """Plot each row's cumulative match curve. `rows` begins with the clear one."""
    who = "naive attacker" if naive else "best attacker"
    panel = Panel(f"CMC, {who}{result.clear.mark}", "Rank", "Named within the rank")
    for row, name, look in _row_looks(rows):
        attacks = _naive(row).values() if naive else row.recognition
        panel.curve(name, look, result.cmc_ranks, max(attacks, key=lambda a: a.rank1).cmc)
    panel.unit_range()
    panel.whole_ticks()
    return panel


def by_size(result: FacesResult, rows: Sequence[FacesRow], field: str) -> Panel:
    y_label = f"Risk{result.clear.mark}" if field == "risk" else "Detected"
    panel = Panel(
        f"{field.title()} by {result.singular} size",
        f"Pixels {SIZED_BY[result.subject]} (probes)",
        y_label,
    )
    places = range(len(result.face_sizes))
    for row, name, look in _row_looks(rows):
        panel.curve(name, look, places, [getattr(size, field) for size in row.by_size])
    panel.unit_range()
    panel.axes.set_xticks(places, [f"{size_name(s)} ({s.probes:,})" for s in result.face_sizes])
    panel.axes.set_xlim(-0.4, len(places) - 0.6)
    return panel
