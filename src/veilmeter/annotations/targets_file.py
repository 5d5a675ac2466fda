"""Veilmeter's own file of targets, which loses nothing of them. docs/targets.md has its layout."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, with_config
from pydantic_core import to_json

from veilmeter.annotations.json import FrameNumber, Measure, parse_json, shaped
from veilmeter.annotations.rows import check_count
from veilmeter.core.boxes import UNTRACKED, Boxes, Origin
from veilmeter.core.errors import InputError
from veilmeter.core.targets import Settled, Targets

FORMAT = 1
_ORIGINS = {origin.name.lower(): origin.value for origin in Origin}
_Side = Annotated[Measure, Field(ge=0)]
# A mistyped key must not pass for a decision that was never made.
_exact = with_config(ConfigDict(extra="forbid"))
#: A row's origin, score and flag, where it leaves them out.
_USUAL = ["drawn", None, False]
_REQUIRED = 5


def _completed(rows: Any) -> Any:
    """Rows are plain tuples, since named ones take several times as long to check."""
    for row in rows if isinstance(rows, list) else ():
        if isinstance(row, list) and len(row) >= _REQUIRED:
            row += _USUAL[len(row) - _REQUIRED :]
    return rows


_Origin = Literal["drawn", "found", "filled"]
#: Frame, left, top, width, height, origin, score, and whether it is flagged.
_Row = tuple[FrameNumber, Measure, Measure, _Side, _Side, _Origin, float | None, bool]


@_exact
@dataclass
class _Track:
    boxes: Annotated[list[_Row], BeforeValidator(_completed)]
    id: Annotated[int, Field(ge=0, lt=10**15)] | None = None
    kind: str = ""
    visible: bool = False
    note: str = ""
    keyframes: bool = True


@_exact
@dataclass
class _File:
    format: int
    kind: Literal["targets"]
    tracks: list[_Track]
    sha256: str | None = None
    searched: list[str] = field(default_factory=list)
    zones: list[tuple[Measure, Measure, _Side, _Side]] = field(default_factory=list)
    dismissed: list[_Track] = field(default_factory=list)
    settled: list[Settled] = field(default_factory=list)
    reviewer: str = ""
    imported: list[str] = field(default_factory=list)


class StoredTargets(NamedTuple):
    targets: Targets
    #: That of the footage which they belong to, if the file says.
    sha256: str | None
    #: The tracks that go on between their rows, however far apart those are.
    keyframed: list[int]


def parse_targets(text: str, path: Path) -> StoredTargets:
    """Raises `InputError` if the file is damaged, or from a newer Veilmeter."""
    data = parse_json(text, path)
    if isinstance(data, dict) and data.get("format", FORMAT) != FORMAT:
        cause = f"has format {data['format']!r}, and this Veilmeter reads format {FORMAT}."
        raise InputError(f"{cause} Upgrade Veilmeter.", path)
    stored = shaped(data, _File, path)
    _number_keyframed(stored.tracks)
    named = [track for track in stored.tracks if track.id is not None]
    visible = {track.id: track.note for track in named if track.visible and track.id is not None}
    for track in stored.tracks:
        if track.visible != (track.id in visible):
            raise InputError(f"a visible track needs an id of its own, not {track.id}.", path)
    if stored.sha256 is None:  # What was judged of one recording says nothing of another.
        stored = replace(stored, dismissed=[], settled=[], reviewer="")
    targets = Targets(
        _boxes(stored.tracks, path),
        (path.name,),
        tuple(stored.searched),
        visible,
        tuple(stored.zones),
        _boxes(stored.dismissed, path),
        {each.id: each.note for each in stored.dismissed if each.note and each.id is not None},
        tuple(stored.settled),
        stored.reviewer,
        tuple(stored.imported),
        stored.sha256,
    )
    return StoredTargets(targets, stored.sha256, [t.id or 0 for t in named if t.keyframes])


def _number_keyframed(tracks: list[_Track]) -> None:
    """Give an id to each track that has gaps to fill but none, since only ids tie rows together."""
    ids = count(max((track.id or 0 for track in tracks), default=0) + 1)
    for track in tracks:
        if track.id is None and track.keyframes and not track.visible:
            frames = {frame for frame, *_ in track.boxes}
            if frames and max(frames) - min(frames) >= len(frames):
                track.id = next(ids)


def _boxes(tracks: list[_Track], path: Path) -> Boxes:
    counts = [len(track.boxes) for track in tracks]
    check_count(sum(counts), path)
    rows = [row for track in tracks for row in track.boxes]
    frames, *sides, origins, scores, flags = zip(*rows, strict=True) if rows else [()] * 8
    boxes = Boxes.of(
        frames,
        np.transpose(sides),
        np.repeat([UNTRACKED if track.id is None else track.id for track in tracks], counts),
        ignore=flags,
        score=np.array(scores, float),
        origin=[_ORIGINS[origin] for origin in origins],
    )
    labels = np.repeat(np.array([track.kind for track in tracks], object), counts)
    return replace(boxes, label=labels, path=path).sorted()


def dump_targets(targets: Targets, sha256: str | None) -> str:
    """The file's text, with a line for each box so that people can edit it."""
    tracks = dump_tracks(targets.boxes, targets.visible, visible=True)
    dismissed = dump_tracks(targets.dismissed, targets.dismissal_notes, visible=False)
    return "".join(file_parts(targets, sha256, tracks, dismissed))


