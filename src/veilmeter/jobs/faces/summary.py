"""Turns each treatment's counts into a row of the result."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from veilmeter.attacks import ATTACKERS
from veilmeter.core.geometry import Floats
from veilmeter.execution import Arrays
from veilmeter.filters import Setting
from veilmeter.jobs.faces.locate import Located
from veilmeter.jobs.faces.scenes import Treatment
from veilmeter.results.base import Cell, Interval
from veilmeter.results.faces import CLEAR, FaceSize, FacesRow, Recognition, SizeRow
from veilmeter.results.risk import risk_interval
from veilmeter.vision.recognize import Recognizer

#: Pixels between the eyes, or across a body. SCface's distances fall into the first three bands.
SIZE_BANDS = (0, 12, 24, 48, 96)


class Summary:
    """Makes each treatment's row, by comparing its outcome with that of the `clear` faces."""

    def __init__(
        self,
        located: Located,
        recognizers: Sequence[Recognizer],
        detectors: Sequence[str],
        clear: Arrays,
        far: float | None,
        sizes: Floats,
    ) -> None:
        self._located, self._recognizers, self._detectors = located, recognizers, detectors
        self._clear, self._far = clear, far
        self._probes = int((~located.in_gallery).sum())
        # A missed face that nothing could place has no size, and is in no band.
        band = np.where(sizes > 0, np.digitize(sizes, SIZE_BANDS) - 1, -1)
        self._band = band[located.probes]
        counts = np.bincount(band[~located.in_gallery & (band >= 0)])
        self._bands = {each: int(counts[each]) for each in np.flatnonzero(counts).tolist()}

    def face_sizes(self) -> list[FaceSize]:
        ends = (*SIZE_BANDS, None)
        return [
            FaceSize(low=SIZE_BANDS[band], high=ends[band + 1], probes=probes)
            for band, probes in self._bands.items()
        ]

    def row(self, treatment: Treatment, outcome: Arrays) -> FacesRow:
        hits = outcome["rank1"]
        detection = outcome["detected"].sum(axis=0) / self._probes
        risk = float(hits.mean(axis=2).max())
        # Where all faces look the same, chance is no estimate.
        interval = (risk, risk) if outcome["blind"].all() else self._interval(outcome)
        published, published_interval = self._published(outcome, risk, interval)
        # An attacker sees which faces are clear, and takes the best recogniser for those.
        named = hits.sum(axis=2).max() + self._clear["missed_rank1"].sum(axis=1).max()
        return FacesRow(
            **_names(treatment),
            detection=_of_first(detection),
            intelligibility_loss=_of_first(
                self._clear["detected"].sum(0) / self._probes - detection
            ),
            detection_by=dict(zip(self._detectors, detection, strict=True)),
            protection=outcome["protection"].mean(),
            utility=outcome["utility"].mean(),
            detail=outcome["detail"].mean(),
            detail_max=outcome["detail"].max(),
            risk_published=published,
            risk_published_interval=published_interval,
            risk=risk,
            risk_interval=interval,
            risk_end_to_end=named / self._probes,
            classical_only=not any(each.deep for each in self._recognizers),
            unprotected=(~outcome["protected"]).sum(),
            recognition=self._recognition(outcome),
            by_size=[self._by_size(outcome, band) for band in self._bands],
        )

    def surroundings(self) -> dict[str, Any]:
        """The result's fields on what the pictures give away with the faces blacked out."""
        if "surroundings" not in self._clear:
            return {}
        risk, interval = self._best(self._clear["surroundings"], 1 / self._located.people)
        return {"risk_surroundings": risk, "risk_surroundings_interval": interval}

    def probes(self, setting: str, outcome: Arrays) -> Iterator[dict[str, Cell]]:
        """A row for each probe. Its columns' means are the figures of the same names."""
        in_box = _in_box(outcome)
        whole = np.vstack([in_box, _in_whole(outcome)]) if "published" in outcome else in_box
        attacks = [f"rank1_{r.name}_{a}" for r in self._recognizers for a in ATTACKERS]
        names = ["risk_published", "risk", *attacks]
        figures = np.vstack([_strongest(whole), _strongest(in_box), in_box]).T.tolist()
        for row, own in zip(self._located.probes.tolist(), figures, strict=True):
            picture = self._located.pictures[row]
            about: dict[str, Cell] = {"setting": setting, "probe": row, "picture": picture.name}
            yield {**about, "person": picture.person, **dict(zip(names, own, strict=True))}

    def _published(self, outcome: Arrays, risk: float, ends: Interval) -> tuple[float, Interval]:
        """The risk of the whole picture and its interval, given those of the box."""
        if "published" not in outcome:
            return risk, ends
        whole, (low, high) = self._best(_in_whole(outcome), risk)
        return whole, (max(low, ends[0]), max(high, ends[1]))

    def _best(self, attacks: Floats, least: float) -> tuple[float, Interval]:
        """The highest rank-1 of these attacks, or `least`, with its interval."""
        risk = max(float(attacks.mean(axis=1).max()), least)
        # Where every probe ties with everyone, chance is no estimate.
        if np.allclose(attacks, 1 / self._located.people):
            return risk, (risk, risk)
        low, high = self._ends(attacks)
        return risk, (low, max(high, risk))

    def _interval(self, outcome: Arrays) -> Interval:
        attacks = _in_box(outcome)
        return self._ends(attacks)[0], self._ends(np.maximum(attacks, outcome["untested"]))[1]

    def _ends(self, attacks: Floats) -> Interval:
        person = np.unique(self._located.person[self._located.probes], return_inverse=True)[1]
        return risk_interval([np.bincount(person, hits) for hits in attacks], np.bincount(person))

    def _recognition(self, outcome: Arrays) -> list[Recognition]:
        rank1, clear = outcome["rank1"].mean(axis=2), self._clear["rank1"].mean(axis=2)
        return [
            Recognition(
                recognizer=recognizer.name,
                attacker=attacker,
                rank1=rank1[r, a],
                privacy_gain=clear[r, a] - rank1[r, a],
                tar=None if self._far is None else outcome["tar"][r, a],
                cmc=outcome["cmc"][r, a].round(4).tolist(),
            )
            for r, recognizer in enumerate(self._recognizers)
            for a, attacker in enumerate(ATTACKERS)
        ]

    def _by_size(self, outcome: Arrays, band: int) -> SizeRow:
        own = self._band == band
        return SizeRow(
            detection=_of_first(outcome["detected"][own].sum(axis=0) / self._bands[band]),
            risk=outcome["rank1"][..., own].mean(axis=2).max() if own.any() else None,
        )


