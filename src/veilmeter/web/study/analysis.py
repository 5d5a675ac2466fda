"""Turns a study's votes into its result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal, get_args

import numpy as np

from veilmeter.core.geometry import Floats
from veilmeter.results.opinions import (
    RaterModel,
    agreement,
    fit_raters,
    mean_opinion,
    rejected_by_kurtosis,
    wilson_interval,
)
from veilmeter.results.study import (
    CLEAR,
    Agreement,
    ClipRow,
    Exclusion,
    FilterRow,
    Question,
    RaterRow,
    RecognitionRow,
    Skill,
    SkillRow,
    StudyResult,
)
from veilmeter.web.study.database import Rater, Vote
from veilmeter.web.study.design import Design, Stimulus

#: Below this many raters, BT.500 is reported to call a study informal.
FORMAL_PANEL = 15
#: Which way each score should move as the privacy rating rises.
_SIGNS: dict[str, Literal[1, -1]] = {"protection": 1, "utility": -1, "detail": -1}


class Ratings:
    """The answers to one question by the raters who passed the attention checks."""

    def __init__(
        self, question: Question, design: Design, panel: Sequence[Rater], votes: Sequence[Vote]
    ) -> None:
        self.question, self.panel = question, panel
        self.stimuli = [(clip.name, each) for clip in design.clips for each in clip.stimuli]
        rows = {(clip, each.setting): row for row, (clip, each) in enumerate(self.stimuli)}
        columns = {rater.number: column for column, rater in enumerate(panel)}
        #: (stimuli, raters), NaN where a vote is missing.
        self.votes: Floats = np.full((len(rows), len(panel)), np.nan)
        for vote in votes:
            if (vote.kind, vote.question) == ("rating", question) and vote.rater in columns:
                self.votes[rows[vote.subject, vote.setting], columns[vote.rater]] = vote.answer
        # Someone with few votes would seem perfectly consistent, and take all the weight.
        self.modelled = (~np.isnan(self.votes)).mean(axis=0) > 0.5
        self.model: RaterModel | None = fit_raters(self.votes[:, self.modelled])

    def clip_rows(self, kept: Sequence[bool]) -> Iterator[ClipRow]:
        for row, (clip, stimulus) in enumerate(self.stimuli):
            yield ClipRow(
                clip=clip,
                question=self.question,
                **stimulus.model_dump(),
                **mean_opinion(self.votes[row, kept]).model_dump(),
                mos_unscreened=mean_opinion(self.votes[row]).mos,
                model_score=self.model.score[row] if self.model else None,
                model_score_interval=self.model.interval(row) if self.model else None,
            )

    def settings(self) -> Iterator[tuple[Stimulus, Floats]]:
        """Each setting with its scores, and each rater's vote, averaged over the clips."""
        for setting in dict.fromkeys(each.setting for _, each in self.stimuli):
            rows = [row for row, (_, each) in enumerate(self.stimuli) if each.setting == setting]
            alike = [self.stimuli[row][1] for row in rows]
            means = {score: fmean(getattr(each, score) for each in alike) for score in _SIGNS}
            votes = np.ma.masked_invalid(self.votes[rows]).mean(axis=0).filled(np.nan)
            yield alike[0].model_copy(update=means), votes

    def traits(self) -> dict[int, tuple[float, float]]:
        """Each modelled rater's bias and inconsistency."""
        if self.model is None:
            return {}
        numbers = [r.number for r, used in zip(self.panel, self.modelled, strict=True) if used]
        pairs = zip(self.model.bias.tolist(), self.model.inconsistency.tolist(), strict=True)
        return dict(zip(numbers, pairs, strict=True))


