"""Finds the footage's frame for rows that go by an image's name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from veilmeter.annotations.doubts import unsettled
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import FootageFacts
from veilmeter.core.errors import InputError
from veilmeter.core.notes import note
from veilmeter.core.options.shared import BoxOptions

_SUFFIX = re.compile(r"\.(jpe?g|png|bmp|tiff?|webp|gif|p[bgpn]m|hei[cf]|avif|jp2|txt|xml)$")
#: CVAT names a video's frames after their numbers, from 0.
CVAT_FRAME = r"frame_(\d{6,8})"
#: Ultralytics puts the frame's number, from 1, after the video's name.
_ULTRALYTICS_NUMBER = r"_[1-9]\d*"


def folded(name: str) -> str:
    """A name regardless of letter case, and of how the system spells accents."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def _parts(name: str) -> list[str]:
    return folded(name).replace("\\", "/").split("/")


def image_stem(name: str) -> str:
    return _SUFFIX.sub("", _parts(name)[-1])


def by_image_name(boxes: FileBoxes, footage: FootageFacts, options: BoxOptions) -> FileBoxes | None:
    """The rows on the images of the same names; None if no name fits."""
    images = boxes.images or {}
    frames = _by_name(images, footage, boxes) if images and footage.image_names else {}
    if frames:
        _check_matched(frames, boxes, footage, options)
    elif not boxes.numbered and len(images) == len(footage.sizes) == 1:
        frames = dict.fromkeys(images, 0)
    else:
        return None
    # The footage may be just the images that were annotated.
    step = min(np.diff(sorted(frames.values())).tolist(), default=1) if boxes.step > 1 else 1
    return replace(_on_frames(boxes, frames), step=step)


def _on_frames(boxes: FileBoxes, frames: Mapping[int, int]) -> FileBoxes:
    boxes = boxes[np.isin(boxes.frame, list(frames))]
    return replace(boxes, frame=np.array([frames[f] for f in boxes.frame.tolist()], np.int64))


def _by_name(images: Mapping[int, str], footage: FootageFacts, boxes: FileBoxes) -> dict[int, int]:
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
    matched: dict[int, int], boxes: FileBoxes, footage: FootageFacts, options: BoxOptions
) -> None:
    if options.frame_offset or (options.frame_step or 1) > 1:
        option = "--frame-offset" if options.frame_offset else "--frame-step"
        raise InputError(
            f"its boxes are matched to the images by name. Leave out {option}.", boxes.path
        )
    used = set(boxes.frame.tolist())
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


def by_name_number(
    boxes: FileBoxes, footage: FootageFacts, options: BoxOptions, *, cover: bool
) -> list[FileBoxes]:
    """The rows with the numbers in their images' names as frames, in each way that those count."""
    if boxes.numbered or not boxes.images:
        return [boxes]
    stems = [image_stem(name) for name in boxes.images.values()]
    groups = [[int(digits) for digits in re.findall(r"\d{1,9}", stem)] for stem in stems]
    counters = [c for c in zip(*map(reversed, groups), strict=False) if len(set(c)) == len(stems)]
    firsts = _first_numbers(stems, counters[0], footage, options) if counters else ()
    example = repr(next(iter(boxes.images.values())))
    if not firsts:
        theirs = f"images, such as {footage.image_names[0]!r}" if footage.image_names else "frames"
        mend = " If they number the frames, add --boxes-reading names-from-0 or names-from-1."
        raise InputError(
            f"its image names, such as {example}, do not say which of {footage.name}'s {theirs} "
            f"they mean. Give the images that were labelled.{mend if counters else ''}",
            boxes.path,
        )
    numbers = dict(zip(boxes.images, counters[0], strict=True))
    like_ultralytics = _all_match(rf".+{_ULTRALYTICS_NUMBER}", stems)
    boxes = replace(
        _on_frames(boxes, numbers), may_skip=like_ultralytics, skips_first=like_ultralytics
    )
    readings = {f"names-from-{n}": replace(boxes, frame=boxes.frame - n) for n in firsts}
    doubt = f"its image names, such as {example}, could count {footage.name}'s frames from 0 or 1"
    return unsettled(readings, doubt, cover=cover)


def _first_numbers(
    stems: list[str], numbers: tuple[int, ...], footage: FootageFacts, options: BoxOptions
) -> tuple[int, ...]:
    """What the first frame may be called in these names."""
    is_video = footage.image_names is None
    if options.names_from is not None:
        return (options.names_from,)
    if is_video and _all_match(re.escape(folded(footage.name)) + _ULTRALYTICS_NUMBER, stems):
        return (1,)
    if options.frame_offset or (is_video and len(numbers) > 1 and min(numbers) == 0):
        return (0,)
    if not is_video:
        return ()
    if max(numbers) == len(footage.sizes):
        return (1,)
    if _all_match(CVAT_FRAME, stems):
        return (0,)
    return (1, 0) if len(numbers) > 1 and max(numbers) < len(footage.sizes) else ()


def _all_match(pattern: str, stems: list[str]) -> bool:
    return all(re.fullmatch(pattern, stem) for stem in stems)
