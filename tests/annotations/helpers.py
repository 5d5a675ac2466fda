from types import SimpleNamespace

import numpy as np


def footage(count=10, size=(200, 100), *, names=None, sizes=None, fps=None, name="clip"):
    sizes = np.array(sizes or [size] * (len(names) if names else count))
    times = np.arange(len(sizes)) / fps if fps else None
    return SimpleNamespace(name=name, sizes=sizes, times=times, fps=fps, image_names=names)


def rows(boxes):
    """Frame, track, left, top, width and height of each row."""
    return np.column_stack([boxes.frame, boxes.track, boxes.xywh]).tolist()