def _in_box(outcome: Arrays) -> Floats:
    """(attack, probe): who was named by their box."""
    return outcome["rank1"].reshape(-1, len(outcome["protected"]))


def _in_whole(outcome: Arrays) -> Floats:
    """The same by the whole picture. A face that another tool left clear is named as a face."""
    return np.where(outcome["protected"], outcome["published"], _strongest(_in_box(outcome)))


def _strongest(attacks: Floats) -> Floats:
    return np.asarray(attacks[attacks.sum(axis=1).argmax()])


def _of_first(by_detector: Floats) -> float | None:
    """The first detector's figure. None runs on bodies."""
    return float(by_detector[0]) if len(by_detector) else None


def _names(treatment: Treatment) -> dict[str, Any]:
    if not isinstance(treatment, Setting):
        name, origin = (CLEAR, "clear") if treatment is None else (treatment.name, "protected")
        return {"filter": name, "setting": name, "strength": None, "unit": None, "origin": origin}
    strengths = {
        "parameter": treatment.axis_value,
        "share": treatment.share,
        treatment.filter.unit: treatment.native_size,
        "intensity": treatment.intensity,
    }
    unit = next((unit for unit, value in strengths.items() if value is not None), None)
    return {
        "filter": treatment.filter.name,
        "setting": str(treatment),
        "strength": strengths.get(unit),
        "unit": unit,
        "parameter": treatment.axis,
        "origin": "filter",
    }
