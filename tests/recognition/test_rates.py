import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

from veilmeter.jobs.faces.tally import Tally, supported_far
from veilmeter.results.risk import risk_interval


def test_a_tie_earns_its_share():
    tally = Tally(3, 4, None)
    tally.add(np.array([[1.0, 1, 1, 0], [2, 1, 1, 0], [0, 0, 3, 0]]), np.array([0, 1, 2]))
    assert tally.within([1, 2, 3]) == pytest.approx(
        np.array([[1 / 3, 0, 1], [2 / 3, 1 / 2, 1], [1, 1, 1]])
    )


@given(st.integers(0, 999), st.sampled_from([1, 3, 10, 10_000]), st.integers(1, 60))
def test_true_accepts_equal_scikit_learns_curve_in_any_blocks(seed, levels, block):
    random = np.random.default_rng(seed)
    person = random.integers(12, size=60)
    own = np.arange(12) == person[:, None]
    scores = (random.integers(levels, size=own.shape) + own * (levels // 3)).astype(float)
    tally = Tally(60, 12, 0.013)
    for at in range(0, 60, block):
        tally.add(scores[at : at + block], person[at : at + block])
    false, true, _ = roc_curve(own.ravel(), scores.ravel())
    assert tally.true_accept_rate() == pytest.approx(np.interp(0.013, false, true))


def test_the_false_accept_rate_follows_the_number_of_people():
    assert [supported_far(n, n) for n in (5, 12, 40, 200, 1000)] == [None, 0.1, 0.01, 0.001, 0.0001]


@pytest.mark.parametrize("named", [0, 1, 20, 50])
def test_one_probe_each_gives_clopper_pearson(named):
    interval = risk_interval([np.arange(50) < named], np.ones(50))
    assert interval == pytest.approx(tuple(binomtest(named, 50).proportion_ci()))


def test_copies_of_a_probe_add_no_certainty():
    named = np.arange(40) < 6
    assert risk_interval([named * 10], [10] * 40) == pytest.approx(risk_interval([named], [1] * 40))


@pytest.mark.parametrize("rate", [0.05, 0.125, 0.5])
@pytest.mark.parametrize("likeness", [0.01, 0.3, 0.99])
@pytest.mark.parametrize("attacks", [1, 12])
@pytest.mark.parametrize("even", [True, False])
def test_the_interval_covers_the_best_attack(rng, rate, likeness, attacks, even):
    """`likeness` is the correlation between two probes of one person."""
    covered, spread = 0, 1 / likeness - 1
    for _ in range(300):
        probes = np.full(40, 5) if even else rng.geometric(0.2, 40)
        own_rates = rng.beta(rate * spread, (1 - rate) * spread, (attacks, 40))
        low, high = risk_interval(rng.binomial(probes, own_rates), probes)
        covered += low <= rate <= high
    assert covered / 300 >= 0.93  # 95%, less what 300 trials cannot resolve
