"""Draws each track's state over time."""

from collections.abc import Sequence

from matplotlib.ticker import MaxNLocator

from veilmeter.reporting.figures import BLUE, ORANGE, VERMILION, Panel
from veilmeter.results.audit import FileAudit, Track

#: Each state's colour and thickness, so that they differ without colour too.
_LOOKS = {"removed": (BLUE, 0.2), "obscured": (ORANGE, 0.45), "exposed": (VERMILION, 0.8)}
#: Inches. The label of a tick that is nearer to the right edge would be cut off.
_HALF_A_LABEL = 0.25


def timecode(seconds: float, digits: int = 3) -> str:
    """Such as `01:02.500`, with hours in front if there are any."""
    minutes, rest = divmod(round(seconds, digits), 60)
    hours, minutes = divmod(int(minutes), 60)
    text = f"{minutes:02}:{rest:0{digits + 3 if digits else 2}.{digits}f}"
    return f"{hours}:{text}" if hours else text


def timeline(file: FileAudit, tracks: Sequence[Track], width: float) -> Panel:
    """`width` is in inches."""
    length = file.seconds or file.frames
    panel = Panel(
        "",
        "Time" if file.seconds else "Frame",
        "Track",
        width=width,
        height=0.4 + 0.2 * len(tracks),
        left=0.75,
    )
    panel.description = "The state of each track over time"
    axes = panel.axes
    axes.yaxis.set_label_coords(-0.6 / (width - panel.left), 0.5)
    for state, (colour, thickness) in _LOOKS.items():
        for lane, track in enumerate(tracks):
            spans = [span for span in track.spans if span.state == state]
            edges = [
                (s.first, s.last + 1) if s.start is None or s.end is None else (s.start, s.end)
                for s in spans
            ]
            if edges:
                # The outline keeps a single frame of a long video in sight.
                bars = [(start, end - start) for start, end in edges]
                axes.broken_barh(bars, (lane - thickness / 2, thickness), color=colour, lw=1)
        panel.key(state, color=colour, linewidth=9 * thickness, solid_capstyle="butt")
    if file.unmatched:
        step = length / file.frames
        bars = [(first * step, (last + 1 - first) * step) for first, last in file.unmatched]
        axes.broken_barh(bars, (-0.6, len(tracks) + 0.2), color="#c9ced6", lw=1, zorder=0.5)
        panel.key("not lined up", color="#c9ced6", linewidth=7, solid_capstyle="butt")
    axes.set_yticks(range(len(tracks)), [track.name for track in tracks])
    # The room above the first track is for the figure's links.
    axes.set(xlim=(-0.005 * length, 1.005 * length), ylim=(len(tracks) - 0.4, -1.3))
    axes.grid(False, axis="y")
    ticks = MaxNLocator(round(width), steps=[1, 2, 5, 10], integer=not file.seconds)
    last = length * (1 - _HALF_A_LABEL / (width - panel.left))
    axes.set_xticks([tick for tick in ticks.tick_values(0, length) if 0 <= tick <= last])
    if file.seconds:
        axes.xaxis.set_major_formatter(lambda x, _: timecode(max(x, 0), 2 * (length < 20)))
    return panel
