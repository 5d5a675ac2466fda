"""Applies what people have decided: who is visible by consent, and which doubts are nothing."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import Floats, intersections, iou
from veilmeter.core.targets import Targets
from veilmeter.jobs.audit.judgements import Judgements, having, kind_of_label, kinds_of
from veilmeter.jobs.audit.rules import rules_of
from veilmeter.jobs.audit.timeline import sightings
from veilmeter.metrics.exposure import Finding
from veilmeter.results.audit import Sighting
from veilmeter.results.audit_evidence import Consent, ReviewDecision
from veilmeter.vision.align.alignment import boxes_in_frame

#: A find is the consenting target itself from this IoU, and a dismissed doubt from that.
SAME_TARGET, SAME_DOUBT = 0.4, 0.5
#: A part, such as a face, has this share of its area within its whole.
WITHIN = 0.8
#: A box of no known kind may be a whole person if it is this many times as high as wide.
UPRIGHT = 1.8


def without_consenting(finds: Judgements, targets: Targets, pairs: NDArray[np.int64]) -> Judgements:
    """The search's finds, less those that are a visible track.

    A visible box answers for one find of each kind, so someone who overlaps it still counts.
    """
    visible = targets.boxes[np.isin(targets.boxes.track, list(targets.visible))]
    if not visible:
        return finds
    left = np.ones(len(finds), bool)
    for own in np.split(np.arange(len(finds)), np.flatnonzero(np.diff(finds["frame"])) + 1):
        kinds = kinds_of(finds[own])
        for kind in np.unique(kinds):
            rows = own[(kinds == kind) & ~_is_foreign(finds[own])]
            boxes = boxes_in_frame(visible, pairs[finds["frame"][own[0]]])
            for xywh, label in zip(boxes.xywh, boxes.labels, strict=True):
                fit = _fit(finds["xywh"][rows].astype(float), kind, xywh, kind_of_label(label))
                if (fit := fit * left[rows]).any():
                    left[rows[fit.argmax()]] = False
    return finds[left]


def _fit(finds: Floats, kind: str, box: Floats, box_kind: str) -> Floats:
    """How well each find fits a visible box, as the same thing or as its part; 0 if it does not."""
    rules, (left, top, width, height) = rules_of(kind), box
    overlap = iou(finds, box)
    fit = np.where((overlap >= SAME_TARGET) & (box_kind in (kind, "")), 1 + overlap, 0)
    whole = box_kind or ("people" if height >= UPRIGHT * width else "")
    if whole != rules.part_of:
        return fit
    x, y = (finds[:, :2] + finds[:, 2:] / 2).T
    inside = intersections(finds, box) >= WITHIN * finds[:, 2:].prod(axis=1)
    is_part = inside & (y <= top + rules.within_top * height)
    centred = 1 - np.abs(x - left - width / 2) / width
    return np.asarray(np.maximum(fit, is_part * centred))


def without_dismissed(
    doubts: Judgements, targets: Targets, pairs: NDArray[np.int64]
) -> tuple[Judgements, list[Sighting]]:
    """The doubts that are still open, and those that a reviewer dismissed, with the notes."""
    open_, dismissed = np.ones(len(doubts), bool), []
    for index in np.flatnonzero(~_is_foreign(doubts)) if targets.dismissed else ():
        doubt = doubts[index : index + 1]
        boxes = boxes_in_frame(targets.dismissed, pairs[doubt["frame"][0]])
        boxes = boxes[np.isin(boxes.labels, ["", *kinds_of(doubt)])]
        overlap = iou(boxes.xywh, doubt["xywh"].astype(float))
        if overlap.max(initial=0) >= SAME_DOUBT:
            (sighting,) = sightings(doubt, pairs)
            sighting.note = targets.dismissal_notes.get(int(boxes.track[overlap.argmax()]), "")
            dismissed.append(sighting)
            open_[index] = False
    return doubts[open_], dismissed


def _is_foreign(rows: Judgements) -> NDArray[np.bool_]:
    """Decisions are about the original, so none holds for what only the output shows."""
    return having(rows, Finding.OTHER_FACE, Finding.OTHER_TARGET)


def consents_of(targets: Targets) -> list[Consent]:
    """The record of each visible track."""
    tracks = {id: targets.boxes[targets.boxes.track == id] for id in sorted(targets.visible)}
    return [_consent(id, own, targets.visible[id]) for id, own in tracks.items() if own]


def _consent(track: int, boxes: Boxes, note: str) -> Consent:
    first, last = int(boxes.frame.min()), int(boxes.frame.max())
    return Consent(
        track=track, kind=kind_of_label(boxes.labels[0]), first=first, last=last, note=note
    )


def review_of(targets: Targets) -> list[ReviewDecision]:
    """The record of a review's answers."""
    return [ReviewDecision(**asdict(each)) for each in targets.settled]
