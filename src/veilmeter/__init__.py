"""Veilmeter: does this anonymisation work, and what does it cost?"""

from importlib import import_module

from veilmeter.version import __version__

# Loaded on first use, so that `veilmeter --help` waits for neither NumPy nor Numba.
_HOMES = {
    "apply": "api.apply",
    "audit": "api.audit",
    "demo": "api.demo",
    "evaluate": "api.evaluate",
    "faces": "api.faces",
    "preview": "api.preview",
    "recommend": "api.recommend",
    "report": "api.report",
    "study": "api.study",
    "track": "api.track",
    "protection": "metrics.pair",
    "utility": "metrics.pair",
    "detail": "metrics.pair",
    "load_result": "results.load",
    "read_boxes": "annotations",
    "Boxes": "boxes",
    "CustomFilter": "filters.custom",
    "InputError": "errors",
    "VeilmeterError": "errors",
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
