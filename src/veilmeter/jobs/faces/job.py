"""Runs the sweep of `faces` or `bodies`, a chunk for each setting, and gathers the result."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from veilmeter.attacks import ATTACKERS
from veilmeter.core.errors import InputError
from veilmeter.datasets.faces import FaceSet
from veilmeter.execution import Arrays, Runner, fingerprint
from veilmeter.filters import Need, Setting
from veilmeter.filters.context import FOOTAGE
from veilmeter.filters.settings import check_names
from veilmeter.jobs.faces.attack import Attack
from veilmeter.jobs.faces.locate import Located, locate
from veilmeter.jobs.faces.outputs import ToolOutput, match_output
from veilmeter.jobs.faces.published import RECOGNIZERS, Published
from veilmeter.jobs.faces.scenes import Scenes, Treatment
from veilmeter.jobs.faces.summary import Summary
from veilmeter.jobs.faces.tally import cmc_ranks, supported_far
from veilmeter.metrics import DETAIL_VERSION
from veilmeter.pipeline.inputs import describe_input, settings_identity
from veilmeter.results.base import Cell
from veilmeter.results.faces import CLEAR, FaceSetInfo, FacesResult, RecognizerInfo
from veilmeter.vision.detect import Detector
from veilmeter.vision.recognize.choice import Lineup
from veilmeter.vision.recognize.classical import working_size

NOT_AT_HAND = "its model is not at hand."


def measure_faces(
    face_set: FaceSet,
    settings: Sequence[Setting],
    protected: Mapping[str, Path],
    lineup: Lineup,
    detectors: Sequence[Detector],
    runner: Runner,
    *,
    cropped: bool = False,
    bodies: bool = False,
    seed: int = 0,
    per_probe: bool = False,
) -> FacesResult:
    """Filter the faces or cropped `bodies` with each setting, and try to detect and name them."""
    check_names(settings, [CLEAR, *protected])
    located = locate(face_set, detectors, cropped, runner)
    outputs = [match_output(name, folder, located) for name, folder in protected.items()]
    lacking = {FOOTAGE: "a still picture has no earlier frames"}
    if cropped:
        lacking[Need.SURROUNDINGS] = "a cropped picture has no surroundings"
    for need, cause in lacking.items():
        unserved = dict.fromkeys(each.filter.name for each in settings if each.filter.needs & need)
        face_set.notes += [f"{name} was skipped: {cause}." for name in unserved]
        settings = [each for each in settings if each.filter.name not in unserved]
    size = working_size(located.sides[located.probes])
    skipped = {}
    if "lda" in lineup.chosen and len(located.gallery) == located.people:
        skipped["lda"] = "it needs two gallery pictures of someone, and everyone has one."
    recognizers = [each for each in lineup.at_size(size) if each.name not in skipped]
    if not recognizers:
        causes = "".join(f" {name}: {cause}" for name, cause in skipped.items())
        raise InputError(f"no recogniser can run. Add one to --recognizers.{causes}")
    info = _info(face_set, located, bodies)
    far = supported_far(info.people, info.people_probed)
    treatments: list[Treatment] = [None, *settings, *outputs]
    scenes = Scenes(located, seed)
    published = None if cropped else Published(scenes)
    attack = Attack(scenes, treatments, recognizers, detectors, size, far, published)
    outcomes = runner.resumable(
        attack,
        range(len(treatments)),
        lambda index: _key(attack, treatments[index]),
        label="Attacking",
        files=face_set.files + [file for each in outputs for file in each.files if file],
    )
    clear = next(outcomes)
    detector_names = [str(each.describe()["detector"]) for each in detectors]
    sizes = located.sides[:, 0].astype(float) if bodies else located.eye_distance
    summary = Summary(located, recognizers, detector_names, clear, far, sizes)
    rows, probes, notes = [], list[dict[str, Cell]](), list[str]()
    for treatment, outcome in zip(treatments, chain([clear], outcomes), strict=True):
        rows.append(summary.row(treatment, outcome))
        if per_probe:
            probes += summary.probes(rows[-1].setting, outcome)
        if isinstance(treatment, ToolOutput):
            notes += _output_notes(treatment.name, outcome, info)
    result = FacesResult(
        detail_version=DETAIL_VERSION,
        settings={"filters": [str(each) for each in settings], "cropped": cropped, "seed": seed},
        inputs=[describe_input(path) for path in (*face_set.inputs, *protected.values())],
        subject="bodies" if bodies else "faces",
        face_set=info,
        chance=1 / located.people,
        far=far,
        cmc_ranks=cmc_ranks(located.people),
        face_sizes=summary.face_sizes(),
        detectors=detector_names,
        recognizers=[RecognizerInfo(name=each.name, deep=each.deep) for each in recognizers]
        + [RecognizerInfo(name=n, deep=False, skipped=why) for n, why in skipped.items()]
        + [RecognizerInfo(name=n, deep=True, skipped=NOT_AT_HAND) for n in lineup.missing],
        summary=rows,
        **summary.surroundings(),
    )
    result.probe_rows().extend(probes)
    result.notes += [*_notes(face_set, result), *notes]
    return result


def _key(attack: Attack, treatment: Treatment) -> str | None:
    recognizers = [(each.name, each.version) for each in (*attack.recognizers, *RECOGNIZERS)]
    detectors = [each.describe() for each in attack.detectors]
    own: object = CLEAR
    if isinstance(treatment, Setting):
        own = settings_identity([treatment])
    elif treatment is not None:
        own = treatment.files
    versions = [own, *(version for _, version in recognizers), *(d["sha256"] for d in detectors)]
    if any(version is None for version in versions):
        return None
    located, seed = attack.scenes.located, attack.scenes.seed
    parts = located.identity, located.window, seed, recognizers, detectors
    return fingerprint("faces", DETAIL_VERSION, own, list(ATTACKERS), *parts)


def _info(face_set: FaceSet, located: Located, bodies: bool) -> FaceSetInfo:
    distances = located.eye_distance[located.probes]
    return FaceSetInfo(
        name=face_set.name,
        layout=face_set.layout,
        people=located.people,
        people_probed=len(set(located.person[located.probes])),
        gallery=len(located.gallery),
        probes=(~located.in_gallery).sum(),
        probes_filtered=len(located.probes),
        left_out={cause: len(names) for cause, names in face_set.left_out.items()},
        eye_distance=None if bodies else np.quantile(distances, [0, 0.5, 1]).round(1).tolist(),
        window=located.window,
    )


def _notes(face_set: FaceSet, result: FacesResult) -> Iterator[str]:
    yield from face_set.notes
    for cause, names in face_set.left_out.items():
        more = f" and {len(names) - 3:,} more" if names[3:] else ""
        yield f"Left out as {cause}: {', '.join(names[:3])}{more}."
    info = result.face_set
    if missed := info.probes - info.probes_filtered:
        yield (
            f"{result.detectors[0]} found no face in {missed:,} of {info.probes:,} probes. "
            "They stay clear, and count only in the risk end to end."
        )
    for each in result.recognizers:
        if each.skipped:
            yield f"{each.name} was skipped: {each.skipped}"
    if result.clear.classical_only:
        yield "No deep recogniser ran, so each risk is classical only and may be far too low."


def _output_notes(name: str, outcome: Arrays, info: FaceSetInfo) -> Iterator[str]:
    if unprotected := int((~outcome["protected"]).sum()):
        yield (
            f"{name}: {unprotected:,} of {info.probes_filtered:,} probes are missing, unreadable, "
            "unchanged, or cannot be lined up with the original. They count as unprotected."
        )
    if untested := int(outcome["untested"].sum()):
        yield (
            f"{name}: {untested:,} probes are of people with no treated gallery picture for parrot "
            "and restore to learn from. The risk's upper end counts them as named. Run the tool on "
            "the gallery too."
        )
