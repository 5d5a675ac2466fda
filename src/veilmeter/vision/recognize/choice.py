"""Turns names, files and functions into recognisers."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from numpy.typing import ArrayLike

from veilmeter.core.errors import InputError, VeilmeterError
from veilmeter.core.images import Image, Size
from veilmeter.core.plugins import load_plugin
from veilmeter.vision.recognize.base import Recognizer
from veilmeter.vision.recognize.classical import Colour, Histogram, Lbp, Lda, Pca
from veilmeter.vision.recognize.clothes import Palette, Stripes
from veilmeter.vision.recognize.deep import DlibNetwork, OnnxNetwork, SFace, UsersEmbedder

RecognizerLike: TypeAlias = str | PathLike[str] | Recognizer | Callable[[Image], ArrayLike]
_CLASSICAL: dict[str, Callable[[Size], Recognizer]] = {
    "pca": Pca,
    "lda": Lda,
    "lbp": Lbp,
    "colour": lambda size: Colour(),
    "histogram": lambda size: Histogram(),
    "stripes": lambda size: Stripes(),
    "palette": lambda size: Palette(),
}
_DEEP: dict[str, Callable[[], Recognizer]] = {"dlib": DlibNetwork, "sface": SFace}
FOR_FACES = "pca", "lda", "lbp", "colour", "histogram", *_DEEP
FOR_BODIES = "stripes", "palette", "colour", "histogram"


@dataclass
class Lineup:
    """The recognisers that were asked for. The classical ones wait for the faces' size."""

    #: By name; None for a classical one.
    chosen: dict[str, Recognizer | None] = field(default_factory=dict)
    #: The default ones that are not at hand.
    missing: list[str] = field(default_factory=list)

    def at_size(self, size: Size) -> list[Recognizer]:
        return [each or _CLASSICAL[name](size) for name, each in self.chosen.items()]


def choose_recognizers(given: Iterable[RecognizerLike] | None, *, bodies: bool = False) -> Lineup:
    """Built-in names, `.onnx` files, `module:function` and functions; by default all at hand.

    Raises:
        VeilmeterError: one that was asked for cannot be had.
    """
    lineup, built_in = Lineup(), FOR_BODIES if bodies else FOR_FACES
    for item in built_in if given is None else dict.fromkeys(given):
        try:
            name, recognizer = _choose(item, built_in, bodies)
        except VeilmeterError as error:
            if given is not None:
                raise
            # The mend names the user's folders, so it stays out of a result that is passed around.
            logging.getLogger("veilmeter").warning("To run %s: %s", item, error)
            lineup.missing.append(str(item))
            continue
        if name in lineup.chosen or (name in built_in and name != _name(item)):
            raise InputError(f"{name!r} names two recognisers. Rename yours, or give it once.")
        lineup.chosen[name] = recognizer
    return lineup


def _name(item: RecognizerLike) -> str:
    if isinstance(item, Recognizer):
        return item.name
    return str(item).lower().replace("color", "colour")


def _choose(
    item: RecognizerLike, built_in: tuple[str, ...], bodies: bool
) -> tuple[str, Recognizer | None]:
    name = _name(item)
    if isinstance(item, Recognizer):
        return name, item
    if name in built_in:
        return name, _DEEP[name]() if name in _DEEP else None
    if isinstance(item, PathLike) or name.endswith(".onnx"):
        network = OnnxNetwork(Path(str(item)).expanduser(), bodies=bodies)
        return network.name, network
    function = load_plugin("recognizer", item, built_in) if isinstance(item, str) else item
    if not callable(function):
        raise InputError(f"the recogniser {item!r} is not a function of a picture.")
    name = item if isinstance(item, str) else getattr(item, "__name__", type(item).__name__)
    return name, UsersEmbedder(name, function, bodies=bodies)
