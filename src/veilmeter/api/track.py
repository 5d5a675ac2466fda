"""The `track` call."""

from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from time import time_ns

from veilmeter.annotations import write_mot
from veilmeter.core.boxes import Boxes
from veilmeter.core.output import Inputs, check_target, claimed, staged_file
from veilmeter.execution import Runner
from veilmeter.media import Source, SourceLike, open_source
from veilmeter.media.folders import footage_files
from veilmeter.pipeline.search import TrackOptions, find_faces
from veilmeter.vision.detect import DetectorLike


def track(
    source: SourceLike,
    out: str | PathLike[str] | None = None,
    *,
    detector: DetectorLike = TrackOptions.detector,
    threshold: float = TrackOptions.threshold,
    min_face: float = TrackOptions.min_face,
    max_gap: float = TrackOptions.max_gap,
    extend: float = TrackOptions.extend,
    link: bool | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Boxes:
    """Find the faces in every frame and link them into tracks.

    Args:
        source: a video, an image, a folder of images, a MOT sequence folder, or arrays.
        out: a MOT file to write, which can be edited and given to any command as its boxes.
        detector: `"yunet"`, `"viola-jones"`, `"module:function"`, or a function from an RGB
            picture to rows of left, top, width, height and perhaps a score.
        threshold: the score that starts a track. Weaker detections only continue one.
        min_face: the narrowest face that YuNet looks for, in pixels.
        max_gap: the longest time for which a lost face stays covered, in seconds.
        extend: seconds added before and after each track, but never across a cut.
        link: whether the frames follow one another in time. By default a video's do, and for
            stills and arrays the pictures decide.
        jobs, scheduler: threads, or a Dask scheduler's address. Neither changes a number.

    Returns:
        Sorted boxes, perhaps none. Rows that were filled in have a NaN score.

    Raises:
        VeilmeterError: the footage or an argument cannot be used, or the model cannot be had.
    """
    options = TrackOptions(detector, threshold, min_face, max_gap, extend, link)
    began = time_ns()
    footage, target = open_source(source), None if out is None else Path(out)
    inputs = Inputs(footage.files, began)
    with ExitStack() as stack:
        if target is not None:
            claim = stack.enter_context(claimed(target))
            check_target(target, overwrite=overwrite, inputs=inputs)
        runner = stack.enter_context(Runner(jobs, scheduler, progress=progress, output=target))
        _note_unsearched(footage)
        with inputs.unchanged():
            tracks = find_faces(footage, runner, options)
        if target is not None:
            with staged_file(target, overwrite=overwrite, inputs=inputs, claim=claim) as stage:
                write_mot(tracks, stage, footage)
    return tracks


def _note_unsearched(source: Source) -> None:
    if source.path and source.path.is_dir():
        searched = set(source.files)
        if others := [file for file in footage_files(source.path) if file not in searched]:
            source.note(
                f"only its own images are searched, and not {others[0].relative_to(source.path)}. "
                "Track each video and subfolder on its own."
            )
