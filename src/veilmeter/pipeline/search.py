"""Finds the faces in every frame of a source, and links them into tracks."""

import logging
from collections.abc import Iterator, Sized
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import TRACKED_FACES, Boxes, Origin
from veilmeter.core.errors import unknown_name
from veilmeter.core.images import Image
from veilmeter.core.options.shared import FindOptions
from veilmeter.core.targets import Targets
from veilmeter.execution import Arrays, Runner, fingerprint, stop_if_cancelled
from veilmeter.media import Source
from veilmeter.media.timing import DEFAULT_FPS
from veilmeter.pipeline.inputs import source_identity
from veilmeter.vision.detect import Detector, Faces, choose_detector
from veilmeter.vision.detect.yunet import YuNet
from veilmeter.vision.link import Linking, link
from veilmeter.vision.shots import LAGS, changes_of, is_film, look_of, starts_of_shots
from veilmeter.vision.views import Geometry, search_views
from veilmeter.vision.views.search import CLEAR_IN_VIEW

#: A detection with this share of the threshold may continue a track.
WEAK_SHARE = 0.4
#: With this share it starts one in a shot that has a sure face. A still gets no second chance.
LIKELY_SHARE, LIKELY_SHARE_IN_STILLS = 0.8, 0.6
#: YuNet gives a half-hidden or turned face a narrow box. Tracks are at least this wide for their
#: height, since the rest may come into view while the face is lost.
LEAST_ASPECT = 0.8
#: A face that is lost for longer, in seconds, comes back with a new id.
SHORT_GAP = 0.5
#: A chunk is a few seconds' work, but short footage is still cut into enough to share out.
CHUNK_PIXELS, FEWEST_CHUNKS = 2e8, 8
#: In a video, one frame in so many is asked which way is up. The camera counts as turned if more
#: than this share of the answers say so.
ASK_EVERY, TURNED_SHARE = 4, 0.25

_log = logging.getLogger("veilmeter")


@dataclass(frozen=True)
class Finder:
    """Searches footage for some kinds of target. It can be pickled, and loads its models late."""

    options: FindOptions
    kinds: tuple[str, ...]

    @classmethod
    def of(cls, options: FindOptions) -> "Finder":
        if unknown := set(options.find) - {"faces"}:
            raise unknown_name("kind of target", min(unknown), ["faces"])
        return cls(options.part(FindOptions), options.find or options.USUAL_KINDS)

    def insisting(self) -> "Finder":
        """The same, but searching also where there are boxes."""
        return replace(self, options=replace(self.options, find=self.kinds))

    def is_needed(self, given: Sized) -> bool:
        """Boxes alone turn the search off. With `--find`, both count."""
        return bool(self.options.find or not given)

    @cached_property
    def detector(self) -> Detector:
        """Raises `VeilmeterError` if its model cannot be had."""
        options = self.options
        weak = round(WEAK_SHARE * options.threshold, 6)
        return choose_detector(options.detector, threshold=weak, min_face=options.min_face)

    @property
    def is_repeatable(self) -> bool:
        """False with a user's detector, whose weights may have changed since an earlier run."""
        return self.detector.describe().get("sha256") is not None

    def describe(self) -> dict[str, Any]:
        """For a manifest: the options, and the detector with its model and hash."""
        detector = self.detector.describe()
        thresholds = {
            "threshold": self.options.threshold,
            "weak_threshold": detector.get("threshold"),
        }
        return self.options.record() | detector | thresholds | {"find": list(self.kinds)}

    def find(self, source: Source, runner: Runner, frames: range | None = None) -> Targets:
        """The tracks in `source`, or in the span of `frames`; perhaps none.

        Every frame is searched whole, so a face that shows for a single frame is found. Rows that
        bridge a gap or extend a track have a NaN score. Unrelated stills get an id for each face.

        Raises:
            VeilmeterError: the model cannot be had, or a frame cannot be read.
        """
        boxes = _tracks(source, runner, self, frames).with_all(label="faces")
        origin = np.where(np.isnan(boxes.score), Origin.FILLED, Origin.FOUND).astype(np.int8)
        return Targets(replace(boxes, origin=origin), (TRACKED_FACES,), self.kinds)


def _linking(options: FindOptions, fps: float, frame_count: int, *, linked: bool) -> Linking:
    def frames(seconds: float) -> int:
        return ceil(round(min(seconds * fps, frame_count), 1))

    long_gap = frames(options.max_gap)
    short_gap = min(max(2, frames(SHORT_GAP)), long_gap)
    likely = round(options.threshold * (LIKELY_SHARE if linked else LIKELY_SHARE_IN_STILLS), 6)
    return Linking(options.threshold, likely, short_gap, long_gap, frames(options.extend))


def _tracks(source: Source, runner: Runner, finder: Finder, frames: range | None) -> Boxes:
    options = finder.options
    span = range(len(source))
    if frames is not None:
        span = span[max(frames.start, 0) : frames.stop]
    if not span:
        return Boxes.of(0, [])
    if source.window is not None:
        _log.warning(
            "%s is 16-bit grey. If it is thermal, expect missed faces: the built-in detectors "
            "learnt from visible light.",
            source.name,
        )
    found, changes = _detections(source, span, finder.detector, runner)
    linked = (
        (source.times is not None or is_film(changes)) if options.link is None else options.link
    )
    if not linked and options.link is None and len(source.files) > 1:
        _log.info("%s: the pictures look unrelated, so faces are not linked.", source.name)
    starts = starts_of_shots(changes) | (not linked)
    starts[1:] |= np.diff(source.sizes[span.start : span.stop], axis=0).any(axis=1)
    starts |= np.isin(span, [camera.start for camera in source.cameras])
    linking = _linking(options, source.fps or DEFAULT_FPS, len(span), linked=linked)
    tracks = link(found, span.start + np.flatnonzero(starts), span.stop, linking)
    # As they will be written, so that the file and these boxes give the same cover.
    return replace(tracks, xywh=tracks.xywh.round(2), score=tracks.score.round(3)).sorted()


