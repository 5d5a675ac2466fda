"""The `faces` and `bodies` calls."""

import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from time import time_ns

from veilmeter.api.publish import measuring
from veilmeter.core.errors import InputError, VeilmeterError
from veilmeter.core.options.declare import takes
from veilmeter.core.options.measuring import BodiesOptions, FacesOptions, SetOptions, SplitOptions
from veilmeter.core.options.values import listed
from veilmeter.datasets.faces import FacesLike, open_face_set
from veilmeter.filters import parse_settings
from veilmeter.jobs.faces.job import NOT_AT_HAND, measure_faces
from veilmeter.results.faces import FacesResult
from veilmeter.vision.detect import Detector, DetectorLike, ViolaJones, YuNet, choose_detector
from veilmeter.vision.recognize.choice import choose_recognizers

DEFAULT_BODY_FILTERS = (
    "pixelate=10%,pixelate=25%,pixelate=50%,pixelate=100%,blur=25%,blur=50%,blur=100%,blank"
)
#: Korshunov's three sweeps, then the same few shares of the box, and blank.
DEFAULT_FILTERS = f"gaussian=3:23:2,pixelate=2:22:2,mask=0.1:1:0.1,{DEFAULT_BODY_FILTERS}"


@takes(FacesOptions)
def faces(
    folder: FacesLike, *, out: str | PathLike[str] | None = None, options: FacesOptions
) -> FacesResult:
    """Measure who is still detected and recognised, after Korshunov et al. (2013).

    Args:
        folder: a folder for each person; `gallery/` and `probes/`; FERET, SCface or ChokePoint;
            a CSV manifest; or a mapping from each person to their arrays or paths.
        out: a folder for `result.json`, `summary.csv`, `report.html` and `figures/`.

    Raises:
        InputError: the set or an argument cannot be used.

    Examples:
        >>> people = {n: list(rng.integers(0, 256, (2, 40, 40), np.uint8)) for n in "abcd"}
        >>> result = veilmeter.faces(
        ...     people, cropped=True, filters="blank", recognizers="pca", detectors="viola-jones"
        ... )
        >>> result.chance
        0.25
    """
    return _measure(folder, out, options)


@takes(BodiesOptions)
def bodies(
    folder: FacesLike, *, out: str | PathLike[str] | None = None, options: BodiesOptions
) -> FacesResult:
    """Measure who is still recognised in cropped pictures of whole people.

    Args:
        folder: Market-1501's layout, or any that `faces` takes.
        out: a folder for `result.json`, `summary.csv`, `report.html` and `figures/`.

    Raises:
        InputError: the set or an argument cannot be used.

    Examples:
        >>> people = {n: list(rng.integers(0, 256, (2, 64, 32, 3), np.uint8)) for n in "abcd"}
        >>> veilmeter.bodies(people, filters="blank").summary[1].risk
        0.25
    """
    return _measure(folder, out, options)


def _measure(
    folder: FacesLike, out: str | PathLike[str] | None, options: FacesOptions | BodiesOptions
) -> FacesResult:
    of_faces = options if isinstance(options, FacesOptions) else None
    of_bodies = of_faces is None
    usual = DEFAULT_BODY_FILTERS if of_bodies else DEFAULT_FILTERS
    settings = parse_settings(
        usual if options.filters is None else options.filters, options.intensity
    )
    began = time_ns()
    reading = of_faces or SetOptions(**vars(options.part(SplitOptions)))
    face_set = open_face_set(folder, reading, bodies=of_bodies)
    outputs = {name: Path(path).expanduser() for name, path in options.protected.items()}
    detectors = _detectors(of_faces.detectors, face_set.notes) if of_faces else []
    recognizers = None if options.recognizers is None else listed(options.recognizers)
    lineup = choose_recognizers(recognizers, bodies=of_bodies)
    inputs = [*face_set.files, *filter(Path.is_file, face_set.inputs), *outputs.values()]
    with measuring(out, options, inputs, began) as run:
        result = measure_faces(
            face_set,
            settings,
            outputs,
            lineup,
            detectors,
            run.runner,
            cropped=of_faces.cropped if of_faces else True,
            bodies=of_bodies,
            seed=options.seed,
            per_probe=options.per_probe,
        )
        result.settings |= {n: getattr(reading, n) for n in ("gallery", "people", "distance")}
        run.publish(result, filters={setting.filter.name: setting.filter for setting in settings})
    return result


def _detectors(
    given: DetectorLike | Iterable[DetectorLike] | None, notes: list[str]
) -> list[Detector]:
    if given is None:
        try:
            return [ViolaJones(), YuNet()]
        except VeilmeterError as error:
            logging.getLogger("veilmeter").warning("To run yunet: %s", error)
            notes.append(f"yunet was skipped: {NOT_AT_HAND}")
            return [ViolaJones()]
    chosen = [choose_detector(each) for each in listed(given)]
    if not 0 < len(chosen) == len({each.describe()["detector"] for each in chosen}):
        raise InputError("--detectors needs one or more different detectors, such as yunet.")
    return chosen
