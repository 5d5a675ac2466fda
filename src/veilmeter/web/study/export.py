"""Writes a study's votes for other programs."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from veilmeter.results.base import flat, write_csv
from veilmeter.results.study import StudyResult
from veilmeter.web.study.analysis import Ratings
from veilmeter.web.study.database import Rater, Vote


def export_votes(
    folder: Path,
    result: StudyResult,
    ratings: Sequence[Ratings],
    raters: Sequence[Rater],
    votes: Sequence[Vote],
) -> None:
    """Only `raters.csv` names participants, so that the other files can be published."""
    rows = {row.rater: row for row in result.raters}
    scripted = {rater.number: bool(rater.scripted) for rater in raters}
    write_csv(
        folder / "votes.csv",
        (
            vote._asdict()
            | {
                "skill": rows[vote.rater].skill,
                "scripted": scripted[vote.rater],
                "excluded": rows[vote.rater].excluded,
            }
            for vote in votes
        ),
    )
    write_csv(
        folder / "raters.csv",
        (
            flat(rows[rater.number])
            | {
                "scripted": scripted[rater.number],
                "participant": rater.participant,
                "completion_code": rater.code,
                "consented_at": rater.consented_at,
                "comment": rater.comment,
            }
            for rater in raters
        ),
    )
    for each in ratings:
        dataset = json.dumps(_for_sureal(each, result.scripted), indent=1)
        (folder / f"sureal-{each.question}.json").write_text(dataset, encoding="utf-8")


def _for_sureal(ratings: Ratings, scripted: bool) -> dict[str, object]:
    """Before the kurtosis rule, which sureal applies itself. Votes are keyed by rater."""
    contents = {clip: at for at, clip in enumerate(dict.fromkeys(c for c, _ in ratings.stimuli))}
    return {
        "dataset_name": ratings.question + " (scripted votes)" * scripted,
        "ref_videos": [
            {"content_id": number, "content_name": clip, "path": clip}
            for clip, number in contents.items()
        ],
        "dis_videos": [
            {
                "content_id": contents[clip],
                "asset_id": asset,
                "path": f"{clip}/{stimulus.setting}",
                "os": {
                    f"rater{rater.number:05}": vote
                    for rater, vote in zip(ratings.panel, votes.tolist(), strict=True)
                    if not np.isnan(vote)
                },
            }
            for asset, ((clip, stimulus), votes) in enumerate(
                zip(ratings.stimuli, ratings.votes, strict=True)
            )
            if not np.isnan(votes).all()
        ],
    }
