import json
import shlex

import pytest

import veilmeter
from tests.recognition.sets import made_up_people, measure, thumbnail
from tests.reporting import made_up
from veilmeter import InputError, recommend


def evaluated(*rows):
    """Each row is a setting with its P, U and D; its worst D is half as high again."""
    return made_up.result(
        [
            made_up.row(setting.split("=")[0].split("@")[0], *scores, setting=setting, **dict(more))
            for setting, scores, *more in rows
        ]
    )


SWEEP = (
    ("blank", (1, 0, 0)),
    ("perturb", (0.9, 0.95, 0.01)),
    ("blur@10", (0.1, 0.9, 0.6)),
    ("blur@50", (0.3, 0.7, 0.2)),
    ("pixelate=25%", (0.7, 0.4, 0.1)),
    ("pixelate=50%", (0.8, 0.3, 0.02)),
    ("tool", (0.9, 0.99, 0), ("origin", "protected")),
)


@pytest.fixture(scope="module")
def measured():
    return measure(made_up_people(60, 2), filters="blank,mask=1", recognizers=["pca", thumbnail])


def with_risks(result, classical_only=False, **fields):
    """The measured result, with invented rows."""

    def row(setting, utility, risk, high):
        update = {"setting": setting, "filter": setting.split("=")[0], "utility": utility}
        update |= {"risk": risk, "risk_interval": (0.0, high)}
        update |= {"risk_published": risk, "risk_published_interval": (0.0, high)}
        return result.summary[1].model_copy(update=update)

    rows = [
        *result.summary,
        row("pixelate=10%", 0.6, 0.08, 0.2),
        row("pixelate=25%", 0.4, 0.03, 0.11),
        row("pixelate=30", 0.5, 0.03, 0.11),
        row("perturb", 0.9, 0.0, 0.05),
    ]
    marked = [each.model_copy(update={"classical_only": classical_only}) for each in rows]
    return result.model_copy(update={"summary": marked, **fields})


def test_with_no_risk_measured_the_answer_is_blank_beside_a_marked_trade_off():
    advice = recommend(evaluated(*SWEEP))
    assert (advice.setting, advice.identity_tested) == ("blank", False)
    assert advice.trade_off.setting == "pixelate=25%"
    assert "pixelate=25% (identity not tested)" in str(advice)
    assert recommend(evaluated(*SWEEP[1:])).setting == "blank"


@pytest.mark.parametrize(
    ("limits", "setting"),
    [
        ({"min_protection": 0.25}, "pixelate=25%"),
        ({"min_protection": 0.25, "min_utility": 0.5}, "blur@50"),
        ({"max_detail": 0.12}, "pixelate=50%"),  # the mean D of 25% would pass, but not its worst
        ({"min_utility": 0.35}, "pixelate=25%"),
        ({"min_utility": 0.35, "max_detail": 1, "min_protection": 0}, "pixelate=25%"),
        ({"min_protection": 0.25, "max_risk": 1}, "pixelate=25%"),
        ({"min_protection": 0.95}, "blank"),
        ({"max_risk": 0.5}, "blank"),
        ({"max_risk": 0.5, "min_utility": 0.1}, None),
        ({"min_protection": 0.9, "min_utility": 0.9}, None),
    ],
)
def test_a_users_limits_are_obeyed_and_marked(limits, setting):
    advice = recommend(evaluated(*SWEEP), **limits)
    assert advice.setting == setting
    assert "identity not tested" in str(advice).lower()


def test_a_limit_must_hold_on_every_sequence():
    other = ("sequence", "yard")
    result = evaluated(*SWEEP, ("pixelate=25%", (0.2, 0.4, 0.1), other))
    assert recommend(result, min_protection=0.25).setting == "pixelate=50%"


def test_a_size_in_pixels_comes_with_a_warning():
    assert "in pixels" in str(recommend(evaluated(*SWEEP[:4]), min_protection=0.25))


