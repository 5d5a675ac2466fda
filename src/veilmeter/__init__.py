"""Veilmeter: does this anonymisation work, and what does it cost?"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from veilmeter.version import __version__

if TYPE_CHECKING:
    from veilmeter.annotations import read_boxes as read_boxes
    from veilmeter.api import study as study
    from veilmeter.api.apply import apply as apply
    from veilmeter.api.audit import audit as audit
    from veilmeter.api.demo import demo as demo
    from veilmeter.api.evaluate import evaluate as evaluate
    from veilmeter.api.faces import bodies as bodies
    from veilmeter.api.faces import faces as faces
    from veilmeter.api.preview import preview as preview
    from veilmeter.api.recommend import recommend as recommend
    from veilmeter.api.report import report as report
    from veilmeter.api.review import review as review
    from veilmeter.api.track import track as track
    from veilmeter.core.boxes import Boxes as Boxes
    from veilmeter.core.errors import InputError as InputError
    from veilmeter.core.errors import VeilmeterError as VeilmeterError
    from veilmeter.filters.custom import CustomFilter as CustomFilter
    from veilmeter.metrics.pair import detail as detail
    from veilmeter.metrics.pair import protection as protection
    from veilmeter.metrics.pair import utility as utility
    from veilmeter.results.load import load_result as load_result

# ONNX Runtime stores a device id and reports to Microsoft unless this is set before it loads.
# The command, a library user and a Dask worker all pass through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Loaded on first use, so that `veilmeter --help` waits for neither NumPy nor Numba.
_HOMES = {
    "apply": "api.apply",
    "audit": "api.audit",
    "bodies": "api.faces",
    "demo": "api.demo",
    "evaluate": "api.evaluate",
    "faces": "api.faces",
    "preview": "api.preview",
    "recommend": "api.recommend",
    "report": "api.report",
    "review": "api.review",
    "study": "api.study",
    "track": "api.track",
    "protection": "metrics.pair",
    "utility": "metrics.pair",
    "detail": "metrics.pair",
    "load_result": "results.load",
    "read_boxes": "annotations",
    "Boxes": "core.boxes",
    "CustomFilter": "filters.custom",
    "InputError": "core.errors",
    "VeilmeterError": "core.errors",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'veilmeter' has no attribute {name!r}")
    module = import_module(f"veilmeter.{_HOMES[name]}")
    globals()[name] = module if name == "study" else getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