def _detections(
    source: Source, span: range, detector: Detector, runner: Runner
) -> tuple[Boxes, NDArray[np.float32]]:
    """What the detector finds in each frame, and how much each frame changes.

    A small face that is not upright may give no hint of itself. So where the faces that do show
    that the camera was mounted turned, the whole video is searched again that way up.
    """
    search = _ChunkSearch(source, span, detector)
    found, changes, votes = _gathered(search, runner)
    mounted = np.flatnonzero(votes[1:] > TURNED_SHARE * votes.sum()) + 1
    if len(mounted) and source.times is not None:
        found, _, _ = _gathered(replace(search, mounted=tuple(mounted.tolist())), runner)
    return found, changes


def _gathered(
    search: "_ChunkSearch", runner: Runner
) -> tuple[Boxes, NDArray[np.float32], NDArray[np.int64]]:
    parts, votes = [], np.zeros(4, np.int64)
    changes = np.full((len(search.span), LAGS), np.nan, np.float32)
    for result in _searched(search, runner):
        parts.append(Boxes.of(result["frame"], result["xywh"], score=result["score"]))
        rows = result["compared"] - search.span.start
        changes[rows] = np.fmin(changes[rows], result["changes"])
        votes += result["votes"]
    return Boxes.joined(parts), changes, votes


def _searched(search: "_ChunkSearch", runner: Runner) -> Iterator[Arrays]:
    source, described = search.source, search.detector.describe()
    chunks, settings = _plan_chunks(source, search.span), (described, search.span, search.mounted)
    # Hashing the frames of an array is wasted unless a run can resume, and so is done late.
    identity = cache(lambda: fingerprint("track", source_identity(source), *settings))
    return runner.resumable(
        search,
        chunks,
        lambda chunk: fingerprint(identity(), chunk) if described.get("sha256") else None,
        label="Finding faces",
        weights=[len(chunk) for chunk in chunks],
        files=source.files,
    )


def _plan_chunks(source: Source, span: range) -> list[range]:
    """Runs of frames that depend on the input alone, and start at a keyframe if one is near."""
    pixels = source.sizes[span.start : span.stop].prod(axis=1).mean()
    length = max(1, min(int(CHUNK_PIXELS / pixels), ceil(len(span) / FEWEST_CHUNKS)))
    starts = np.arange(span.start, span.stop, length)
    if source.keyframes is not None:
        before = source.keyframes[np.searchsorted(source.keyframes, starts, "right") - 1]
        starts = np.where((starts - before < length / 2) & (before >= span.start), before, starts)
    return [range(*ends) for ends in pairwise([*starts.tolist(), span.stop])]


@dataclass(frozen=True)
class _ChunkSearch:
    source: Source
    span: range
    detector: Detector
    #: The quarter turns that set the camera upright, once they are known.
    mounted: tuple[int, ...] = ()

    def __call__(self, frames: range) -> Arrays:
        """The faces in `frames`, how much each frame changes, and how many vote for each turn.

        This is stored for resuming, so it holds nothing of what a frame looks like. The few frames
        that follow are compared too, since the next chunk cannot compare them with these.
        """
        compared = range(frames.start, min(frames.stop + LAGS, self.span.stop))
        found, looks, votes = [], [], np.zeros(4, np.int64)
        for frame, image in zip(compared, self.source.read(compared), strict=True):
            stop_if_cancelled()
            looks.append(look_of(image))
            if frame in frames:
                faces, voted = self._in_frame(frame, image)
                found.append(faces)
                votes[list(voted)] += 1
        faces = Faces.joined(found)
        return {
            "frame": np.repeat(frames, [len(each) for each in found]),
            "xywh": faces.xywh,
            "score": faces.score,
            "compared": np.array(compared),
            "changes": changes_of(looks),
            "votes": votes,
        }

    def _in_frame(self, frame: int, image: Image) -> tuple[Faces, set[int]]:
        """Its faces, and the turns that they vote for: 0 if they are clear as they are."""
        asking = self.source.times is None or (frame - self.span.start) % ASK_EVERY == 0
        voted: set[int] = set()

        def turns(view: Image, found: Faces) -> list[int]:
            wanted = self.detector.turns(view, found) if asking else []
            voted.update(wanted)
            return sorted({*wanted, *self.mounted})

        find = partial(_widened, self.detector)
        faces = search_views(image, find, Geometry.of(self.source), turns)
        upright = asking and not voted and (faces.score >= CLEAR_IN_VIEW).any()
        return faces, {0} if upright else voted


def _widened(detector: Detector, image: Image) -> Faces:
    faces = detector(image)
    if not isinstance(detector, YuNet):
        return faces
    lacking = np.maximum(LEAST_ASPECT * faces.xywh[:, 3] - faces.xywh[:, 2], 0)
    return replace(faces, xywh=faces.xywh + np.outer(lacking, [-0.5, 0, 1, 0]))
