"""A rating study in three calls: `create`, `serve` and `results`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING

from veilmeter.annotations import boxes_for
from veilmeter.core.errors import InputError, require_extra
from veilmeter.core.notes import keeping_notes, note
from veilmeter.core.output import Inputs, staged_folder
from veilmeter.rating import database, questions
from veilmeter.rating.design import MEDIA, Design

if TYPE_CHECKING:
    from veilmeter.api.sequences import PlannedSequence
    from veilmeter.execution import Runner
    from veilmeter.filters import FilterLike, Intensities
    from veilmeter.media import SourceLike
    from veilmeter.pipeline.scored import BoxesLike
    from veilmeter.rating.create import Footage
    from veilmeter.results.study import StudyResult

DEFAULT_FILTERS = "blur,pixelate,cartoon"
#: Four trials for each clip: more would tire any rater.
MOST_SETTINGS = 12
LONGEST_CLIP = 120


def create(
    source: SourceLike | Sequence[SourceLike],
    out: str | PathLike[str],
    boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    *,
    filters: FilterLike | Iterable[FilterLike] | None = None,
    intensity: Intensities = 50,
    seconds: float = 10,
    recognition: bool = True,
    faces: str | PathLike[str] | None = None,
    cropped: bool = False,
    whole_frame: bool = False,
    boxes_format: str | None = None,
    labels: str | Iterable[str] | None = None,
    min_score: float | None = None,
    frame_offset: int = 0,
    frame_step: int | None = None,
    boxes_reading: str | None = None,
    frames: str | range | None = None,
    overwrite: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> Design:
    """Render a study's clips into the folder `out`, with `questions.toml` for its wording.

    Sources, boxes and filters are given as for `evaluate`. The folder holds unprotected footage.

    Args:
        seconds: each source gives one clip of at most this length, where it has the most boxes.
        recognition: add line-ups, drawn from the footage's tracks or from `faces`.
        faces: a folder with a folder of pictures for each person.
        cropped: take each of those pictures as one face, instead of looking for the face.
        overwrite: replace a study that nobody has joined. Its wording is kept.

    Raises:
        InputError: an input cannot be used, or `out` holds a study with raters.
    """
    from veilmeter.api.sequences import plan_sequences
    from veilmeter.datasets.sequences import Entry
    from veilmeter.execution import Runner
    from veilmeter.filters import parse_settings
    from veilmeter.rating.create import create_study
    from veilmeter.rating.line_ups import Sightings, pictured_people

    settings = parse_settings(DEFAULT_FILTERS if filters is None else filters, intensity)
    if len(settings) > MOST_SETTINGS:
        raise InputError(f"a study takes up to {MOST_SETTINGS} settings, not {len(settings)}.")
    if not 0 < seconds <= LONGEST_CLIP:
        raise InputError(f"--seconds must be above 0 and at most {LONGEST_CLIP}, not {seconds:g}.")
    if (cropped and faces is None) or (faces is not None and not recognition):
        raise InputError("--cropped needs --faces, and --faces needs the recognition trials.")
    asked = Entry(
        source,
        boxes=boxes,
        boxes_format=boxes_format,
        labels=labels,
        min_score=min_score,
        frame_offset=frame_offset,
        frame_step=frame_step,
        boxes_reading=boxes_reading,
        frames=frames,
    )
    began = time_ns()
    notes: list[str] = []
    with keeping_notes(notes):
        plans = plan_sequences(asked, whole_frame=whole_frame)
    if any(plan.reading.frames and plan.reading.frames.step != 1 for plan in plans):
        raise InputError("a clip needs every frame. Give --frames as first:last, without a step.")
    folder = Path(out)
    _refuse_if_joined(folder)
    staging = staged_folder(
        folder,
        overwrite=overwrite,
        inputs=Inputs((file for plan in plans for file in plan.files), began),
        kind="study",
        expected=[Design.FILE],
        replaces=(f"{MEDIA}/",),
        earlier=_earlier_study(folder),
    )
    with Runner(jobs, progress=progress) as runner, staging as stage:
        people: list[Sightings] | None = None if recognition else []
        if faces is not None:
            with keeping_notes(notes):
                people = pictured_people(Path(faces), cropped=cropped)
        footage = []
        for plan in plans:
            with keeping_notes(notes, plan.name):
                footage.append(_footage(plan, runner, whole_frame))
        design = create_study(
            footage, settings, stage, runner, seconds=seconds, people=people, notes=notes, seed=seed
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


def _footage(plan: PlannedSequence, runner: Runner, whole_frame: bool) -> Footage:
    from veilmeter.pipeline.scored import find_targets
    from veilmeter.rating.create import Footage

    if plan.thermal or plan.entry.protected:
        note("a study shows only filters, so its thermal or protected footage is left out.")
    source, given = plan.source, plan.entry.boxes
    scored = find_targets(source, given, plan.reading, runner, whole_frame=whole_frame)
    given = source.default_boxes if given is None else given
    if whole_frame or given is None:
        return Footage(plan.name, scored, scored.boxes)
    return Footage(plan.name, scored, boxes_for(given, source, plan.reading, cover=True))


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
    """Serve a study until Ctrl-C. Needs the extra `study`.

    Args:
        host: by default only this machine can connect.
        port: 0 takes any free one.
        ready: is called with the study's secret link. By default it is printed.
    """
    require_extra("study", "fastapi", "uvicorn")
    from veilmeter.rating.server import serve

    serve(Path(folder), host, port, ready)


def results(
    folder: str | PathLike[str], out: str | PathLike[str] | None = None, *, overwrite: bool = False
) -> StudyResult:
    """Analyse the votes cast so far, even while the study is served.

    Args:
        out: a folder for the result, its report, `votes.csv`, `raters.csv` and sureal's files.

    Raises:
        InputError: the study cannot be read, or nobody has rated a clip.
    """
    from veilmeter.api.publish import measuring
    from veilmeter.rating.analysis import analyse
    from veilmeter.rating.export import export_votes

    study = Path(folder)
    design = Design.read(study)
    raters: list[database.Rater] = []
    votes: list[database.Vote] = []
    if (study / database.FILE).exists():
        with database.open_database(study, design.id) as stored:
            raters, votes = stored.everything()
    if not any(vote.kind == "rating" for vote in votes):
        raise InputError("nobody has rated a clip yet. Run `veilmeter study serve` first.", study)
    raters = [rater for rater in raters if rater.done]
    with measuring(
        out, overwrite=overwrite, inputs=(), jobs=1, scheduler=None, progress=False
    ) as run:
        result, ratings = analyse(design, raters, votes)
        if run.stage is not None:
            export_votes(run.stage, result, ratings, raters, votes)
        run.publish(result)
    return result
