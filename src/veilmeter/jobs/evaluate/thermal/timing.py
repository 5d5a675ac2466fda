"""Pairs each visible frame with the thermal frame that shows the same moment."""

from math import inf, isfinite

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.media import Source

UNPAIRED = -1


def pair_frames(
    visible: Source, thermal: Source, fps: float | None, thermal_fps: float | None, offset: float
) -> tuple[NDArray[np.int64], str]:
    """The nearest thermal frame for each visible one, or `UNPAIRED`, and what they went by.

    `offset` is the thermal camera's time at the first visible frame. A rate that is given
    replaces the footage's own times.
    """
    if not isfinite(offset):
        raise InputError(f"--thermal-offset must be a number of seconds, not {offset}.")
    ours, theirs = _times(visible, fps, "--fps"), _times(thermal, thermal_fps, "--thermal-fps")
    if ours is None or theirs is None:
        if len(visible) != len(thermal) or offset:
            lacking = [o for o, t in (("--fps", ours), ("--thermal-fps", theirs)) if t is None]
            raise InputError(
                f"its {len(thermal)} frames cannot be paired by time with the {len(visible)} of "
                f"{visible.name}, since a frame rate is unknown. Add {' and '.join(lacking)}.",
                thermal.path,
            )
        return np.arange(len(visible)), "frame number"
    # To the microsecond, so that a moment midway between two frames always takes the earlier.
    moments = ours + offset
    nearest = np.searchsorted(((theirs[1:] + theirs[:-1]) / 2).round(6), moments.round(6))
    steps = np.diff(theirs if len(theirs) > 1 else ours)
    step = np.median(steps) if len(steps) else inf
    # Thermal cameras pause to recalibrate, and a frame from before the pause shows another scene.
    seen = (moments > -0.51 * step) & (np.abs(moments - theirs[nearest]) < 0.99 * step)
    return np.where(seen, nearest, UNPAIRED), "time"


def _times(source: Source, rate: float | None, option: str) -> NDArray[np.float64] | None:
    if rate is None:
        return source.times
    if not 0 < rate < inf:
        raise InputError(f"{option} must be above 0, not {rate}.")
    return np.arange(len(source)) / rate
