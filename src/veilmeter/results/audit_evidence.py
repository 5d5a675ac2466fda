"""The decisions of people that an audit's result records."""

from veilmeter.core.targets import Decision, Reason
from veilmeter.results.base import StoredModel


class Consent(StoredModel):
    """A track that is visible by consent, and so was not judged."""

    track: int
    #: "" if its boxes name no kind.
    kind: str
    #: Frames of the original.
    first: int
    last: int
    note: str


class ReviewDecision(StoredModel):
    """A reviewer's answer to one question, in the original's frames and pixels."""

    reason: Reason
    decision: Decision
    first: int
    last: int
    box: tuple[float, float, float, float]
    track: int | None
    note: str
    #: The hash of the output whose audit raised the question, if one did.
    output: str
