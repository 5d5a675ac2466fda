"""Lines a thermal camera up with a sequence's targets, for `evaluate` to score."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from veilmeter.annotations import boxes_for
from veilmeter.core.boxes import UNTRACKED
from veilmeter.core.errors import InputError
from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image, resized
from veilmeter.core.options.measuring import ThermalOptions
from veilmeter.core.options.shared import BoxOptions
from veilmeter.execution import Runner
from veilmeter.jobs.evaluate import Partner
from veilmeter.jobs.evaluate.thermal.calibration import (
    fit_point_pairs,
    read_homography,
)
from veilmeter.jobs.evaluate.thermal.refine import REACH, track_shifts
from veilmeter.jobs.evaluate.thermal.timing import UNPAIRED, pair_frames
from veilmeter.jobs.evaluate.thermal.view import ThermalView, matching_rows
from veilmeter.media import Source
from veilmeter.pipeline.scored import ScoredBoxes
from veilmeter.pipeline.targets import BoxesLike
from veilmeter.vision.registration import mapped_corners, turn_of

#: Past these, in thermal pixels and degrees, the result carries a note.
POOR_FIT, TURNED = 3.0, 10.0


class ThermalCamera(Partner):
    origin: Literal["thermal"] = "thermal"

    def __init__(
        self,
        name: str,
        targets: ScoredBoxes,
        view: ThermalView,
        alignment: dict[str, JsonValue],
        notes: list[str],
    ) -> None:
        self.name, self.source, self.alignment = name, view.source, alignment
        self.notes = tuple(notes)
        self._view, self._seen, self._sides = view, view.seen, targets.sides

    def patches(self, rows: range) -> Iterator[Image | None]:
        cuts = self._view.cuts(rows.start + np.flatnonzero(self._seen[rows.start : rows.stop]))
        for row in rows:
            width, height = self._sides[row].tolist()
            yield resized(next(cuts), (width, height)) if self._seen[row] else None

    def identity(self) -> object:
        return self._view.frame, self._view.corners


def thermal_partners(
    targets: ScoredBoxes,
    thermal: Source,
    options: ThermalOptions,
    reading: BoxOptions,
    runner: Runner,
) -> list[Partner]:
    """The technique `thermal` and, if asked for, `thermal-refined`.

    Raises:
        InputError: the cameras cannot be lined up, or the thermal one sees no target.
    """
    visible = targets.source
    pairs, clock = pair_frames(
        visible, thermal, options.fps, options.thermal_fps, options.thermal_offset
    )
    frame = pairs[targets.boxes.frame]
    paired = frame != UNPAIRED
    if not paired.any():
        cause = f"has no frame at the time of any box in {visible.name}. Check --thermal-offset."
        raise InputError(cause, thermal.path)
    facts: dict[str, JsonValue] = {
        "paired_by": clock,
        "offset_seconds": float(options.thermal_offset),
    }
    notes: list[str] = []
    boxed = paired
    if options.thermal_boxes is not None:
        edges, boxed = _given_edges(targets, thermal, frame, options.thermal_boxes, reading)
        facts["registration"] = "thermal boxes"
    elif options.homography is not None or options.point_pairs is not None:
        matrix = _homography(options, facts, notes)
        edges = mapped_corners(matrix, targets.corners)
        if (turn := turn_of(matrix, visible.sizes[0] / 2)) > TURNED:
            notes.append(
                f"the cameras are turned by {turn:.0f} degrees, or mirrored. Patches are only "
                "resized, so U is too low: turn the thermal footage first."
            )
    else:
        _check_same_size(targets, thermal, frame)
        edges = targets.corners.astype(np.float64)
        facts["registration"] = "same size, taken as registered"
    view = ThermalView.of(thermal, frame, edges)
    left_out = [
        ("boxes_without_thermal_frame", ~paired, "had no thermal frame at their time"),
        ("boxes_without_thermal_box", paired & ~boxed, "had no thermal box of their track"),
        ("boxes_outside_view", boxed & ~view.seen, "fell outside the thermal view, or partly so"),
    ]
    facts["boxes_scored"] = int(view.seen.sum())
    for key, rows, reason in left_out:
        facts[key] = int(rows.sum())
        if rows.any():
            notes.append(f"{rows.sum()} of {len(targets)} boxes {reason}.")
    if not view.seen.any():
        raise InputError(
            f"shows no target of {visible.name}: {' '.join(notes)} Check the track ids, or that "
            "the registration maps visible to thermal pixels.",
            thermal.path,
        )
    if thermal.window is not None:
        facts["window"] = list(thermal.window)
    notes = [*thermal.notes, *(f"{visible.name} with {thermal.name}: {note}" for note in notes)]
    camera = ThermalCamera("thermal", targets, view, facts, notes)
    return [camera, _refined(targets, view, runner)] if options.refine else [camera]


def _given_edges(
    targets: ScoredBoxes,
    thermal: Source,
    frame: NDArray[np.int64],
    given: BoxesLike,
    reading: BoxOptions,
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each target's thermal box, clipped as visible ones are, and whether it has one."""
    frames = None if reading.frames is None else range(frame.max() + 1)
    boxes = boxes_for(given, thermal, replace(reading, labels=(), min_score=None, frames=frames))
    boxes = boxes[~boxes.ignore]
    rows = matching_rows(targets, frame, boxes)
    corners = boxes.corners(thermal.sizes[boxes.frame]).astype(np.float64)
    corners[(corners[:, 2:] <= corners[:, :2]).any(axis=1)] = np.nan
    return np.vstack([corners, np.full(4, np.nan)])[rows], np.asarray(rows != UNPAIRED)


