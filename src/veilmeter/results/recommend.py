"""The answer of `recommend`."""

from html import escape

from veilmeter.results.base import Interval, StoredModel

NOT_TESTED = "identity not tested"


class Limits(StoredModel):
    """What a setting must meet. None sets no limit."""

    #: On the upper end of the risk's interval.
    max_risk: float | None = None
    #: On the worst box's D.
    max_detail: float | None = None
    min_protection: float | None = None
    min_utility: float | None = None


class Choice(StoredModel):
    """A measured setting. Over several sequences, each score is the worst sequence's."""

    setting: str
    protection: float
    utility: float
    detail_max: float
    #: None where only the box is judged.
    risk_published: float | None = None
    risk_published_interval: Interval | None = None
    risk: float | None = None
    risk_interval: Interval | None = None
    classical_only: bool = False

    @property
    def judged_risk(self) -> float | None:
        return self.risk if self.risk_published is None else self.risk_published

    @property
    def judged_interval(self) -> Interval | None:
        return self.risk_published_interval or self.risk_interval


class Recommendation(StoredModel):
    """The most useful setting within the limits, and why."""

    #: None where no setting meets the limits.
    setting: str | None
    #: The `apply` line for it.
    command: str | None
    #: The answer in one line, with its mark if identity was not tested.
    headline: str
    #: Why, and what to beware of: whole sentences, the most important first.
    reasons: list[str]
    #: False unless a deep recogniser that knows the clear faces attacked each setting.
    identity_tested: bool
    #: True where the set has too few people to tell whether more than `blank` meets the limit.
    too_small: bool = False
    #: True where no filter of the face meets the limit on risk, so that `command` covers people.
    whole_people: bool = False
    limits: Limits
    #: The setting's scores. None if there is no setting, or it was not measured on these targets.
    scores: Choice | None = None
    #: Beside `blank`: the best trade-off of U against the worst box's D. Identity not tested.
    trade_off: Choice | None = None

    def __str__(self) -> str:
        return "\n".join([self.headline, *self.reasons, *filter(None, [self.command])])

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in str(self).splitlines())
