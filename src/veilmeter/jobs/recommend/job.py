"""Chooses the most useful measured setting within the limits."""

import re

from veilmeter.core.errors import InputError
from veilmeter.core.options.measuring import RecommendOptions
from veilmeter.core.shell import command_line
from veilmeter.jobs.recommend.candidates import (
    BLANK,
    RISK_MARGIN,
    best_trade_off,
    blank_meets,
    candidates_of,
    choose,
    surroundings_exceed,
)
from veilmeter.jobs.recommend.reasons import (
    WHOLE_PEOPLE,
    cautions,
    doubt_about,
    given_away,
    limits_text,
    runner_up,
    scope,
    scores_text,
    why_chosen,
    why_too_small,
)
from veilmeter.results.base import Result
from veilmeter.results.evaluate import EvaluateResult
from veilmeter.results.faces import FacesResult
from veilmeter.results.recommend import NOT_TESTED, Limits, Recommendation

#: The `boxes_from` of a sequence that had no box file, such as `tracked faces and plates`.
_FOUND_ONLY = re.compile("tracked [a-z, ]+")


def recommend(result: Result, options: RecommendOptions) -> Recommendation:
    """The recommendation for an `evaluate` or `faces` result; see `veilmeter.recommend`."""
    if not isinstance(result, EvaluateResult | FacesResult):
        raise InputError(f"recommend needs a result of evaluate or faces, not of {result.kind}.")
    given = {name: getattr(options, name) for name in Limits.model_fields}
    for name, value in given.items():
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"--{name.replace('_', '-')} must be from 0 to 1, not {value:g}.")
    limits = asked = Limits(**given)
    faces = result if isinstance(result, FacesResult) else None
    if faces and options.max_risk is None:
        limits = asked.model_copy(update={"max_risk": min(1.0, faces.chance + RISK_MARGIN)})
    if faces and options.box_only:
        result = faces = _boxes_alone(faces)
    candidates = candidates_of(result)
    doubt = doubt_about(faces)
    # Without a trustworthy risk, only the user's own limits can justify anything but blank.
    risk_lifted = options.max_risk in (None, 1)
    only_blank = bool(doubt) and (asked == Limits() or (faces is None and not risk_lifted))
    chosen = None if only_blank else choose(candidates, limits)
    blank = next((each for each in candidates if each.scores.setting == BLANK), None)
    falls_back = chosen is None and blank_meets(limits, blank, faces)
    chosen = blank if falls_back else chosen
    # Blank would do, but for what lies around the face.
    whole_people = falls_back and surroundings_exceed(limits, faces)
    setting = BLANK if falls_back else chosen.scores.setting if chosen else None
    trade_off = best_trade_off(candidates) if only_blank and not whole_people else None
    too_small = (
        why_too_small(faces, limits, candidates) if faces and setting in (BLANK, None) else None
    )

    reasons = [doubt] if doubt else []
    if faces and surroundings_exceed(limits, faces) and setting in (BLANK, None):
        reasons.insert(0, given_away(faces, limits))
    if setting is None:
        reasons.append(f"Of those measured, none has {limits_text(limits)}.")
    elif whole_people:
        reasons.append(WHOLE_PEOPLE)
    elif only_blank:
        reasons.append("So the safe answer is blank, which keeps nothing of the box.")
    elif falls_back or setting == BLANK:
        reasons.append(f"No more useful setting has {limits_text(limits)}.")
        reasons += runner_up(candidates)
    elif chosen:
        reasons += why_chosen(chosen, candidates, limits)
    if trade_off:
        reasons.append(
            f"The best trade-off by the worst box's D is {trade_off.setting} ({NOT_TESTED}): "
            f"{scores_text(trade_off)}. A low D does not prove anonymity."
        )
    if too_small:
        reasons.append(too_small)
    if faces:
        reasons.append(scope(faces, options.box_only))
        reasons += cautions(faces, limits, chosen.scores.utility if chosen else 0)
    mark = f" ({NOT_TESTED})" if doubt and setting != BLANK else ""
    headline = f"Use {setting}{mark}." if setting else "No measured setting meets the limits."
    if whole_people:
        headline, chosen = "Cover whole people: no filter of the face is enough.", None
    return Recommendation(
        setting=setting,
        command=setting and _apply_line(result, setting, whole_people),
        headline=headline,
        reasons=reasons,
        identity_tested=not doubt,
        too_small=too_small is not None,
        whole_people=whole_people,
        limits=limits,
        scores=chosen.scores if chosen else None,
        trade_off=trade_off,
    )


def _apply_line(result: EvaluateResult | FacesResult, setting: str, whole_people: bool) -> str:
    """The command that covers whole people, or else the same targets as were measured."""
    sequences = result.sequences if isinstance(result, EvaluateResult) else []
    given = any(not _FOUND_ONLY.fullmatch(each.boxes_from) for each in sequences)
    targets = ["--boxes", "BOXES"] if given else []
    search = result.settings.get("faces")
    kinds = search.get("find") if isinstance(search, dict) else None
    if whole_people or (isinstance(result, FacesResult) and result.subject == "bodies"):
        # Faces too, since one may be found where its body is not.
        kinds = ["people", "faces"]
    # Without boxes, `apply` finds faces unasked.
    if isinstance(kinds, list) and kinds and (given or kinds != ["faces"]):
        targets += ["--find", ",".join(map(str, kinds))]
    return command_line("veilmeter", "apply", "SOURCE", *targets, "-o", "OUT", "--filter", setting)


def _boxes_alone(faces: FacesResult) -> FacesResult:
    """The result without what lies around the boxes."""
    published = dict.fromkeys(("risk_published", "risk_published_interval"))
    surroundings = dict.fromkeys(("risk_surroundings", "risk_surroundings_interval"))
    rows = [row.model_copy(update=published) for row in faces.summary]
    return faces.model_copy(update={"summary": rows, **surroundings})
