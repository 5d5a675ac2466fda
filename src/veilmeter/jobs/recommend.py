"""Chooses the most useful measured setting within the limits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from veilmeter.core.errors import InputError
from veilmeter.core.grouping import grouped
from veilmeter.core.options.measuring import RecommendOptions
from veilmeter.core.shell import command_line
from veilmeter.filters.registry import BUILT_IN, why_no_cover
from veilmeter.results.base import Result
from veilmeter.results.evaluate import EvaluateResult, SummaryRow
from veilmeter.results.faces import CLASSICAL_ONLY, FacesResult, FacesRow
from veilmeter.results.recommend import NOT_TESTED, Choice, Limits, Recommendation
from veilmeter.results.risk import risk_interval

#: The default limit on risk lies this far above chance.
RISK_MARGIN = 0.1
#: A recogniser that names fewer of the clear faces proves nothing by failing on filtered ones.
COMPETENT = 0.5
#: A worst D above this is a face that people may know, whatever the recognisers say.
MUCH_DETAIL = 0.5
BLANK = "blank"
#: The `boxes_from` of a sequence that had no box file, such as `tracked faces and plates`.
_FOUND_ONLY = re.compile("tracked [a-z, ]+")


@dataclass(frozen=True)
class _Candidate:
    scores: Choice
    #: Its strength is a share of the box, or a number of pixels. Some filters have neither.
    share: bool
    pixels: bool
    built_in: bool


def recommend(result: Result, options: RecommendOptions) -> Recommendation:
    """The recommendation for an `evaluate` or `faces` result; see `veilmeter.recommend`."""
    if not isinstance(result, EvaluateResult | FacesResult):
        raise InputError(f"recommend needs a result of evaluate or faces, not of {result.kind}.")
    given = options.record()
    for name, value in given.items():
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"--{name.replace('_', '-')} must be from 0 to 1, not {value:g}.")
    limits = asked = Limits(**given)
    faces = result if isinstance(result, FacesResult) else None
    if faces and options.max_risk is None:
        limits = asked.model_copy(update={"max_risk": min(1.0, faces.chance + RISK_MARGIN)})
    candidates = _candidates(result)
    doubt = _doubt(faces)
    # Without a trustworthy risk, only the user's own limits can justify anything but blank.
    risk_lifted = options.max_risk in (None, 1)
    only_blank = bool(doubt) and (asked == Limits() or (faces is None and not risk_lifted))
    chosen = None if only_blank else _choose(candidates, limits)
    blank = next((each for each in candidates if each.scores.setting == BLANK), None)
    falls_back = chosen is None and _blank_meets(limits, blank, faces)
    chosen = blank if falls_back else chosen
    setting = BLANK if falls_back else chosen.scores.setting if chosen else None
    trade_off = _trade_off(candidates) if only_blank else None
    too_small = (
        _too_small(faces, limits, candidates) if faces and setting in (BLANK, None) else None
    )

    reasons = [doubt] if doubt else []
    if setting is None:
        reasons.append(f"Of those measured, none has {_limits_text(limits)}.")
    elif only_blank:
        reasons.append("So the safe answer is blank, which keeps nothing of the box.")
    elif falls_back or setting == BLANK:
        reasons.append(f"No more useful setting has {_limits_text(limits)}.")
        reasons += _runner_up(candidates)
    elif chosen:
        reasons += _why(chosen, candidates, limits)
    if trade_off:
        reasons.append(
            f"The best trade-off by the worst box's D is {trade_off.setting} ({NOT_TESTED}): "
            f"{_scores_text(trade_off)}. A low D does not prove anonymity."
        )
    if too_small:
        reasons.append(too_small)
    if faces:
        reasons += _cautions(faces, limits, chosen.scores.utility if chosen else 0)
    mark = f" ({NOT_TESTED})" if doubt and setting != BLANK else ""
    headline = f"Use {setting}{mark}." if setting else "No measured setting meets the limits."
    return Recommendation(
        setting=setting,
        command=setting and _apply_line(result, setting),
        headline=headline,
        reasons=reasons,
        identity_tested=not doubt,
        too_small=too_small is not None,
        limits=limits,
        scores=chosen.scores if chosen else None,
        trade_off=trade_off,
    )


def _apply_line(result: EvaluateResult | FacesResult, setting: str) -> str:
    """The command that covers the same targets as were measured."""
    sequences = result.sequences if isinstance(result, EvaluateResult) else []
    given = any(not _FOUND_ONLY.fullmatch(each.boxes_from) for each in sequences)
    targets = ["--boxes", "BOXES"] if given else []
    search = result.settings.get("faces")
    kinds = search.get("find") if isinstance(search, dict) else None
    # Without boxes, `apply` finds faces unasked.
    if isinstance(kinds, list) and kinds and (given or kinds != ["faces"]):
        targets += ["--find", ",".join(map(str, kinds))]
    return command_line("veilmeter", "apply", "SOURCE", *targets, "-o", "OUT", "--filter", setting)


def _candidates(result: EvaluateResult | FacesResult) -> list[_Candidate]:
    """The settings that `apply` can use, and that hide something."""
    summary: list[SummaryRow | FacesRow] = [*result.summary]
    usable = (row for row in summary if row.origin == "filter" and not why_no_cover(row.filter))
    candidates = []
    for setting, rows in grouped(usable, lambda row: row.setting).items():
        share = setting.endswith("%")
        built_in = BUILT_IN.get(rows[0].filter)
        pixels = not share and bool(built_in and built_in.in_pixels)
        candidates.append(_Candidate(_choice(rows), share, pixels, bool(built_in)))
    return candidates


def _choice(rows: list[SummaryRow | FacesRow]) -> Choice:
    return Choice(
        **rows[0].model_dump(include={"setting", "risk", "risk_interval", "classical_only"}),
        protection=min(row.protection for row in rows),
        utility=min(row.utility for row in rows),
        detail_max=max(row.detail_max for row in rows),
    )


def _doubt(faces: FacesResult | None) -> str | None:
    """Why the result cannot show that a setting hides identity; None if it can."""
    mark = NOT_TESTED.capitalize()
    if faces is None:
        return f"{mark}: no recogniser attacked these settings. Run veilmeter faces to test them."
    if faces.clear.classical_only:
        return (
            f"{mark}: the risk is {CLASSICAL_ONLY}, and a deep recogniser may name far more. "
            "Run veilmeter faces with one, such as that of the dlib extra."
        )
    deep = {each.name for each in faces.recognizers if each.deep}
    best = max(attack.rank1 for attack in faces.clear.recognition if attack.recognizer in deep)
    if best < max(COMPETENT, faces.chance + RISK_MARGIN):
        return (
            f"{mark}: the deep recognisers name only {best:.0%} of the clear faces, so their "
            "failure on filtered ones shows nothing. Use a set with larger or clearer faces."
        )
    return None


def _meets(scores: Choice, limits: Limits) -> bool:
    # An unmeasured risk may be anything.
    risk = scores.risk_interval[1] if scores.risk_interval else 1
    return (
        (limits.max_risk is None or risk <= limits.max_risk)
        and (limits.max_detail is None or scores.detail_max <= limits.max_detail)
        and (limits.min_protection is None or scores.protection >= limits.min_protection)
        and (limits.min_utility is None or scores.utility >= limits.min_utility)
    )


def _blank_meets(limits: Limits, blank: _Candidate | None, faces: FacesResult | None) -> bool:
    """Whether blank meets the limits. Its risk is chance and its D is 0, measured or not."""
    chance = faces.chance if faces else 0
    scores = blank.scores if blank else Choice(setting=BLANK, protection=0, utility=0, detail_max=0)
    return _meets(scores.model_copy(update={"risk_interval": (chance, chance)}), limits)


def _portable(candidates: list[_Candidate]) -> list[_Candidate]:
    """The candidates less those sized in pixels, if a share of the box can stand in for them."""
    has_share = any(each.share for each in candidates)
    return [each for each in candidates if not (has_share and each.pixels)]


def _limits_hiding(limits: Limits) -> bool:
    """Whether any limit asks that something be hidden."""
    uppers = limits.max_risk, limits.max_detail
    return bool(limits.min_protection) or any(each not in (None, 1) for each in uppers)


def _choose(candidates: list[_Candidate], limits: Limits) -> _Candidate | None:
    def merit(candidate: _Candidate) -> tuple[float, ...]:
        scores = candidate.scores
        order = scores.utility, -scores.detail_max
        # With a limit on U alone, the most useful setting would be the one that hides nothing.
        return *(order if _limits_hiding(limits) else order[::-1]), scores.setting == BLANK

    passing = _portable([each for each in candidates if _meets(each.scores, limits)])
    return max(passing, key=merit, default=None)


def _trade_off(candidates: list[_Candidate]) -> Choice | None:
    others = _portable([each for each in candidates if each.scores.setting != BLANK])
    return max(
        (each.scores for each in others),
        key=lambda scores: scores.utility * (1 - scores.detail_max),
        default=None,
    )


def _too_small(faces: FacesResult, limits: Limits, candidates: list[_Candidate]) -> str | None:
    """A sentence that the set is too small, if only the risk's interval misses the limit."""
    people, limit = faces.face_set.people_probed, limits.max_risk
    probes = [faces.face_set.probes_filtered / people] * people
    _, at_chance = risk_interval([[faces.chance * count for count in probes]], probes)
    if limit is None or limit < faces.chance:
        return None
    if limit < at_chance:
        return (
            "The set is too small to tell: even a filter that left attackers at chance could not "
            "be shown to meet the limit. Add people."
        )
    for scores in sorted((each.scores for each in candidates), key=lambda each: -each.utility):
        as_measured = scores.model_copy(update={"risk_interval": (scores.risk, scores.risk)})
        if _meets(as_measured, limits) and not _meets(scores, limits):
            return (
                f"The set is too small to tell whether {scores.setting} meets the limit: its risk "
                "does, but the upper end does not. Add people."
            )
    return None


