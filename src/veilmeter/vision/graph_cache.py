"""Keeps the ONNX graphs that are built from a model's file, so that each is built only once."""

import hashlib
import inspect
import logging
from collections.abc import Callable
from pathlib import Path

from veilmeter.core.errors import VeilmeterError
from veilmeter.core.output import staged_file
from veilmeter.core.output.listing import file_digest
from veilmeter.vision.models import Model

_log = logging.getLogger("veilmeter")


def cached_graph(model: Model, build: Callable[[Path], bytes]) -> Path | bytes:
    """What `build` makes of the model's file: a file in the cache, or bytes if that is read-only.

    The file's name holds a hash of the model and of `build`'s module, so that a change to either
    builds it anew, and then its own hash, which shows any damage.
    """
    from huggingface_hub import constants

    folder = Path(constants.HF_ASSETS_CACHE, "veilmeter", model.name.lower())
    recipe = model.sha256 + file_digest(Path(inspect.getfile(build)))
    prefix = hashlib.sha256(recipe.encode()).hexdigest()[:16]
    for path in folder.glob(f"{prefix}-*.onnx"):
        if path.stem.endswith(file_digest(path)):
            return path
    graph = build(model.path())
    path = folder / f"{prefix}-{hashlib.sha256(graph).hexdigest()}.onnx"
    try:
        with staged_file(path, overwrite=True) as stage:
            stage.write_bytes(graph)
    except (OSError, VeilmeterError) as error:  # also if another run is storing it just now
        _log.debug("The %s network was not stored: %s", model.name, error)
        return graph
    return path