def file_parts(
    targets: Targets, sha256: str | None, tracks: Iterable[str], dismissed: Iterable[str]
) -> Iterator[str]:
    """The file's text in pieces, with entries from `dump_tracks` in place of the targets' boxes."""
    head = {"format": FORMAT, "kind": "targets", "sha256": sha256}
    review = {"reviewer": targets.reviewer, "imported": targets.imported}
    head |= {key: value for key, value in review.items() if value}
    yield json.dumps(head | {"searched": targets.searched, "zones": targets.zones})[:-1]
    lists = {"tracks": tracks, "dismissed": dismissed}
    if targets.settled:
        lists["settled"] = (f"\n {json.dumps(asdict(each))}" for each in targets.settled)
    for key, entries in lists.items():
        yield f',\n"{key}": ['
        for number, entry in enumerate(entries):
            yield from (",", entry) if number else (entry,)
        yield "]"
    yield "}\n"


def write_targets(texts: Mapping[str, str], folder: Path) -> None:
    """Write what `dump_targets` gave for each piece of footage, named after it."""
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.json").write_text(text, encoding="utf-8")


def dump_tracks(boxes: Boxes, notes: Mapping[int, str], *, visible: bool) -> Iterator[str]:
    """An entry for each track. `visible` says whether those in `notes` stay visible."""
    kinds = np.unique(boxes.labels.astype(str), return_inverse=True)[1]
    order = np.lexsort((boxes.frame, kinds, boxes.track))
    starts = np.flatnonzero(np.diff(np.c_[boxes.track, kinds][order], axis=0).any(axis=1)) + 1
    origins = np.array([*_ORIGINS])
    for own in (boxes[rows] for rows in np.split(order, starts) if len(rows)):
        id = int(own.track[0])
        head = {"id": None if id == UNTRACKED else id, "kind": own.labels[0]}
        if id in notes:
            head |= ({"visible": True} if visible else {}) | {"note": notes[id]}
        if np.ptp(own.frame) >= len(np.unique(own.frame)):
            head["keyframes"] = False
        columns = own.frame, *own.xywh.T, origins[own.origin], own.score
        rows: list[tuple[Any, ...]] = list(zip(*(each.tolist() for each in columns), strict=True))
        for flagged in np.flatnonzero(own.ignore):
            rows[flagged] += (True,)
        lines = to_json(rows, inf_nan_mode="null").decode().replace(",", ", ")
        lines = lines.replace("], [", "],\n  [")
        yield f'\n {json.dumps(head)[:-1]}, "boxes": [\n  {lines[1:]}}}'
