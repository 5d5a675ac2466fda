"""COCO, its video forms (CocoVID, TAO), and bare lists of results."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from veilmeter.annotations.json import FrameNumber, shaped
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import ReadRequest
from veilmeter.annotations.rows import RowCollector, in_name_order
from veilmeter.annotations.shapes import turned
from veilmeter.core.errors import InputError


@dataclass(slots=True)
class _Named:
    id: int | str
    name: str = ""
    file_name: str = ""


@dataclass(slots=True)
class _Image:
    id: int | str
    file_name: str = ""
    width: float | None = None
    height: float | None = None
    video_id: int | str | None = None
    frame_index: FrameNumber | None = None
    frame_id: FrameNumber | None = None


@dataclass(slots=True)
class _Attributes:
    """What CVAT adds."""

    rotation: float = 0
    track_id: int | str | None = None


@dataclass(slots=True)
class _Annotation:
    image_id: int | str
    bbox: tuple[float, float, float, float]
    category_id: int | str = ""
    track_id: int | str | None = None
    instance_id: int | str | None = None
    score: float | None = None
    iscrowd: bool | None = False
    ignore: bool | None = False
    file_name: str = ""
    attributes: _Attributes | list[Any] | None = None


@dataclass(slots=True)
class _File:
    annotations: list[_Annotation]
    images: list[_Image] = field(default_factory=list)
    categories: list[_Named] = field(default_factory=list)
    videos: list[_Named] = field(default_factory=list)


def read(data: Any, request: ReadRequest) -> FileBoxes:
    file = shaped({"annotations": data} if isinstance(data, list) else data, _File, request.path)
    every = file.images or _result_images(file.annotations, request)
    known = {image.id for image in every}
    if len(known) < len(every):
        raise InputError("two images have the same id. Export it again.", request.path)
    images = _of_one_video(every, file.videos, request)
    numbers = _frame_numbers(images)
    names = {image.id: image.file_name or str(image.id) for image in images}
    places = in_name_order(names.values())
    frames = numbers or {key: places[name] for key, name in names.items()}
    sizes = {image.id: (image.width or 0, image.height or 0) for image in images}
    labels = {category.id: category.name for category in file.categories}
    rows = RowCollector(request.path)
    for index, found in enumerate(file.annotations):
        if found.image_id not in known:
            cause = f"annotations[{index}] is on image {found.image_id!r}, which is not listed."
            raise InputError(f"{cause} Export it again.", request.path)
        if found.image_id not in frames:
            continue
        extra = found.attributes if isinstance(found.attributes, _Attributes) else _Attributes()
        ids = (found.track_id, found.instance_id, extra.track_id)
        rows.add(
            frames[found.image_id],
            turned(found.bbox, extra.rotation, about_centre=True),
            track=next((str(track) for track in ids if track is not None), None),
            label=labels.get(found.category_id) or str(found.category_id),
            score=found.score,
            ignore=bool(found.iscrowd or found.ignore),
            drawn_on=sizes[found.image_id],
        )
    boxes = rows.boxes({frames[key]: name for key, name in names.items()}, numbered=bool(numbers))
    step = min((b - a for a, b in pairwise(sorted(numbers.values()))), default=1)
    return replace(boxes, step=step)


def _result_images(results: list[_Annotation], request: ReadRequest) -> list[_Image]:
    """Images for results that list none, named by id: in COCO an id is its file's stem."""
    footage = request.footage
    if results and footage and footage.image_names is None and request.frame_count != 1:
        raise InputError(
            "has image ids but no list of images, and ids are not frame numbers. Put these "
            'results under "annotations" in the COCO file that lists the images.',
            request.path,
        )
    names = {result.image_id: result.file_name for result in results}
    return [
        _Image(key, name or (f"{key:012d}" if isinstance(key, int) else key))
        for key, name in names.items()
    ]


def _of_one_video(images: list[_Image], videos: list[_Named], request: ReadRequest) -> list[_Image]:
    ids = list(dict.fromkeys(image.video_id for image in images))
    if len(ids) < 2:
        return images
    names: dict[object, str] = {video.id: video.name or video.file_name for video in videos}
    chosen = ids[request.choose_video([names.get(key, str(key)) for key in ids])]
    return [image for image in images if image.video_id == chosen]


def _frame_numbers(images: list[_Image]) -> dict[int | str, int]:
    """Each image's frame, or nothing unless the file says so beyond doubt."""
    numbers = {image.id: image.frame_index for image in images if image.frame_index is not None}
    if not numbers:
        numbers = {image.id: image.frame_id for image in images if image.frame_id is not None}
        # Some converters count `frame_id` from 1.
        if min(numbers.values(), default=0) == 1:
            return {}
    return numbers if len(set(numbers.values())) == len(images) else {}