def _homography(options: ThermalOptions, facts: dict[str, JsonValue], notes: list[str]) -> Floats:
    if options.homography is not None:
        matrix, facts["registration"] = read_homography(options.homography), "homography"
    else:
        assert options.point_pairs is not None
        matrix, misses = fit_point_pairs(options.point_pairs)
        error = float(np.sqrt(np.mean(misses**2)))
        facts["registration"] = f"{len(misses)} point pairs"
        facts["fit_error_pixels"] = round(error, 3)
        facts["worst_fit_error_pixels"] = round(float(misses.max()), 3)
        notes.append(f"the {len(misses)} point pairs fit to {error:.2f} thermal pixels (RMS).")
        if len(misses) == 4:
            notes[-1] += " Any four do, so add more to learn the true error."
        elif error > POOR_FIT:
            notes[-1] += f" That is poor: check pair {misses.argmax() + 1} first."
    facts["homography"] = [[float(f"{value:.6g}") for value in row] for row in matrix]
    return matrix


def _check_same_size(targets: ScoredBoxes, thermal: Source, frame: NDArray[np.int64]) -> None:
    ours, theirs = targets.source.sizes[targets.boxes.frame], thermal.sizes[frame]
    for row in np.flatnonzero((ours != theirs).any(axis=1) & (frame != UNPAIRED))[:1]:
        raise InputError(
            "is {}x{} and {} is {}x{}, so they are not registered. ".format(
                *theirs[row], targets.source.name, *ours[row]
            )
            + "Add --thermal-boxes, --homography or --point-pairs.",
            thermal.path,
        )


def _refined(targets: ScoredBoxes, view: ThermalView, runner: Runner) -> Partner:
    shifts = track_shifts(targets, view, runner)
    fitted = ~np.isnan(shifts[:, 0])
    moves = np.nan_to_num(shifts).astype(np.int64)
    tracked = fitted & (targets.boxes.track != UNTRACKED)
    tracks, rows = np.unique(targets.boxes.track[tracked], return_index=True)
    by_track: dict[str, Any] = dict(
        zip(map(str, tracks), moves[tracked][rows].tolist(), strict=True)
    )
    unclear = int((view.seen & ~fitted).sum())
    note = (
        f"{targets.source.name} with {view.source.name}: {unclear} boxes found no clear fit within "
        f"{REACH - 1} thermal pixels, and stay where they were."
    )
    return ThermalCamera(
        "thermal-refined",
        targets,
        replace(view, corners=view.corners + np.tile(moves, 2)),
        {"shift_of_track": by_track, "boxes_without_clear_fit": unclear},
        [note] if unclear else [],
    )
