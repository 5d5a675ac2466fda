"""Label Studio's video rectangles: keyframes in percent, counted from 1 at the project's rate."""

import math
import re
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.json import FrameNumber, Measure, shaped
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import FRACTIONS, RowCollector, check_count
from veilmeter.annotations.shapes import turned
from veilmeter.core.errors import InputError

#: An address up to the end of a video's name, without the signature that may follow.
_VIDEO_FILE = re.compile(r".*?\.(mp4|m4v|mov|webm|og[gv]|mkv|avi)(?=$|[?&#])", re.IGNORECASE)


@dataclass(slots=True)
class _Keyframe:
    frame: FrameNumber
    x: Measure
    y: Measure
    width: Measure
    height: Measure
    enabled: bool = True
    rotation: Measure | None = None
    time: float | None = None
    score: float | None = None


@dataclass(slots=True)
class _Track:
    sequence: list[_Keyframe]
    labels: list[str] | None = None
    framesCount: FrameNumber | None = None
    duration: float | None = None


@dataclass(slots=True)
class _Result:
    type: str = ""
    value: dict[str, Any] = field(default_factory=dict)
    score: float | None = None
    original_width: Measure | None = None
    original_height: Measure | None = None


@dataclass(slots=True)
class _Annotation:
    result: list[_Result] = field(default_factory=list)
    was_cancelled: bool = False
    ground_truth: bool = False


def read(data: Any, request: ReadRequest) -> FileBoxes:
    tasks = shaped(data if isinstance(data, list) else [data], list[dict[str, Any]], request.path)
    if all("result" in task for task in tasks):
        tasks = [{"predictions": tasks}]
    videos = list(dict.fromkeys(map(_video, tasks)))
    chosen = videos[request.choose_video(videos)]
    versions = [v for task in tasks if _video(task) == chosen for v in _versions(task, request)]
    # One annotator's work is scored; what the others marked is still covered.
    versions.sort(key=lambda version: version.ground_truth)
    found: list[tuple[_Track, _Result, bool]] = []
    for version in reversed(versions):
        region = bool(found)
        for result in version.result:
            if result.type == "videorectangle":
                found.append((shaped(result.value, _Track, request.path), result, region))
    if not found:
        cause = "has no video rectangles. Export a project of still images as COCO or YOLO."
        raise InputError(cause, request.path)
    rows, clock = RowCollector(request.path), _clock([track for track, _, _ in found])
    last_frame = _last_frame(*clock, request)
    for number, (track, result, region) in enumerate(found):
        track.framesCount = track.framesCount or last_frame
        _add_track(rows, track, number, result, region, request)
    return replace(rows.boxes(), clock=clock, first_frame=None if clock[0] else 1, upright=True)


def _video(task: dict[str, Any]) -> str:
    """A task's video. The user chooses its key, so the values decide."""
    data = task["data"] if isinstance(task.get("data"), dict) else task
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    files = (match[0] for text in texts.values() if (match := _VIDEO_FILE.match(unquote(text))))
    addresses = (text for text in texts.values() if text.startswith("/") or "://" in text)
    named = (str(value) for key, value in data.items() if "video" in key.lower())
    # Tasks that name no video are still not the same one.
    unnamed = f"task {task['id']}" if "id" in task else ",".join(texts.values())
    return next(chain(files, addresses, named), unnamed)


def _versions(task: dict[str, Any], request: ReadRequest) -> list[_Annotation]:
    """A task's annotations, or else its predictions, or the values of the JSON-MIN export."""
    for key in ("annotations", "predictions"):
        listed = shaped(task.get(key) or [], list[_Annotation], request.path)
        if kept := [version for version in listed if version.result and not version.was_cancelled]:
            return kept
    values = [value for control in task.values() if isinstance(control, list) for value in control]
    tracks = [value for value in values if isinstance(value, dict) and "sequence" in value]
    return [_Annotation([_Result("videorectangle", value) for value in tracks])]


def _add_track(
    rows: RowCollector,
    track: _Track,
    number: int,
    result: _Result,
    region: bool,
    request: ReadRequest,
) -> None:
    size = request.frame_size
    if result.original_width and result.original_height:
        drawn_on = result.original_width, result.original_height
    elif size is None and any(key.rotation for key in track.sequence):
        raise InputError("has turned boxes, which need the frame's size. Give it.", request.path)
    else:
        drawn_on = size or FRACTIONS
    scale = np.append(np.tile(drawn_on, 2) / 100, 1)
    keys = sorted({key.frame: key for key in track.sequence}.values(), key=lambda key: key.frame)
    poses = [scale * (key.x, key.y, key.width, key.height, key.rotation or 0) for key in keys]
    for index, (key, following) in enumerate(zip_longest(keys, keys[1:])):
        count, change = 1, np.zeros(5)
        if key.enabled and following:
            count = following.frame - key.frame
            change = (poses[index + 1] - poses[index]) / count
            change[4] = ((change[4] * count + 180) % 360 - 180) / count
        elif key.enabled:
            count = max((track.framesCount or 0) - key.frame + 1, 1)
        check_count(count, request.path)
        # The enclosing box changes evenly only while the angle stays the same.
        runs, length = (count, 1) if change[4] else (1, count)
        for step in range(runs):
            first = _upright(poses[index] + step * change)
            last = _upright(poses[index] + (step + length - 1) * change)
            rows.add(
                key.frame - 1 + step,
                first.tolist(),
                track=number,
                label=(track.labels or [""])[0],
                score=result.score if key.score is None else key.score,
                region=region,
                drawn_on=drawn_on,
                count=length,
                change=((last - first) / max(length - 1, 1)).tolist(),
            )


def _upright(pose: NDArray[np.float64]) -> NDArray[np.float64]:
    *box, angle = pose.tolist()
    return np.array(turned(box, angle, about_centre=False))


def _last_frame(count: int | None, rate: float | None, request: ReadRequest) -> int | None:
    """The video's last frame as the tool counts. Some exports leave that to the footage."""
    footage = request.footage
    if count or footage is None:
        return count
    length = max(len(footage.sizes) - request.options.frame_offset, 1)
    if rate and footage.fps and footage.times is not None:
        return math.ceil((float(footage.times[:length][-1]) + 1 / footage.fps) * rate - 1e-6)
    return length


def _clock(tracks: list[_Track]) -> tuple[int | None, float | None]:
    count = max((track.framesCount or 0 for track in tracks), default=0) or None
    timed = [(key.frame, key.time) for track in tracks for key in track.sequence if key.time]
    timed = timed or [(count, track.duration) for track in tracks if count and track.duration]
    frame, time = max(timed, default=(0, 1.0))
    return count, frame / time if 1e-3 < frame / time < 1e4 else None
