"""What `evaluate` takes: boxes in footage, and other footage to compare with it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from veilmeter.core.images import Image
from veilmeter.media import Source
from veilmeter.pipeline.scored import ScoredBoxes


class Partner(ABC):
    """Other footage of a sequence's targets, scored like a filter's output. Picklable."""

    name: str
    origin: Literal["protected", "thermal"]
    source: Source
    #: How it was lined up with the sequence, for the result.
    alignment: dict[str, JsonValue]
    notes: tuple[str, ...] = ()

    @abstractmethod
    def patches(self, rows: range) -> Iterator[Image | None]:
        """What it shows at each of these targets, at the size of the target's region.

        None leaves a box unscored. A grey patch is scored against the grey original.
        """

    @abstractmethod
    def identity(self) -> object:
        """All that the patches depend on beyond `source`, in a form that `fingerprint` takes."""


@dataclass(frozen=True)
class ScoredSequence:
    name: str
    targets: ScoredBoxes
    partners: tuple[Partner, ...] = ()
