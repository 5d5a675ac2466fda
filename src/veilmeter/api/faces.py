"""The `faces` call."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from time import time_ns
from typing import Any

from veilmeter.api.publish import measuring
from veilmeter.core.errors import InputError, VeilmeterError
from veilmeter.datasets.faces import FacesLike, SetOptions, open_face_set
from veilmeter.filters import FilterLike, Intensities, parse_settings
from veilmeter.jobs.faces.job import NOT_AT_HAND, measure_faces
from veilmeter.results.faces import FacesResult
from veilmeter.vision.detect import Detector, DetectorLike, ViolaJones, YuNet, choose_detector
from veilmeter.vision.recognize.choice import RecognizerLike, choose_recognizers

#: Korshunov's three sweeps, a few shares of the box, and blank.
DEFAULT_FILTERS = (
    "gaussian=3:23:2,pixelate=2:22:2,mask=0.1:1:0.1,"
    "pixelate=10%,pixelate=25%,pixelate=50%,pixelate=100%,blur=25%,blur=50%,blur=100%,blank"
)


def faces(
    folder: FacesLike,
    *,
    filters: FilterLike | Iterable[FilterLike] | None = None,
    intensity: Intensities = "10:100:10",
    protected: Mapping[str, str | PathLike[str]] | None = None,
    recognizers: RecognizerLike | Iterable[RecognizerLike] | None = None,
    detectors: DetectorLike | Iterable[DetectorLike] | None = None,
    cropped: bool = False,
    gallery: int | None = None,
    probes: str | PathLike[str] | None = None,
    people: int | None = None,
    layout: str | None = None,
    eyes: str | PathLike[str] | None = None,
    distance: str | None = None,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> FacesResult:
    """Measure who is still detected and recognised, after Korshunov et al. (2013).

    Args:
        folder: a folder for each person; `gallery/` and `probes/`; FERET, SCface or ChokePoint;
            a CSV manifest; or a mapping from each person to their arrays or paths.
        filters: as for `evaluate`. By default the paper's sweeps, some shares, and `blank`.
        intensity: what a filter without a value of its own is swept over.
        protected: folders of other tools' output, by name, with the set's file names.
        recognizers: `pca`, `lda`, `lbp`, `colour`, `histogram`, `dlib`, `sface`, `.onnx` files, or
            functions from an aligned RGB face to a vector. By default all that are at hand.
        detectors: the first finds the faces to filter. By default Viola-Jones, then YuNet.
        cropped: take each picture as one face's box.
        gallery: how many of each person's pictures, the first ones. By default half.
        probes: a folder of probes, which makes `folder` the gallery.
        people: draw this many at random.
        layout: `folders`, `feret`, `scface` or `chokepoint`, if the names mislead.
        eyes: a data set's coordinate file, or the folder of them.
        distance: SCface's `far`, `mid` or `close`.
        out: a folder for `result.json`, `summary.csv`, `report.html` and `figures/`.
        overwrite: replace an earlier result in `out`.
        seed: draws `people`, and goes to the filters that ask for it.
        jobs, scheduler: threads, or a Dask scheduler's address. Neither changes a number.

    Raises:
        InputError: the set or an argument cannot be used.
    """
    settings = parse_settings(DEFAULT_FILTERS if filters is None else filters, intensity)
    options = SetOptions(_path(probes), gallery, people, layout, _path(eyes), distance, seed)
    began = time_ns()
    face_set = open_face_set(folder, options)
    outputs = {name: Path(path).expanduser() for name, path in (protected or {}).items()}
    chosen = _detectors(detectors, face_set.notes)
    lineup = choose_recognizers(None if recognizers is None else _items(recognizers))
    with measuring(
        out,
        overwrite=overwrite,
        inputs=[*face_set.files, *filter(Path.is_file, face_set.inputs), *outputs.values()],
        began=began,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
    ) as run:
        result = measure_faces(
            face_set, settings, outputs, lineup, chosen, run.runner, cropped=cropped, seed=seed
        )
        result.settings |= {"gallery": gallery, "people": people, "distance": distance}
        run.publish(result, filters={setting.filter.name: setting.filter for setting in settings})
    return result


def _path(given: str | PathLike[str] | None) -> Path | None:
    return None if given is None else Path(given).expanduser()


def _items(given: Any) -> list[Any]:
    """One or several things, where a text may list several."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return [x for each in given for x in _items(each)] if isinstance(given, Iterable) else [given]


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
    chosen = [choose_detector(each) for each in _items(given)]
    if not 0 < len(chosen) == len({each.describe()["detector"] for each in chosen}):
        raise InputError("--detectors needs one or more different detectors, such as yunet.")
    return chosen
