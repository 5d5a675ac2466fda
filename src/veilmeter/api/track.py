"""The `track` call."""

from os import PathLike
from pathlib import Path

from veilmeter.core.boxes import Boxes
from veilmeter.core.options.declare import takes
from veilmeter.core.options.publishing import TrackOptions
from veilmeter.jobs.track import is_batch, track_folder, track_source
from veilmeter.media import SourceLike


@takes(TrackOptions)
def track(
    source: SourceLike, out: str | PathLike[str] | None = None, *, options: TrackOptions
) -> Boxes | dict[str, Boxes]:
    """Find the targets in every frame and link them into tracks.

    Args:
        source: a video, a still, a MOT sequence, a nested folder of those, or arrays.
        out: what to write, which any command takes as its boxes: the file of targets (`.json`),
            a MOT file, or for a folder of footage a folder with a file of targets for each piece.

    Returns:
        Sorted boxes, perhaps none; for a folder of footage, those of each piece by its name.
        Each is labelled with its kind. Rows that were filled in have a NaN score.

    Raises:
        VeilmeterError: the footage or an argument cannot be used, or a model cannot be had.

    Examples:
        >>> frames = [np.zeros((90, 120, 3), np.uint8)] * 2
        >>> mine = lambda picture: [(40, 20, 30, 36, 0.9)]
        >>> boxes = veilmeter.track(frames, find="faces", detector=mine)
        >>> boxes.frame.tolist(), boxes.track.tolist()
        ([0, 1], [1, 1])
    """
    target = None if out is None else Path(out)
    if isinstance(source, str | PathLike) and is_batch(Path(source), target):
        return track_folder(Path(source).absolute(), target, options)
    return track_source(source, target, options)
