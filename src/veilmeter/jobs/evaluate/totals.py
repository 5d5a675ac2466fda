"""Running totals of one sequence's scores. Their size does not grow with its length."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED
from veilmeter.core.geometry import Floats
from veilmeter.metrics.registry import SCORES
from veilmeter.pipeline.scored import ScoredBoxes
from veilmeter.results.score_files import Level, ScoreWriter, score_path

#: With fewer tracks than this, the bootstrap resamples blocks of frames.
FEWEST_TRACKS = 10
FEWEST_BLOCKS, MOST_BLOCKS = 5, 30
#: More tracks than this are resampled in groups, which leaves the interval as it is.
MOST_UNITS = 500
TIMELINE_STEPS = 300


class Totals:
    """Sums up one sequence's scores as they come.

    Takes box scores in row order. Its columns are the settings, then each filter's mean. `filters`
    lists, for each filter, its columns among the settings.
    """

    def __init__(
        self,
        targets: ScoredBoxes,
        filters: list[list[int]],
        folder: Path,
        index: int,
        per_box: bool,
    ) -> None:
        self._targets, self._filters = targets, filters
        self.settings = sum(map(len, filters))
        columns = self.settings + len(filters)
        self.frames, self._frame_of = np.unique(targets.boxes.frame, return_inverse=True)
        self.tracks, self._track_of = np.unique(targets.boxes.track, return_inverse=True)
        self.scores, count = list(SCORES), len(SCORES)
        #: Worst cases are kept times these, so that the higher is always the worse.
        self.signs = np.array([1 if score.worse == "high" else -1 for score in SCORES])
        self._by_box = np.array([score.worst_of == "box" for score in SCORES])
        self._choose_units()
        #: Frames that have a score, and the sums of their scores and of their squares.
        self.count = np.zeros(columns)
        self.sum, self.squares = np.zeros((2, columns, count))
        self.lowest, self.highest, self.worst = np.full((3, columns, count), np.nan)
        self.unscored_boxes = np.zeros(columns, int)
        #: Each score and the weight, summed over each resampling unit.
        self.units = np.zeros((self._unit_of.max() + 1, columns, count + 1))
        self._track_sums = np.zeros((len(self.tracks), self.settings, count + 1), np.float32)
        self.frames_per_step = -(-len(self.frames) // TIMELINE_STEPS)
        steps = -(-len(self.frames) // self.frames_per_step)
        #: For each step and filter: the sum of each score and the frames; and the worst cases.
        self.timeline = np.zeros((steps, len(filters), count + 1))
        self.worst_by_step = np.full((steps, len(filters), count), np.nan)
        lengths: dict[Level, int] = {"frames": len(self.frames), "tracks": len(self.tracks)}
        if per_box:
            lengths["boxes"] = len(targets)
        self._writers = {
            level: ScoreWriter(
                score_path(folder, index, level), level, rows, self.settings, self.scores
            )
            for level, rows in lengths.items()
        }
        self._done = 0
        self._pending: list[NDArray[np.float32]] = []

    def _choose_units(self) -> None:
        blocks = min(MOST_BLOCKS, round(len(self.frames) ** 0.5))
        if len(self.tracks) >= FEWEST_TRACKS and UNTRACKED not in self.tracks:
            self.resampled: str | None = "tracks"
            self._unit_of = self._track_of % MOST_UNITS
        else:
            self.resampled = "blocks of frames" if blocks >= FEWEST_BLOCKS else None
            self._unit_of = self._frame_of * blocks // len(self.frames)

    def add(self, scores: NDArray[np.float32]) -> None:
        """Take the next boxes' scores. A frame counts once all of its boxes have come."""
        self._pending.append(scores)
        end = self._done + sum(map(len, self._pending))
        if end < len(self._frame_of):
            end = int(np.searchsorted(self._frame_of, self._frame_of[end]))
        if end > self._done:
            ready, rest = np.split(np.concatenate(self._pending), [end - self._done])
            self._add_frames(slice(self._done, end), ready)
            self._done, self._pending = end, [rest]
        if end == len(self._frame_of):
            self._writers["tracks"].append([self.tracks], self._track_sums)

    def _add_frames(self, rows: slice, by_setting: NDArray[np.float32]) -> None:
        means = [by_setting[:, columns].mean(axis=1, dtype=float) for columns in self._filters]
        scores = np.concatenate([by_setting, np.stack(means, axis=1)], axis=1)
        scored = ~np.isnan(scores[..., :1])
        self.unscored_boxes += (~scored[..., 0]).sum(axis=0)
        frames, starts, frame_of = np.unique(
            self._frame_of[rows], return_index=True, return_inverse=True
        )
        # Each frame weighs 1, shared among its boxes; the last slot carries the weight itself.
        weighted = np.concatenate([np.where(scored, scores, 0), scored], axis=2)
        weighted /= np.maximum(np.add.reduceat(weighted[..., -1:], starts), 1)[frame_of]
        by_frame = np.add.reduceat(weighted, starts)
        present = by_frame[..., -1] > 0
        self.count += present.sum(axis=0)
        self.sum += by_frame[..., :-1].sum(axis=0)
        self.squares += (by_frame[..., :-1] ** 2).sum(axis=0)
        frame_scores = np.where(present[..., None], by_frame[..., :-1], np.nan)
        worst_box = np.fmax.reduceat(scores[..., self._by_box] * self.signs[self._by_box], starts)
        worst = frame_scores * self.signs
        worst[..., self._by_box] = worst_box
        self.lowest = np.fmin(self.lowest, np.fmin.reduce(frame_scores))
        self.highest = np.fmax(self.highest, np.fmax.reduce(frame_scores))
        self.worst = np.fmax(self.worst, np.fmax.reduce(worst))
        _add_at(self.units, self._unit_of[rows], weighted)
        _add_at(self._track_sums, self._track_of[rows], weighted[:, : self.settings])
        steps = frames // self.frames_per_step
        _add_at(self.timeline, steps, by_frame[:, self.settings :])
        np.fmax.at(self.worst_by_step, steps, worst[:, self.settings :])
        stored = np.dstack([frame_scores, worst_box * self.signs[self._by_box]])[:, : self.settings]
        self._writers["frames"].append([self.frames[frames]], stored)
        if "boxes" in self._writers:
            boxes, corners = self._targets.boxes, self._targets.corners
            keys = [boxes.frame[rows], boxes.track[rows], *corners[rows].T]
            self._writers["boxes"].append(keys, by_setting)


def _add_at(totals: NDArray[np.floating], places: NDArray[np.intp], values: Floats) -> None:
    """`np.add.at`, which is slow on whole rows."""
    for place, row in zip(places.tolist(), values, strict=True):
        totals[place] += row
