import pytest
from scipy import stats

from monitor.slo.regression.limits import ChanceLimits


@pytest.mark.parametrize("chance", [1e-6, 1e-9])
@pytest.mark.parametrize("expected", [0, 0.001, 0.5, 4, 49, 50, 700, 100_000])
def test_the_count_limit_is_the_poisson_quantile(expected, chance):
    exact = stats.poisson.isf(chance, expected)
    assert ChanceLimits(chance).count(expected) == pytest.approx(
        exact, abs=2 if expected >= 50 else 0
    )


@pytest.mark.parametrize("total", [25, 60, 400])
def test_the_sign_test_is_no_bolder_than_the_exact_one(total):
    limits = ChanceLimits(1e-6)
    more = next(n for n in range(total + 2) if limits.is_lopsided(n, total - n))
    assert stats.binom.sf(more - 1, total, 0.5) <= 1e-6
