from types import SimpleNamespace

import numpy as np

import veilmeter
from tests.media.clips import scene
from veilmeter.media import open_source
from veilmeter.media.orientation import Orientation


def footage(count=10, size=(200, 100), *, names=None, sizes=None, fps=None, name="clip", turn=1):
    sizes = np.array(sizes or [size] * (len(names) if names else count))
    times = np.arange(len(sizes)) / fps if fps else None
    return SimpleNamespace(
        name=name,
        sizes=sizes,
        times=times,
        fps=fps,
        image_names=names,
        cameras=(range(len(sizes)),),
        orientations=[Orientation.from_exif(turn)] * len(sizes),
    )


def covered(path, count=10, **options):
    """What `apply` would cover on a texture that does not move."""
    source = open_source(scene(1, 200, 100) * count)
    source.name = "clip"
    return veilmeter.preview(source, path, jobs=1, **options).boxes


def rows(boxes):
    """Frame, track, left, top, width and height of each row."""
    return np.column_stack([boxes.frame, boxes.track, boxes.xywh]).tolist()