def _why(chosen: _Candidate, candidates: list[_Candidate], limits: Limits) -> Iterator[str]:
    passing = [each for each in candidates if _meets(each.scores, limits)]
    merit = "is the most useful" if _limits_hiding(limits) else "leaves the least detail"
    passed_over = len(_portable(passing)) < len(passing)
    aside = ", leaving aside sizes in pixels, which do not carry over" if passed_over else ""
    yield (
        f"Of the measured settings with {_limits_text(limits)}, it {merit}{aside}: "
        f"{_scores_text(chosen.scores)}."
    )
    if chosen.scores.detail_max > MUCH_DETAIL:
        yield "Much detail survives in its worst box: look at the output, or set --max-detail."
    if not chosen.built_in:
        yield (
            "It is your own filter: apply takes it as module:function. If it draws on the seed, "
            "give apply a --seed that you keep secret, with the manifest that records it."
        )
    if chosen.pixels:
        yield (
            "Its size is in pixels, so it hides less on larger targets than those measured. "
            "For other footage, measure shares of the box, such as pixelate=5%:50%:5%."
        )


def _runner_up(candidates: list[_Candidate]) -> Iterator[str]:
    # A setting that blanks under another name has a risk with no interval.
    others = [each.scores for each in candidates if len(set(each.scores.risk_interval or ())) > 1]
    if others:
        nearest = min(others, key=lambda scores: scores.risk or 0)
        yield f"Short of blanking, {nearest.setting} hides the most: {_scores_text(nearest)}."


