"""The measured settings, and which of them meet the limits."""

from dataclasses import dataclass

from veilmeter.core.grouping import grouped
from veilmeter.filters.registry import BUILT_IN, why_no_cover
from veilmeter.results.evaluate import EvaluateResult, SummaryRow
from veilmeter.results.faces import FacesResult, FacesRow
from veilmeter.results.recommend import Choice, Limits

#: The default limit on risk lies this far above chance.
RISK_MARGIN = 0.1
BLANK = "blank"
_RISKS = "risk", "risk_interval", "risk_published", "risk_published_interval"


@dataclass(frozen=True)
class Candidate:
    scores: Choice
    #: Its strength is a share of the box, or a number of pixels. Some filters have neither.
    share: bool
    pixels: bool
    built_in: bool


def candidates_of(result: EvaluateResult | FacesResult) -> list[Candidate]:
    """The settings that `apply` can use, and that hide something."""
    summary: list[SummaryRow | FacesRow] = [*result.summary]
    usable = (row for row in summary if row.origin == "filter" and not why_no_cover(row.filter))
    candidates = []
    for setting, rows in grouped(usable, lambda row: row.setting).items():
        share = setting.endswith("%")
        built_in = BUILT_IN.get(rows[0].filter)
        pixels = not share and bool(built_in and built_in.in_pixels)
        candidates.append(Candidate(choice_of(rows), share, pixels, bool(built_in)))
    return candidates


def choice_of(rows: list[SummaryRow | FacesRow]) -> Choice:
    return Choice(
        **rows[0].model_dump(include={"setting", "classical_only", *_RISKS}),
        protection=min(row.protection for row in rows),
        utility=min(row.utility for row in rows),
        detail_max=max(row.detail_max for row in rows),
    )


def meets(scores: Choice, limits: Limits) -> bool:
    # An unmeasured risk may be anything.
    risk = scores.judged_interval[1] if scores.judged_interval else 1
    return (
        (limits.max_risk is None or risk <= limits.max_risk)
        and (limits.max_detail is None or scores.detail_max <= limits.max_detail)
        and (limits.min_protection is None or scores.protection >= limits.min_protection)
        and (limits.min_utility is None or scores.utility >= limits.min_utility)
    )


def blank_meets(limits: Limits, blank: Candidate | None, faces: FacesResult | None) -> bool:
    """Whether a blank box meets the limits. Its risk is chance and its D is 0, measured or not."""
    chance = faces.chance if faces else 0
    scores = blank.scores if blank else Choice(setting=BLANK, protection=0, utility=0, detail_max=0)
    return meets(at_risk(scores, chance), limits)


def at_risk(scores: Choice, risk: float | None) -> Choice:
    """The same scores, if this risk were certain."""
    ends = None if risk is None else (risk, risk)
    return scores.model_copy(update={"risk_interval": ends, "risk_published_interval": None})


def surroundings_exceed(limits: Limits, faces: FacesResult | None) -> bool:
    """Whether the risk may be over the limit even with every face blacked out."""
    ends = faces.risk_surroundings_interval if faces else None
    return ends is not None and limits.max_risk is not None and ends[1] > limits.max_risk


def portable(candidates: list[Candidate]) -> list[Candidate]:
    """The candidates less those sized in pixels, if a share of the box can stand in for them."""
    has_share = any(each.share for each in candidates)
    return [each for each in candidates if not (has_share and each.pixels)]


def limits_hiding(limits: Limits) -> bool:
    """Whether any limit asks that something be hidden."""
    uppers = limits.max_risk, limits.max_detail
    return bool(limits.min_protection) or any(each not in (None, 1) for each in uppers)


def choose(candidates: list[Candidate], limits: Limits) -> Candidate | None:
    def merit(candidate: Candidate) -> tuple[float, ...]:
        scores = candidate.scores
        order = scores.utility, -scores.detail_max
        # With a limit on U alone, the most useful setting would be the one that hides nothing.
        return *(order if limits_hiding(limits) else order[::-1]), scores.setting == BLANK

    passing = portable([each for each in candidates if meets(each.scores, limits)])
    return max(passing, key=merit, default=None)


def best_trade_off(candidates: list[Candidate]) -> Choice | None:
    others = portable([each for each in candidates if each.scores.setting != BLANK])
    return max(
        (each.scores for each in others),
        key=lambda scores: scores.utility * (1 - scores.detail_max),
        default=None,
    )