def test_the_risk_is_judged_at_its_upper_end_and_shares_come_first(measured):
    advice = recommend(with_risks(measured))
    assert advice.limits.max_risk == pytest.approx(1 / 60 + 0.1)
    assert (advice.setting, advice.identity_tested) == ("pixelate=25%", True)
    assert shlex.split(advice.command)[-2:] == ["--filter", "pixelate=25%"]
    assert recommend(with_risks(measured), max_risk=0.2).setting == "pixelate=10%"
    assert recommend(with_risks(measured), min_protection=0.25).setting == "pixelate=25%"
    assert recommend(with_risks(measured), max_risk=0.1).setting == "blank"
    assert recommend(with_risks(measured), max_risk=0.001).setting is None


def test_a_classical_risk_justifies_only_blank(measured):
    result = with_risks(measured, classical_only=True)
    assert recommend(result).setting == "blank" and recommend(result).trade_off
    advice = recommend(result, max_risk=0.15)
    assert advice.headline == "Use pixelate=25% (identity not tested)."
    assert "classical only" in advice.reasons[1]


def test_a_deep_recogniser_that_knows_nobody_proves_nothing():
    result = measure(made_up_people(60, 2), recognizers=["pca", lambda face: [1, 1]])
    advice = recommend(with_risks(result))
    assert (advice.setting, advice.identity_tested) == ("blank", False)
    assert "of the clear faces" in advice.reasons[0]


def test_a_small_set_says_so(measured):
    advice = recommend(measure(made_up_people(5), recognizers=thumbnail))
    assert (advice.setting, advice.too_small) == ("blank", True)
    assert "too small to tell" in str(advice)
    assert not recommend(measured).too_small


def test_a_setting_that_fails_only_by_its_interval_means_too_few_people(measured):
    advice = recommend(with_risks(measured), max_risk=0.105)
    assert (advice.setting, advice.too_small) == ("blank", True)
    assert "too small to tell whether pixelate=10%" in str(advice)
    assert not recommend(with_risks(measured)).too_small


def test_much_detail_in_the_chosen_setting_is_pointed_out():
    assert "Much detail" in str(recommend(evaluated(*SWEEP), min_utility=0.8))
    assert "Much detail" not in str(recommend(evaluated(*SWEEP), min_protection=0.25))


def test_the_command_exits_with_the_answer(cli, tmp_path):
    evaluated(*SWEEP).write(tmp_path)
    done = cli("recommend", tmp_path)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        0,
        "veilmeter apply SOURCE --boxes BOXES -o OUT --filter blank",
    )
    done = cli("recommend", tmp_path, "--min-utility", 0.999, "--json")
    assert (done.returncode, json.loads(done.stdout)["setting"]) == (1, None)
    assert cli("recommend", tmp_path, "--max-risk", 10).returncode == 2
    with pytest.raises(InputError, match="from 0 to 1"):
        veilmeter.recommend(tmp_path, max_detail=float("nan"))


def test_a_damaged_result_is_a_message(cli, measured, tmp_path):
    stored = json.loads(measured.to_json())
    stored["summary"][1]["recognition"].pop()
    (tmp_path / "result.json").write_text(json.dumps(stored))
    done = cli("recommend", tmp_path)
    assert done.returncode == 2 and "is damaged" in done.stderr


@pytest.mark.parametrize(
    ("boxes_from", "kinds", "targets"),
    [
        ("tracked faces", ["faces"], ""),
        ("tracked people", ["people"], "--find people "),
        ("tracked faces and plates", ["faces", "plates"], "--find faces,plates "),
        ("plates.txt and tracked faces", ["faces"], "--boxes BOXES --find faces "),
        ("tracked people.txt", None, "--boxes BOXES "),
    ],
)
def test_the_apply_line_covers_what_was_measured(boxes_from, kinds, targets):
    result = evaluated(*SWEEP)
    result.sequences[0].boxes_from = boxes_from
    if kinds:
        result.settings["faces"] = {"find": kinds}
    assert recommend(result).command == f"veilmeter apply SOURCE {targets}-o OUT --filter blank"
