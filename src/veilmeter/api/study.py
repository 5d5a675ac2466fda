"""A rating study in three calls: `create`, `serve` and `results`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING

from veilmeter.core.errors import InputError
from veilmeter.core.notes import keeping_notes, note
from veilmeter.core.options.declare import takes
from veilmeter.core.options.measuring import StudyOptions
from veilmeter.core.options.shared import ThreadOptions, WriteOptions
from veilmeter.core.output import Inputs, staged_folder
from veilmeter.web.study import database, questions
from veilmeter.web.study.design import MEDIA, Design

if TYPE_CHECKING:
    from veilmeter.api.sequences import PlannedSequence
    from veilmeter.execution import Runner
    from veilmeter.media import SourceLike
    from veilmeter.pipeline.targets import BoxesLike
    from veilmeter.results.study import StudyResult
    from veilmeter.web.study.create import Footage

DEFAULT_FILTERS = "blur,pixelate,cartoon"
#: Four trials for each clip: more would tire any rater.
MOST_SETTINGS = 12


@takes(StudyOptions)
def create(
    source: SourceLike | Sequence[SourceLike],
    out: str | PathLike[str],
    boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    *,
    options: StudyOptions,
) -> Design:
    """Render a study's clips into the folder `out`, with `questions.toml` for its wording.

    Sources, boxes and filters are given as for `evaluate`. The folder holds unprotected footage.
    Each source gives one clip, where it has the most boxes. `overwrite` replaces a study that
    nobody has joined, and keeps its wording.

    Raises:
        InputError: an input cannot be used, or `out` holds a study with raters.
    """
    from veilmeter.api.sequences import plan_sequences
    from veilmeter.datasets.sequences import Entry
    from veilmeter.execution import Runner
    from veilmeter.filters import parse_settings
    from veilmeter.web.study.create import create_study
    from veilmeter.web.study.line_ups import Sightings, pictured_people

    filters = DEFAULT_FILTERS if options.filters is None else options.filters
    settings = parse_settings(filters, options.intensity)
    if len(settings) > MOST_SETTINGS:
        raise InputError(f"a study takes up to {MOST_SETTINGS} settings, not {len(settings)}.")
    began = time_ns()
    notes: list[str] = []
    with keeping_notes(notes):
        plans = plan_sequences(Entry.of(source, boxes, options))
    if any(plan.entry.frames and plan.entry.frames.step != 1 for plan in plans):
        raise InputError("a clip needs every frame. Give --frames as first:last, without a step.")
    folder = Path(out)
    _refuse_if_joined(folder)
    staging = staged_folder(
        folder,
        overwrite=options.overwrite,
        inputs=Inputs((file for plan in plans for file in plan.files), began),
        kind="study",
        expected=[Design.FILE],
        replaces=(f"{MEDIA}/",),
        earlier=_earlier_study(folder),
    )
    with Runner.of(options) as runner, staging as stage:
        people: list[Sightings] | None = None if options.recognition else []
        if options.faces is not None:
            with keeping_notes(notes):
                people = pictured_people(options.faces, cropped=options.cropped)
        footage = []
        for plan in plans:
            with keeping_notes(notes, plan.name):
                footage.append(_footage(plan, runner))
        design = create_study(
            footage,
            settings,
            stage,
            runner,
            seconds=options.seconds,
            people=people,
            notes=notes,
            seed=options.seed,
        )
        if not (folder / questions.FILE).exists():
            (stage / questions.FILE).write_text(questions.default_text(), encoding="utf-8")
        _refuse_if_joined(folder)
    return design


def _earlier_study(folder: Path) -> list[Path]:
    """The files of the study that is in the folder, by its own design."""
    try:
        names = [Path(Design.FILE), *(Path(MEDIA, name) for name in Design.read(folder).media())]
    except InputError:
        return []
    return [name for name in names if (folder / name).is_file()]


def _footage(plan: PlannedSequence, runner: Runner) -> Footage:
    from veilmeter.pipeline.scored import scored_boxes
    from veilmeter.web.study.create import Footage

    if plan.thermal or plan.entry.protected:
        note("a study shows only filters, so its thermal or protected footage is left out.")
    targets = plan.targets(runner)
    scored = scored_boxes(plan.source, targets)
    if plan.item.boxes and not plan.entry.whole_frame:
        targets = plan.item.targets(plan.source, plan.entry, plan.finder, runner)
    return Footage(plan.name, scored, targets.with_zones(len(plan.source)))


def _refuse_if_joined(folder: Path) -> None:
    if (folder / database.FILE).exists():
        with database.open_database(folder, None) as votes:
            if votes.count():
                raise InputError(
                    "holds votes, which are never replaced. Choose another -o.", folder
                )


def _announce(link: str) -> None:
    print(link, flush=True)


def serve(
    folder: str | PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    ready: Callable[[str], object] = _announce,
) -> None:
    """Serve a study until Ctrl-C.

    Args:
        host: by default only this machine can connect.
        port: 0 takes any free one.
        ready: is called with the study's secret link. By default it is printed.
    """
    from veilmeter.web.study.server import serve

    serve(Path(folder), host, port, ready)


@takes(WriteOptions)
def results(
    folder: str | PathLike[str], out: str | PathLike[str] | None = None, *, options: WriteOptions
) -> StudyResult:
    """Analyse the votes cast so far, even while the study is served.

    Args:
        out: a folder for the result, its report, `votes.csv`, `raters.csv` and sureal's files.

    Raises:
        InputError: the study cannot be read, or nobody has rated a clip.
    """
    from veilmeter.api.publish import measuring
    from veilmeter.web.study.analysis import analyse
    from veilmeter.web.study.export import export_votes

    study = Path(folder)
    design = Design.read(study)
    raters: list[database.Rater] = []
    votes: list[database.Vote] = []
    if (study / database.FILE).exists():
        with database.open_database(study, design.id) as stored:
            raters, votes = stored.everything()
    if not any(vote.kind == "rating" for vote in votes):
        raise InputError("nobody has rated a clip yet. Run `veilmeter study serve` first.", study)
    with measuring(out, ThreadOptions(overwrite=options.overwrite, jobs=1)) as run:
        result, ratings = analyse(design, raters, votes)
        if run.stage is not None:
            export_votes(run.stage, result, ratings, raters, votes)
        run.publish(result)
    return result
