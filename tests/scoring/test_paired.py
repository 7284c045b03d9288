import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from monitor.scoring.statistics import confidence_interval, holm, randomisation_p_value


def _scipy_p_value(differences, resamples):
    options = {"permutation_type": "samples", "n_resamples": resamples, "rng": 1, "batch": 5000}
    return stats.permutation_test((differences,), np.mean, **options).pvalue


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=8))
def test_the_exact_test_agrees_with_scipy_despite_ties_and_rounding(steps):
    whole = np.array(steps, float)
    assert randomisation_p_value(whole / 3) == pytest.approx(_scipy_p_value(whole, np.inf))


def test_the_sampled_test_agrees_with_scipy_and_repeats_in_any_order():
    differences = np.random.default_rng(0).normal(0.1, 1, 61)
    p_value = randomisation_p_value(differences)
    assert p_value == pytest.approx(_scipy_p_value(differences, 30_000), abs=0.015)
    assert (
        p_value == randomisation_p_value(differences[::-1]) == randomisation_p_value(-differences)
    )
    assert p_value != randomisation_p_value(differences, seed=1)


def test_a_sampled_p_value_is_never_zero():
    assert randomisation_p_value(np.ones(100)) == 1e-5


def test_100_000_queries_take_little_memory():
    signs = np.repeat([1.0, -1.0], [50_250, 49_750])
    tracemalloc.start()
    p_value = randomisation_p_value(signs)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert p_value == pytest.approx(stats.binomtest(50_250, 100_000).pvalue, abs=0.012)
    assert peak < 10 * 2**20


@pytest.mark.parametrize("count", [2, 3, 4, 5, 43, 100, 100_000])
@pytest.mark.parametrize("level", [0.9, 0.95, 0.999])
def test_the_interval_agrees_with_scipy(count, level):
    differences = np.random.default_rng(count).normal(0.1, 0.3, count)
    expected = stats.ttest_1samp(differences, 0).confidence_interval(level)
    assert confidence_interval(differences, level) == pytest.approx(tuple(expected), rel=1e-8)


def test_one_query_gives_no_interval():
    assert confidence_interval(np.array([0.5])) is None


def test_holms_correction_keeps_the_order_of_the_p_values():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.7, 0.6]) == [1, 1]
