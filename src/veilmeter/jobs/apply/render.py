"""Writes one source with its cover: as a video, a still, a folder of stills, or arrays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.output import Claim, staged_file
from veilmeter.execution import Runner, stop_if_cancelled
from veilmeter.execution.progress import progress_bar
from veilmeter.media import Source, is_sequence_folder
from veilmeter.media.canvas import ArrayCanvas, Canvas
from veilmeter.media.encoding import CONTAINERS
from veilmeter.media.rewrite import rewrite_video
from veilmeter.media.still_writer import StillTraits, check_still_target, write_still
from veilmeter.media.stills import StillSource
from veilmeter.media.video import VideoSource
from veilmeter.pipeline.contexts import runner_for
from veilmeter.pipeline.painting import Painter

#: The highest D so far, and its frame.
Worst = tuple[float, int] | None


@dataclass
class Rendering:
    """A source on its way out, and what was learnt on the way."""

    source: Source
    painter: Painter
    worst: Worst = None
    notes: list[str] = field(default_factory=list)

    def paint(self, frame: int, canvas: Canvas) -> None:
        stop_if_cancelled()
        if (detail := self.painter.paint(frame, canvas)) is not None:
            self._keep_worst((detail, frame))

    def _keep_worst(self, found: Worst) -> None:
        if found and (self.worst is None or found[0] > self.worst[0]):
            self.worst = found

    def arrays(self, frames: Sequence[int]) -> Iterator[NDArray[Any]]:
        for frame, pixels in zip(frames, self.source.read_stored(frames), strict=True):
            self.paint(frame, ArrayCanvas(pixels))
            yield pixels

    def to_file(
        self, stage: Path, target: Path, runner: Runner, *, crf: int | None, keep_audio: bool
    ) -> None:
        source = self.source
        if target.suffix.lower() not in CONTAINERS:
            self._refuse_video(target)
            check_still_target(target, len(source))
            self.to_still(stage, target, range(len(source)))
            return
        with progress_bar("covering", len(source), shown=runner.progress) as advance:

            def paint(frame: int, canvas: Canvas) -> None:
                self.paint(frame, canvas)
                advance(1)

            self.notes += rewrite_video(
                source,
                stage,
                paint,
                name=target,
                crf=crf,
                keep_audio=keep_audio,
                threads=runner.jobs,
            )

    def to_folder(self, stage: Path, target: Path, runner: Runner) -> list[Path]:
        """Write a still for each of the source's, under its own name. Returns them in order."""
        self._refuse_video(target)
        files = [
            (name, [frame for frame, _ in group])
            for name, group in groupby(enumerate(image_names(self.source)), lambda pair: pair[1])
        ]
        work = _WriteStill(self.source, self.painter, stage.absolute(), target)
        runner = runner_for(self.painter.needs, runner)
        for worst in runner.map(work, files, label="covering", files=self.source.files[:1]):
            self._keep_worst(worst)
        if self.source.path and is_sequence_folder(self.source.path):
            self._write_seqinfo(stage, files[0][0])
        return [stage / name for name, _ in files]

    def to_still(self, stage: Path, target: Path, frames: Sequence[int]) -> None:
        source = self.source
        traits = StillTraits()
        if isinstance(source, StillSource):
            traits = StillTraits.of(source.file_of(frames[0]))
        write_still(stage, self.arrays(frames), traits, name=target)

    def _refuse_video(self, target: Path) -> None:
        if isinstance(self.source, VideoSource) and len(self.source) > 1:
            raise InputError("a video is written as a video. End -o with .mp4 or .mkv.", target)

    def _write_seqinfo(self, stage: Path, first: Path) -> None:
        """A new file, since the original's may hold more than the footage needs."""
        lines = ["[Sequence]", f"imDir={first.parent}", f"seqLength={len(self.source)}"]
        lines += [f"frameRate={self.source.fps:.12g}"] if self.source.fps else []
        lines += [
            "imWidth={}\nimHeight={}".format(*self.source.sizes[0]),
            f"imExt={first.suffix}\n",
        ]
        (stage / "seqinfo.ini").write_text("\n".join(lines), encoding="utf-8")


def image_names(source: Source) -> Iterable[Path]:
    """Where each frame goes within an output folder."""
    if not isinstance(source, StillSource) or source.path is None:
        return (Path(f"{frame + 1:06}.png") for frame in range(len(source)))
    # Only the last folder's name is kept: `imDir` may point anywhere, and the output must not.
    inner = source.files[0].parent.resolve().name if is_sequence_folder(source.path) else ""
    return (Path(inner, page.path.name) for page in source.pages)


@dataclass(frozen=True)
class _WriteStill:
    source: Source
    painter: Painter
    stage: Path
    target: Path

    def __call__(self, file: tuple[Path, list[int]]) -> Worst:
        name, frames = file
        check_still_target(self.target / name, len(frames))
        rendering = Rendering(self.source, self.painter)
        # Staged once more, since it may be run twice.
        with staged_file(self.stage / name, overwrite=True, claim=Claim(self.stage)) as stage:
            rendering.to_still(stage, self.target / name, frames)
        return rendering.worst
