"""Links each kind's finds into tracks, by the rules in its profile."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from math import ceil

import numpy as np

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.options.shared import FindOptions
from veilmeter.execution import Runner
from veilmeter.media import Source
from veilmeter.media.timing import DEFAULT_FPS
from veilmeter.pipeline.search.carry import carried
from veilmeter.pipeline.search.scan import Scan, step_of
from veilmeter.pipeline.tracking import identified, tracked
from veilmeter.vision.kinds import Kind
from veilmeter.vision.kinds.picture import PictureSearch
from veilmeter.vision.link import Linking


def tracks_of(search: PictureSearch, scan: Scan, source: Source, runner: Runner) -> Iterator[Boxes]:
    """The tracks of each kind that is to be found, labelled with its name, and with ids from 1."""
    kinds = {kind.name: kind for kind in search.detectors}
    rules = {name: _linking(kind, search.options, source, scan) for name, kind in kinds.items()}

    def found(name: str) -> Boxes:
        return scan.found[scan.found.labels == name]

    def bodies() -> Boxes:
        return identified(found("people"), source, runner, scan.shot_starts, rules["people"])

    @cache
    def linked(name: str) -> Boxes:
        owners = bodies if kinds[name].clothes and "people" in kinds else None
        starts, stop = scan.shot_starts, scan.span.stop
        return tracked(found(name), source, runner, starts, stop, rules[name], owners)

    for name in search.options.find:
        tracks, carrier = linked(name), kinds[name].fixed_to
        if carrier and tracks and scan.linked:
            tracks = carried(tracks, linked(carrier))
        yield _finished(tracks, kinds[name])


def _linking(kind: Kind, options: FindOptions, source: Source, scan: Scan) -> Linking:
    def frames(seconds: float) -> int:
        return ceil(round(min(seconds * (source.fps or DEFAULT_FPS), len(scan.span)), 1))

    long_gap = frames(options.max_gap)
    short_gap = min(max(2, frames(kind.short_gap)), long_gap)
    share = kind.likely_share if scan.linked else kind.likely_share_in_stills
    likely = round(options.threshold * share, 6)
    extend, step = frames(options.extend), step_of(kind, source) if scan.linked else 1
    rules = Linking(options.threshold, likely, short_gap, long_gap, extend, step, kind.clothes)
    return kind.in_video(rules) if kind.in_video and scan.linked else rules


def _finished(tracks: Boxes, kind: Kind) -> Boxes:
    """Rounded as they will be written, so that the file and these boxes give the same cover."""
    origin = np.where(np.isnan(tracks.score), Origin.FILLED, Origin.FOUND).astype(np.int8)
    rounded = replace(tracks, xywh=tracks.xywh.round(2), score=tracks.score.round(3), origin=origin)
    return rounded.with_all(label=kind.name).sorted()
