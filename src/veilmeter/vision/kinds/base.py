"""The profile of a kind of target: how it is found, linked and named."""

from collections.abc import Callable
from dataclasses import dataclass

from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image
from veilmeter.core.options.shared import FindOptions
from veilmeter.vision.detect.base import Detections, Detector
from veilmeter.vision.link import Linking
from veilmeter.vision.views.search import ALL_VIEWS, Maker


@dataclass(frozen=True, kw_only=True)
class Kind:
    """A kind of target. Only its words and its detector are required.

    Its functions stand at the top level of a module, so that it can be sent to a cluster.
    """

    #: As `--find` takes it and as its boxes are labelled, such as `plates`.
    name: str
    #: One of them in a message, such as `plate`.
    singular: str
    #: Makes its detector from the options and the lowest score that is of use. Kinds whose
    #: detectors are equal share one search of each picture.
    detector: Callable[[FindOptions, float], Detector]
    #: Kinds with the same `views` that are found first, and given to the detector's `helped`.
    needs: tuple[str, ...] = ()
    #: What the detector is shown besides the frame itself.
    views: tuple[Maker, ...] = ALL_VIEWS
    #: Mends this kind's finds in a frame in which the kinds in `checked_by` were searched too. It
    #: takes this kind's detector, the frame, every kind's finds and the options.
    check: Callable[[Detector, Image, Detections, FindOptions], Detections] | None = None
    checked_by: tuple[str, ...] = ()
    #: Added on each side of a find, as a share of its shorter side.
    padding: float = 0.0
    #: Seconds from one searched frame of a video to the next; 0 searches every frame.
    every: float = 0.0

    #: A find with this share of `--threshold` may continue a track.
    weak_share: float = 0.4
    #: With this share it starts one in a shot that has a sure find. A still gets no second chance.
    likely_share: float = 0.8
    likely_share_in_stills: float = 0.6
    #: A target that is lost for longer, in seconds, comes back with a new id.
    short_gap: float = 0.5
    #: Whether what lies below a box helps to tell targets apart, as clothes do for faces.
    clothes: bool = False
    #: Fits the rules for linking to its detector, where the frames follow one another in time.
    in_video: Callable[[Linking], Linking] | None = None
    #: One of `needs` that carries it. Where it was seen on one, that place stays covered.
    fixed_to: str | None = None

    #: For a kind that is made of writing: whether what lies in a box of a picture can be read.
    readable: Callable[[Image, Floats], bool] | None = None
