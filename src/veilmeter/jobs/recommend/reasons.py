"""The sentences that explain a recommendation."""

from collections.abc import Iterator

from veilmeter.jobs.recommend.candidates import (
    RISK_MARGIN,
    Candidate,
    at_risk,
    choice_of,
    limits_hiding,
    meets,
    portable,
)
from veilmeter.results.faces import CLASSICAL_ONLY, FacesResult
from veilmeter.results.recommend import NOT_TESTED, Choice, Limits
from veilmeter.results.risk import risk_interval

#: A recogniser that names fewer of the clear faces proves nothing by failing on filtered ones.
COMPETENT = 0.5
#: A worst D above this is a face that people may know, whatever the recognisers say.
MUCH_DETAIL = 0.5
WHOLE_PEOPLE = (
    "Covering whole people was not measured, and the setting may still give them away. To measure "
    "it, run that line on the set, and give its output to veilmeter faces with --protected."
)


def doubt_about(faces: FacesResult | None) -> str | None:
    """Why the result cannot show that a setting hides identity; None if it can."""
    mark = NOT_TESTED.capitalize()
    if faces is None:
        return f"{mark}: no recogniser attacked these settings. Run veilmeter faces to test them."
    if faces.clear.classical_only:
        example = "that of the dlib extra" if faces.subject == "faces" else "an ONNX file of yours"
        return (
            f"{mark}: the risk is {CLASSICAL_ONLY}, and a deep recogniser may name far more. "
            f"Run veilmeter {faces.subject} with one, such as {example}."
        )
    deep = {each.name for each in faces.recognizers if each.deep}
    best = max(attack.rank1 for attack in faces.clear.recognition if attack.recognizer in deep)
    if best < max(COMPETENT, faces.chance + RISK_MARGIN):
        return (
            f"{mark}: the deep recognisers name only {best:.0%} of the clear {faces.subject}, so "
            "their failure on filtered ones shows nothing. Use larger or clearer pictures."
        )
    return None


def why_too_small(faces: FacesResult, limits: Limits, candidates: list[Candidate]) -> str | None:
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
        as_measured = at_risk(scores, scores.judged_risk)
        if meets(as_measured, limits) and not meets(scores, limits):
            return (
                f"The set is too small to tell whether {scores.setting} meets the limit: its risk "
                "does, but the upper end does not. Add people."
            )
    return None


def why_chosen(chosen: Candidate, candidates: list[Candidate], limits: Limits) -> Iterator[str]:
    passing = [each for each in candidates if meets(each.scores, limits)]
    merit = "is the most useful" if limits_hiding(limits) else "leaves the least detail"
    passed_over = len(portable(passing)) < len(passing)
    aside = ", leaving aside sizes in pixels, which do not carry over" if passed_over else ""
    yield (
        f"Of the measured settings with {limits_text(limits)}, it {merit}{aside}: "
        f"{scores_text(chosen.scores)}."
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


def runner_up(candidates: list[Candidate]) -> Iterator[str]:
    # A setting that blanks under another name has a risk with no interval.
    others = [each.scores for each in candidates if len(set(each.scores.risk_interval or ())) > 1]
    if others:
        nearest = min(others, key=lambda scores: (scores.judged_risk or 0, scores.risk or 0))
        yield f"Short of blanking, {nearest.setting} hides the most: {scores_text(nearest)}."


def given_away(faces: FacesResult, limits: Limits) -> str:
    _, high = faces.risk_surroundings_interval or (0, 1)
    return (
        f"With every face blacked out, hair, clothes and setting still name "
        f"{faces.risk_surroundings:.0%} of the pictures, and perhaps {high:.0%}. "
        f"The limit is {limits.max_risk:.0%}."
    )


def scope(faces: FacesResult, box_only: bool) -> str:
    """What the risk that was judged is the risk of."""
    picked = f"The risk is that of being picked out of {faces.face_set.people:,} people by"
    if faces.subject == "bodies":
        return f"{picked} the person's box. Fewer suspects raise it, and so do gait and setting."
    if faces.has_surroundings:
        return f"{picked} the whole picture as published. Fewer suspects raise it."
    mend = "This result is from before whole pictures were attacked: run veilmeter faces again."
    if box_only:
        mend = "Leave out --box-only to judge the whole picture."
    if faces.settings.get("cropped"):
        mend = "The pictures were cropped: run veilmeter faces on whole ones to measure that."
    return (
        f"{picked} the face's box alone. Fewer suspects raise it, and so do hair, clothes and "
        f"setting. {mend}"
    )


def cautions(faces: FacesResult, limits: Limits, utility: float) -> Iterator[str]:
    info = faces.face_set
    if missed := info.probes - info.probes_filtered:
        yield (
            f"The detector missed {missed} of {info.probes} faces, and no filter hides a face "
            "that is missed. Audit what you publish."
        )
    for row in faces.summary:
        if row.origin == "protected" and row.utility > utility and meets(choice_of([row]), limits):
            mark = f" ({NOT_TESTED})" if doubt_about(faces) else ""
            yield (
                f"The output of {row.setting} meets the limits too, and is more useful{mark}: "
                f"{scores_text(choice_of([row]))}."
            )


def limits_text(limits: Limits) -> str:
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


def scores_text(scores: Choice) -> str:
    text = f"U = {scores.utility:z.2f}, P = {scores.protection:.2f}"
    text += f", worst D = {scores.detail_max:.2f}"
    if scores.judged_interval is None:
        return text
    mark = f" ({CLASSICAL_ONLY})" if scores.classical_only else ""
    _, high = scores.judged_interval
    return f"{text}, risk = {scores.judged_risk:.2f} and at most {high:.2f}{mark}"
