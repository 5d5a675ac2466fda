"""The analysis, on scripted votes written straight into a study's database."""

import csv
import sqlite3
from contextlib import closing
from random import Random

import pytest
from sureal.dataset_reader import RawDatasetReader
from sureal.subjective_model import MosModel
from sureal.tools.misc import import_json_file

import veilmeter
from tests.study.panel import cast
from veilmeter.web.study.design import Design
from veilmeter.web.study.plan import draw_plan


def privacy(rows):
    return [row.mos for row in rows if row.question == "privacy"]


def test_scores_by_clip_filter_and_skill_with_their_exports(study):
    cast(study, (1, 3, 5), skill="skilled")
    cast(study, (0, 2, 4), sure=False)
    cast(study, (2, 1, 3))
    cast(study, (5, 5, 0), attentive=False)
    out = study / "results"
    result = veilmeter.study.results(study, out)
    assert privacy(result.filters) == [1, 2, 4]
    assert privacy(result.summary) == [1, 2, 4] * 2
    assert privacy(row for row in result.by_skill if row.skill == "unskilled") == [1, 1.5, 3.5]
    assert [row.mos for row in result.filters if row.question == "intelligibility"] == [4, 3, 1]
    assert [rater.excluded for rater in result.raters] == [None, None, None, "attention"]
    assert result.raters[3].checks_failed == 2
    first = result.agreement[0]
    assert [row.protection for row in result.filters[:3]] == sorted(
        row.protection for row in result.filters[:3]
    )
    assert (first.second, first.rho, first.p_value) == ("protection", 1, pytest.approx(1 / 6))
    # Two raters are always right; the third cannot tell, which earns one in two.
    assert sum(row.rank1 * row.trials for row in result.recognition) == pytest.approx(12 + 6 / 2)

    assert veilmeter.load_result(out) == result
    theirs = MosModel(
        RawDatasetReader(import_json_file(out / "sureal-privacy.json"))
    ).run_modeling()
    assert theirs["quality_scores"] == pytest.approx(privacy(result.summary))
    with (out / "votes.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert sum(row["kind"] == "rating" for row in rows) == 4 * 2 * 3 * 2
    assert {row["scripted"] for row in rows} == {"True"}
    assert "that may be chance" in (out / "report.html").read_text("utf-8")
    assert "(scripted)" in (out / "figures/privacy-by-clip.svg").read_text("utf-8")
    assert "(scripted)" in (out / "figures/privacy.tex").read_text("utf-8")
    assert "SCRIPTED" in result.table().title


def test_an_erratic_rater_is_screened_out_but_stays_in_the_model(study):
    for score in (1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 5):
        cast(study, (score, 5 - score, 3))
    result = veilmeter.study.results(study, study / "results")
    assert [rater.excluded for rater in result.raters] == [None] * 10 + ["kurtosis"]
    assert (result.summary[0].mos, result.summary[0].mos_unscreened) == pytest.approx((2, 25 / 11))
    assert max(result.raters, key=lambda rater: rater.inconsistency).rater == 11
    assert (study / "results/figures/raters.pdf").exists()


def test_scripted_votes_never_mix_with_the_others(study):
    cast(study, (5, 5, 5))
    cast(study, (1, 2, 3), scripted=False)
    result = veilmeter.study.results(study)
    assert not result.scripted
    assert privacy(result.filters) == [1, 2, 3]
    assert result.raters[0].excluded == "scripted"


def test_an_unfinished_raters_votes_count_and_leave_gaps(study):
    plan = draw_plan(Design.read(study), Random(0))
    cast(study, (1, 2, 3), stop=1 + [trial.kind for trial in plan].index("rating"))
    result = veilmeter.study.results(study, study / "results")
    assert privacy(result.summary).count(None) == 3
    assert privacy(result.filters) == [1, 2, 3]
    assert any("not finished" in note for note in result.notes)


def test_nobody_left_gives_no_score(study):
    cast(study, (1, 2, 3), attentive=False)
    result = veilmeter.study.results(study, study / "results")
    assert privacy(result.filters) == [None] * 3
    assert not result.recognition


def test_results_never_take_the_study_for_stale_output(study, cli):
    cast(study, (1, 2, 3), attentive=False)
    before = set(study.rglob("*"))
    assert cli("study", "results", study, "-o", study, "--overwrite").returncode == 0
    assert before <= set(study.rglob("*"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("DELETE FROM votes", "nobody has rated"),
        ("PRAGMA user_version = 2", "Upgrade Veilmeter"),
        ("UPDATE raters SET study = 'other'", "another study"),
        ("DROP TABLE votes", "restore it"),
    ],
)
def test_votes_that_cannot_be_used_get_a_message(study, cli, change, message):
    cast(study, (1, 2, 3))
    with closing(sqlite3.connect(study / "votes.sqlite", isolation_level=None)) as database:
        database.execute(change)
    refused = cli("study", "results", study)
    assert refused.returncode == 2
    assert message in refused.stderr


def test_a_rater_who_only_consented_or_practised_is_listed_outside_the_panel(study):
    cast(study, (1, 3, 5))
    cast(study, (1, 3, 5), stop=1)
    cast(study, (1, 3, 5), stop=0)
    result = veilmeter.study.results(study, study / "results")
    assert [rater.excluded for rater in result.raters] == [None, "no rating", "no rating"]
    with (study / "results/raters.csv").open(encoding="utf-8") as file:
        assert [row["rater"] for row in csv.DictReader(file)] == ["1", "2", "3"]
    assert any(note.startswith("With 1 kept") for note in result.notes)
