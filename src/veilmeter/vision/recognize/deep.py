"""Recognisers that embed each face as a vector."""

import hashlib
import threading
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, Size, resized, to_rgb
from veilmeter.vision.models import SFACE, open_session
from veilmeter.vision.recognize import dlib_graph
from veilmeter.vision.recognize.base import (
    Face,
    Features,
    Matcher,
    Recognizer,
    cosine_matcher,
    euclidean_matcher,
)

#: ArcFace's eyes in a picture of 112 x 112, which SFace and most other networks share.
ARCFACE_EYES = np.array([[38.2946, 51.6963], [73.5318, 51.5014]])
#: The usual input of a network for whole people.
BODY_SIZE = 128, 256
#: Each channel's mean, then its spread, which are taken out of a network's input.
_ARCFACE_LEVELS = np.full((2, 3), 127.5, np.float32)
_IMAGENET_LEVELS = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_BATCH = 8
_per_thread = threading.local()
_loading = threading.Lock()
_one_at_a_time = threading.RLock()


class Embedder(Recognizer):
    """Aligns each face by its eyes, embeds it, and compares by cosine."""

    deep = True
    size: Size = (112, 112)
    eyes = ARCFACE_EYES
    #: It takes whole people, who are stretched to `size` and not aligned.
    bodies = False

    @abstractmethod
    def embed(self, chips: Image) -> NDArray[np.float32]:
        """A row for each of a stack of aligned RGB faces."""

    def describe(self, faces: Sequence[Face]) -> Features:
        chips = [to_rgb(self._chip(face)) for face in faces]
        batches = (np.stack(chips[at : at + _BATCH]) for at in range(0, len(chips), _BATCH))
        return np.concatenate([self.embed(batch) for batch in batches])

    def train(self, gallery: Features, people: NDArray[np.intp]) -> Matcher:
        return cosine_matcher(gallery)

    def _chip(self, face: Face) -> Image:
        return (
            resized(face.pixels, self.size) if self.bodies else face.aligned(self.size, self.eyes)
        )


class DlibNetwork(Embedder):
    """dlib's ResNet. Making one raises `VeilmeterError` without the `dlib` extra."""

    name = "dlib"
    size = dlib_graph.SIDE, dlib_graph.SIDE
    #: Where `dlib.get_face_chip` puts them.
    eyes = np.array([[47.7, 47.1], [100.3, 47.1]])

    def __init__(self) -> None:
        dlib_graph.weights_path()

    def embed(self, chips: Image) -> NDArray[np.float32]:
        with _loading:
            session = _dlib_session()
        planes = chips.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        return np.asarray(session.run(None, {"faces": planes})[0])

    def train(self, gallery: Features, people: NDArray[np.intp]) -> Matcher:
        """By Euclidean distance, which the network was trained for."""
        return euclidean_matcher(gallery)


@cache
def _dlib_session() -> Any:
    return open_session(dlib_graph.dlib_graph())


class SFace(Embedder):
    """SFace, through OpenCV's wrapper. Making one raises `VeilmeterError` if it cannot be had."""

    name = "sface"

    def __init__(self, model: Path | None = None) -> None:
        # Travels with the recogniser, so that a cluster's workers need no model file.
        self._graph = (model or SFACE.path()).read_bytes()
        self.version = hashlib.sha256(self._graph).hexdigest()

    def embed(self, chips: Image) -> NDArray[np.float32]:
        loaded, key = vars(_per_thread), str(self.version)  # a network holds its working memory
        if key not in loaded:
            graph, no_config = np.frombuffer(self._graph, np.uint8), np.empty(0, np.uint8)
            loaded[key] = cv2.FaceRecognizerSF.create("onnx", graph, no_config)
        blue_first = np.ascontiguousarray(chips[..., ::-1])
        return np.array([loaded[key].feature(chip).ravel() for chip in blue_first])


class OnnxNetwork(Embedder):
    """A user's network for RGB pictures, with channels first or last.

    Faces come as for ArcFace, from -1 to 1. Bodies are scaled as for ImageNet.
    """

    def __init__(self, path: Path, *, bodies: bool = False) -> None:
        self.name, self._path, self.bodies = path.stem, path, bodies
        try:
            self._graph = path.read_bytes()
        except OSError as error:
            raise InputError(f"{error.strerror}. Check the path.", path) from error
        self.version = hashlib.sha256(self._graph).hexdigest()
        try:
            (given,) = _session(self._graph).get_inputs()
            self._input, self._channels_first = given.name, given.shape[1] == 3
            sides = given.shape[2:] if self._channels_first else given.shape[1:3]
            usual = zip(sides, (BODY_SIZE if bodies else self.size)[::-1], strict=True)
            height, width = (side if isinstance(side, int) else other for side, other in usual)
            self.size, self.eyes = (width, height), ARCFACE_EYES * height / 112
            self.eyes[:, 0] += (width - height) / 2
            self._run(np.zeros((height, width, 3), np.uint8))
        except Exception as error:  # ONNX Runtime's errors share no base
            raise InputError(
                f"is not an ONNX network from one RGB picture to a vector ({str(error)[:200]}). "
                "Give such a file, or wrap yours in a function: see docs/faces.md.",
                path,
            ) from error

    def embed(self, chips: Image) -> NDArray[np.float32]:
        # One at a time, since many exported networks take no other batch.
        return _checked(self.name, [self._run(chip) for chip in chips])

    def _run(self, chip: Image) -> NDArray[np.float32]:
        mean, spread = _IMAGENET_LEVELS if self.bodies else _ARCFACE_LEVELS
        scaled = (chip[None] - mean) / spread
        given = scaled.transpose(0, 3, 1, 2) if self._channels_first else scaled
        return np.asarray(_session(self._graph).run(None, {self._input: given})[0])


_session = cache(open_session)


class UsersEmbedder(Embedder):
    """A function from an aligned RGB face of 112 x 112, or a body of `BODY_SIZE`, to a vector.

    It is called by one thread at a time, unless it has `thread_safe = True`. Its finished work is
    reused only if it has a `version`, and it counts as deep unless it has `deep = False`.
    """

    def __init__(
        self, name: str, function: Callable[[Image], ArrayLike], *, bodies: bool = False
    ) -> None:
        self.name, self._function, self.bodies = name, function, bodies
        if bodies:
            self.size = BODY_SIZE
        self.version = getattr(function, "version", None)
        self.deep = bool(getattr(function, "deep", True))

    def embed(self, chips: Image) -> NDArray[np.float32]:
        try:
            if getattr(self._function, "thread_safe", False):
                vectors = [self._function(chip) for chip in chips]
            else:
                with _one_at_a_time:
                    vectors = [np.array(self._function(chip)) for chip in chips]
        except Exception as error:
            raise InputError(
                f"the recogniser {self.name!r} failed: {type(error).__name__}: {error}"
            ) from error
        return _checked(self.name, vectors)


def _checked(name: str, vectors: Sequence[ArrayLike]) -> NDArray[np.float32]:
    """The vectors as rows, which must be finite: a NaN loses every match and passes for privacy."""
    try:
        rows = np.array(vectors, np.float32).reshape(len(vectors), -1)
    except (TypeError, ValueError):
        rows = np.empty((0, 0), np.float32)
    if rows.shape[1] < 2 or not np.isfinite(rows).all():
        raise InputError(
            f"the recogniser {name!r} must return a vector of finite numbers for every face, "
            "however it was filtered, and always of one length."
        )
    return rows
