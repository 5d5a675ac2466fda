"""Finds the footage's frame for rows that go by an image's name or by another tool's clock."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from veilmeter.annotations.notes import note
from veilmeter.annotations.request import BoxOptions, Footage
from veilmeter.boxes import Boxes
from veilmeter.errors import InputError

_SUFFIX = re.compile(r"\.(jpe?g|png|bmp|tiff?|webp|gif|p[bgpn]m|hei[cf]|avif|jp2|txt|xml)$")


def folded(name: str) -> str:
    """A name regardless of letter case, and of how the system spells accents."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def _parts(name: str) -> list[str]:
    return folded(name).replace("\\", "/").split("/")


def image_stem(name: str) -> str:
    return _SUFFIX.sub("", _parts(name)[-1])


def frames_of_images(boxes: Boxes, footage: Footage, options: BoxOptions) -> dict[int, int] | None:
    """The frame for each of the file's images, before any offset; None if its numbers hold."""
    if not boxes.images:
        return None
    matched = _by_name(boxes.images, footage, boxes) if footage.image_names else {}
    if matched:
        _check_matched(matched, boxes, footage, options)
        return matched
    if boxes.numbered:
        return None
    if len(boxes.images) == len(footage.sizes) == 1:
        return dict.fromkeys(boxes.images, 0)
    return _by_number(boxes.images, footage, options, boxes)


def _by_name(images: Mapping[int, str], footage: Footage, boxes: Boxes) -> dict[int, int]:
    """Each image goes to the frame whose path shares the longest ending with its own."""
    endings: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for frame, name in enumerate(footage.image_names or ()):
        for ending in _endings(f"{footage.name}/{name}"):
            endings[ending].append(frame)
    claims: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for key, name in images.items():
        found = next((ending for ending in _endings(name) if ending in endings), None)
        if found is None:
            continue
        if len(endings[found]) > 1:
            cause = f"the name {name!r} fits several images of {footage.name}. Rename them."
            raise InputError(cause, boxes.path)
        claims[endings[found][0]].append((len(found), key))
    matched = {}
    for frame, rivals in claims.items():
        best, *others = sorted(rivals, reverse=True)
        if others and others[0][0] == best[0]:
            raise InputError(
                f"{images[best[1]]!r} and {images[others[0][1]]!r} both fit one image of "
                f"{footage.name}. Name its folder as the file does, or export one set.",
                boxes.path,
            )
        matched[best[1]] = frame
    return matched


def _endings(name: str) -> list[tuple[str, ...]]:
    """The ways to name an image, the most exact first."""
    *folders, file = _parts(name)[-8:]
    files = dict.fromkeys((file, image_stem(file)))
    return [(*folders[start:], last) for start in range(len(folders) + 1) for last in files]


def _check_matched(
    matched: dict[int, int], boxes: Boxes, footage: Footage, options: BoxOptions
) -> None:
    if options.frame_offset:
        cause = "its boxes are matched to the images by name. Leave out --frame-offset."
        raise InputError(cause, boxes.path)
    used = set(boxes.frame.tolist()).union(boxes.regions.frame.tolist() if boxes.regions else ())
    missing = [
        name for key, name in (boxes.images or {}).items() if key in used and key not in matched
    ]
    if not missing:
        return
    cause = f"has boxes for {len(missing)} images that {footage.name} lacks, such as {missing[0]!r}"
    wanted = range(len(footage.sizes))
    if options.frames is not None:
        wanted = options.frames
    # Only if the file accounts for every image can none of those be one that was renamed.
    if any(frame in wanted for frame in set(range(len(footage.sizes))) - set(matched.values())):
        raise InputError(f"{cause}. Check that the files belong together.", boxes.path)
    note(f"{cause}; they are left out.", boxes.path)


def _by_number(
    images: Mapping[int, str], footage: Footage, options: BoxOptions, boxes: Boxes
) -> dict[int, int]:
    """Frames from the numbers in the names, where it is certain what they count from."""
    stems = [image_stem(name) for name in images.values()]
    groups = [[int(digits) for digits in re.findall(r"\d{1,9}", stem)] for stem in stems]
    counters = [c for c in zip(*map(reversed, groups), strict=False) if len(set(c)) == len(stems)]
    is_video = footage.image_names is None
    if counters:
        numbers, first = counters[0], None
        ultralytics = re.compile(rf"{re.escape(folded(footage.name))}_[1-9]\d*")
        if is_video and all(map(ultralytics.fullmatch, stems)):
            first = 1
            if 2 * max(numbers) <= len(footage.sizes) + 1:
                note(
                    "the boxes stop by the middle of the video. If they were made with "
                    "vid_stride, they are on the wrong frames: make them again without it.",
                    boxes.path,
                )
        elif options.frame_offset or (is_video and len(numbers) > 1 and min(numbers) == 0):
            first = 0
        elif is_video and max(numbers) == len(footage.sizes):
            first = 1
        if first is not None:
            return {key: number - first for key, number in zip(images, numbers, strict=True)}
    theirs = f"images, such as {footage.image_names[0]!r}" if footage.image_names else "frames"
    mend = " If the names count the frames from 1, add --frame-offset -1." if counters else ""
    raise InputError(
        f"its image names, such as {next(iter(images.values()))!r}, do not say which of "
        f"{footage.name}'s {theirs} they mean. Give the images that were labelled.{mend}",
        boxes.path,
    )


def retimed(boxes: Boxes, footage: Footage) -> Boxes:
    """Boxes counted at another tool's rate, on the frames that show the same moments."""
    count, rate = boxes.clock or (None, None)
    length = len(footage.sizes)
    if count == length or (count is None and rate is None):
        return boxes
    if rate is None or footage.times is None or footage.fps is None:
        if count is None:
            return boxes
        if abs(count - length) > 1:
            raise InputError(
                f"counts {count} frames where {footage.name} has {length}, and there are no "
                "times to match them by. Give the video that was labelled.",
                boxes.path,
            )
        rate, ends = 1.0, np.arange(1.0, length + 1)
    else:
        # The tool gives frame n the time n / rate, which is when that frame ends.
        ends = footage.times + 1 / footage.fps
    position = ends * rate - 1
    boxes = boxes[np.argsort(boxes.frame, kind="stable")]
    nearest = np.clip(np.floor(position + 0.5), 0, count and count - 1)
    first, stop = (np.searchsorted(nearest, boxes.frame, side) for side in ("left", "right"))
    # A row between two frames goes to the next, so that no brief track is lost.
    repeats = np.maximum(stop - first, 1)
    rows = np.repeat(np.arange(len(boxes)), repeats)
    frame = first[rows] + np.arange(len(rows)) - (np.cumsum(repeats) - repeats)[rows]
    # Rows well past the end stay past it, to be refused; the rest are rounding.
    overrun = boxes.frame[rows] - position[-1] > 1.5 + rate * (ends[-1] / length)
    frame = np.where(
        overrun,
        np.ceil((boxes.frame[rows] + 1) / (ends[-1] * rate) * length),
        np.minimum(frame, length - 1),
    ).astype(np.int64)
    order = np.argsort((stop == first)[rows], kind="stable")
    _, kept = np.unique(
        np.column_stack([frame, boxes.track[rows]])[order], axis=0, return_index=True
    )
    return replace(boxes[rows[order[kept]]], frame=frame[order[kept]])