def _cautions(faces: FacesResult, limits: Limits, utility: float) -> Iterator[str]:
    info = faces.face_set
    yield (
        f"The risk is that of being picked out of {info.people:,} people by the face's box alone. "
        "Fewer suspects raise it, and so do hair, clothes and setting."
    )
    if missed := info.probes - info.probes_filtered:
        yield (
            f"The detector missed {missed} of {info.probes} faces, and no filter hides a face "
            "that is missed. Audit what you publish."
        )
    for row in faces.summary:
        if row.origin == "protected" and row.utility > utility and _meets(_choice([row]), limits):
            mark = f" ({NOT_TESTED})" if _doubt(faces) else ""
            yield (
                f"The output of {row.setting} meets the limits too, and is more useful{mark}: "
                f"{_scores_text(_choice([row]))}."
            )


def _limits_text(limits: Limits) -> str:
    phrases = [
        phrase.format(value)
        for phrase, value in (
            ("a risk of at most {:.3g} at the upper end of its interval", limits.max_risk),
            ("a worst D of at most {:g}", limits.max_detail),
            ("P at least {:g}", limits.min_protection),
            ("U at least {:g}", limits.min_utility),
        )
        if value is not None
    ]
    return " and ".join(phrases)


def _scores_text(scores: Choice) -> str:
    text = f"U = {scores.utility:z.2f}, P = {scores.protection:.2f}"
    text += f", worst D = {scores.detail_max:.2f}"
    if scores.risk_interval is None:
        return text
    mark = f" ({CLASSICAL_ONLY})" if scores.classical_only else ""
    return f"{text}, risk = {scores.risk:.2f} and at most {scores.risk_interval[1]:.2f}{mark}"
