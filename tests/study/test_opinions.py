from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sureal import subjective_model as sureal
from sureal.dataset_reader import RawDatasetReader

from veilmeter.results.opinions import (
    agreement,
    fit_raters,
    mean_opinion,
    rejected_by_kurtosis,
    wilson_interval,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:sureal")


def assert_equal_to_sureal(votes):
    stimuli = [
        {"content_id": 0, "asset_id": at, "path": str(at), "os": row.tolist()}
        for at, row in enumerate(votes)
    ]
    references = [{"content_id": 0, "content_name": "a", "path": "a"}]
    dataset = RawDatasetReader(SimpleNamespace(ref_videos=references, dis_videos=stimuli))

    def theirs(model):
        return model(dataset).run_modeling()

    def same(ours, expected):
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-6)

    plain, opinions = theirs(sureal.MosModel), [mean_opinion(row) for row in votes]
    same([each.mos for each in opinions], plain["quality_scores"])
    errors = [(o.mos_interval[1] - o.mos) / stats.t.ppf(0.975, o.raters - 1) for o in opinions]
    same(errors, plain["quality_scores_std"])

    screened, rejected = theirs(sureal.SubjrejMosModel), rejected_by_kurtosis(votes)
    assert rejected.tolist() == screened["observer_rejected"]
    same([mean_opinion(row[~rejected]).mos for row in votes], screened["quality_scores"])

    fitted = theirs(sureal.MaximumLikelihoodEstimationModelContentObliviousAlternativeProjection2)
    model = fit_raters(votes)
    same(model.score, fitted["quality_scores"])
    same(model.bias, fitted["observer_bias"])
    same(model.inconsistency, fitted["observer_inconsistency"])
    halves = [model.interval(at)[1] - score for at, score in enumerate(model.score)]
    same(halves, fitted["quality_scores_ci95"][0])
    return rejected


def test_real_ratings_agree_with_sureal(data):
    votes = np.genfromtxt(data / "ratings/small_sample_data.csv", delimiter=",")
    assert np.isnan(votes).any()
    assert_equal_to_sureal(votes)


def test_generated_ratings_with_an_erratic_rater_agree_with_sureal(rng):
    noise = rng.normal(0, 0.7, (40, 20))
    noise[:, 3] = np.resize([-2.1, 2.1], 40)
    votes = np.clip(np.round(rng.uniform(2, 3, (40, 1)) + noise), 0, 5)
    votes[rng.random(votes.shape) < 0.05] = np.nan
    assert assert_equal_to_sureal(votes)[3]


def test_unanimous_stimuli_count_against_nobody():
    votes = np.array([[5.0] * 6, [5, 5, 5, 5, 5, np.nan], [1, 2, 3, 2, 3, 1]])
    votes[0, 5] = np.nan
    assert not rejected_by_kurtosis(votes).any()


def test_no_rater_takes_all_the_weight_in_a_small_study():
    votes = np.array([[1.0, 2, 1], [3, 4, 4], [5, 5, 4]])
    model = fit_raters(votes)
    assert model.capped
    assert model.inconsistency.min() > 0.1
    assert model.bias == pytest.approx(votes.mean(axis=0) - votes.mean())
    assert fit_raters(np.empty((3, 0))) is None


def test_small_panels():
    assert mean_opinion(np.array([np.nan])).mos is None
    assert mean_opinion(np.array([2.0, np.nan])).mos_interval is None
    # Mean 2 and standard error 1, with t = 12.706 for one degree of freedom.
    assert mean_opinion(np.array([1.0, 3])).mos_interval == pytest.approx((-10.706, 14.706), 1e-4)


@pytest.mark.parametrize("right", [0, 3, 10])
def test_wilson_interval_equals_scipy(right):
    expected = stats.binomtest(right, 10).proportion_ci(method="wilson")
    assert wilson_interval(right / 10, 10) == pytest.approx(tuple(expected), abs=1e-5)


def test_three_filters_agree_by_chance_one_time_in_six():
    rising = agreement(("a", [1, 2, 3]), ("b", [0.1, 0.5, 0.6]), "filters", 1)
    assert (rising.rho, rising.p_value) == pytest.approx((1, 1 / 6))
    assert agreement(("a", [1, 2, 3]), ("b", [0.1, 0.5, 0.6]), "filters", -1).p_value == 1
    assert agreement(("a", [1, 2]), ("b", [1, 2]), "filters", 1).rho is None
    assert agreement(("a", [1, 2, 3]), ("b", [4, 4, 4]), "filters", 1).rho is None


@pytest.mark.parametrize("sign", [1, -1])
def test_tied_rankings_equal_a_count_of_all_orderings(sign):
    x, y = [1, 2, 2, 4, 5], [3, 1, 4, 4, 9]
    rho = stats.spearmanr(x, y).statistic
    others = [stats.spearmanr(order, y).statistic for order in permutations(x)]
    found = agreement(("x", x), ("y", y), "items", sign)
    assert found.rho == pytest.approx(rho)
    assert found.p_value == pytest.approx(np.mean(sign * np.array(others) >= sign * rho - 1e-12))