def analyse(
    design: Design, raters: Sequence[Rater], votes: Sequence[Vote]
) -> tuple[StudyResult, list[Ratings]]:
    """Screen the raters and score their votes. Scripted ones count only if no person has voted."""
    rated = {vote.rater for vote in votes if vote.kind == "rating"}
    scripted = all(rater.scripted for rater in raters if rater.number in rated)
    # A check names one score, so a rater may well answer a second question in earnest.
    checks = (vote for vote in votes if (vote.kind, vote.question) == ("check", "privacy"))
    missed = {(vote.rater, vote.trial) for vote in checks if vote.answer != vote.expected}
    failed = Counter(rater for rater, _ in missed)
    excluded: dict[int, Exclusion] = {
        **{rater.number: "no rating" for rater in raters if rater.number not in rated},
        **dict.fromkeys(failed, "attention"),
        **{r.number: "scripted" for r in raters if r.scripted and not scripted},
    }
    panel = [rater for rater in raters if rater.number not in excluded]
    asked = {"privacy"} | {vote.question for vote in votes if vote.kind == "rating"}
    ratings = [Ratings(q, design, panel, votes) for q in get_args(Question) if q in asked]
    for rater, rejected in zip(panel, rejected_by_kurtosis(ratings[0].votes), strict=True):
        if rejected:
            excluded[rater.number] = "kurtosis"
    kept = [rater.number not in excluded for rater in panel]
    traits = ratings[0].traits()
    counted = [vote for vote in votes if vote.rater not in excluded]
    result = StudyResult(
        detail_version=design.detail_version,
        settings=design.settings,
        inputs=design.inputs,
        notes=list(design.notes),
        scripted=scripted,
        summary=[row for each in ratings for row in each.clip_rows(kept)],
        filters=[],
        by_skill=[],
        raters=[
            RaterRow(
                rater=rater.number,
                skill=rater.skill,
                finished=rater.done == len(rater.trials),
                checks_failed=failed[rater.number],
                excluded=excluded.get(rater.number),
                bias=traits.get(rater.number, (None, None))[0],
                inconsistency=traits.get(rater.number, (None, None))[1],
            )
            for rater in raters
        ],
        recognition=list(_recognition(design, panel, counted)),
        agreement=[],
    )
    for each in ratings:
        _add_settings(result, each, kept)
        result.agreement += _agreements(result, each.question)
    result.notes += _notes(result, ratings[0].model)
    return result, ratings


def _add_settings(result: StudyResult, ratings: Ratings, kept: Sequence[bool]) -> None:
    skills = np.array([rater.skill for rater in ratings.panel], str)[kept]
    for stimulus, votes in ratings.settings():
        named = stimulus.model_dump() | {"question": ratings.question}
        result.filters.append(FilterRow(**named, **mean_opinion(votes[kept]).model_dump()))
        for skill in get_args(Skill):
            opinion = mean_opinion(votes[kept][skills == skill])
            if opinion.raters:
                result.by_skill.append(SkillRow(**named, skill=skill, **opinion.model_dump()))


def _agreements(result: StudyResult, question: Question) -> Iterator[Agreement]:
    levels: dict[str, Sequence[FilterRow | ClipRow]] = {"settings": result.filters}
    if len({row.clip for row in result.summary}) > 1:
        levels["clips and settings"] = result.summary
    for over, rows in levels.items():
        rated = [(row, row.mos) for row in rows if row.question == question and row.mos is not None]
        for score, sign in _SIGNS.items():
            yield agreement(
                (question, [mos for _, mos in rated]),
                (score, [getattr(row, score) for row, _ in rated]),
                over,
                1 if (sign == 1) == (question == "privacy") else -1,
            )


def _recognition(
    design: Design, raters: Sequence[Rater], votes: Sequence[Vote]
) -> Iterator[RecognitionRow]:
    scene_of = {person.clear: person.scene for person in design.people}
    plans = {rater.number: rater.trials for rater in raters}

    def chance_of(vote: Vote) -> float:
        """One in the candidates of the right scene: a background rules out any others."""
        trial = plans[vote.rater][vote.trial]
        scenes = [scene_of[file] for file in trial.files[1:]]
        return 1 / scenes.count(scenes[trial.expected[0] - 1])

    for setting in [CLEAR, *(each.setting for each in design.clips[0].stimuli)]:
        trials = [v for v in votes if v.kind == "recognition" and v.setting == setting]
        if trials:
            right = sum(vote.answer == vote.expected for vote in trials)
            unsure = [chance_of(vote) for vote in trials if vote.answer == 0]
            rank1 = (right + sum(unsure)) / len(trials)
            yield RecognitionRow(
                setting=setting,
                trials=len(trials),
                right=right,
                cannot_tell=len(unsure),
                rank1=rank1,
                rank1_interval=wilson_interval(rank1, len(trials)),
                chance=fmean(map(chance_of, trials)),
            )


def _notes(result: StudyResult, model: RaterModel | None) -> Iterator[str]:
    kept = [rater for rater in result.raters if not rater.excluded]
    if result.scripted:
        yield "These votes are scripted: they came from a program, not from people."
    elif left_out := sum(rater.excluded == "scripted" for rater in result.raters):
        yield f"Scripted raters are left out of the scores ({left_out})."
    if not kept:
        yield "No rater passed the attention checks, so there are no scores."
    elif len(kept) < FORMAL_PANEL:
        yield f"With {len(kept)} kept, fewer than {FORMAL_PANEL} raters, this is a pilot study."
    if unfinished := sum(not rater.finished for rater in kept):
        yield f"Some raters have not finished ({unfinished}). The votes that they cast are counted."
    if model is None:
        yield "There are too few votes to fit each rater's bias and inconsistency."
    elif model.capped:
        yield (
            "With so few ratings each, one rater would take all the weight in the model of bias "
            "and inconsistency. The weights are capped, so sureal's fit will differ."
        )
