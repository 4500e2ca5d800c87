import itertools

import attrs
import numpy as np
import pytest
import statsmodels.api as sm

import macrogrid as mg

RNG = np.random.default_rng(0)
X = RNG.normal(size=(83, 3)) @ RNG.normal(size=(3, 12)) + RNG.normal(size=(83, 12)) + 5
Y = X[:80, :6] @ RNG.normal(size=6) + RNG.normal(size=80)


def forecast(learner, x=X, own=0):
    """The first `own` columns are the target's lags."""
    task = mg.Task.of(x[:80], Y, x[80:])
    names = task.names
    parts = [
        mg.Part("part", some, some, [0] * len(some), is_own)
        for some, is_own in ((names[:own], True), (names[own:], False))
    ]
    return mg.resolve("learner", learner).forecast(attrs.evolve(task, parts=tuple(parts)))[:, 0]


def regression(columns):
    x = sm.add_constant(X[:, list(columns)])
    fit = sm.OLS(Y, x[:80]).fit()
    return fit.predict(x[80:]), abs(fit.tvalues[-1])


def test_csr_is_the_mean_of_every_regression_on_the_screened_columns():
    screened = sorted(range(2, 12), key=lambda column: -regression([0, 1, column])[1])[:7]
    each = [regression([0, 1, *some])[0] for some in itertools.combinations(screened, 3)]
    np.testing.assert_allclose(forecast("csr(size=3, candidates=7)", own=2), np.mean(each, axis=0))


def test_drawn_subsets_come_near_all_of_them():
    wide = np.hstack([X, np.random.default_rng(1).normal(size=(83, 8))])
    every, drawn = (forecast(f"csr(size=5, subsets={n})", wide) for n in (20_000, 10_000))
    assert 0 < np.abs(every - drawn).max() < 0.02 * Y.std()


def test_csr_with_copies_or_without_predictors():
    np.testing.assert_allclose(forecast("csr", X[:, [0, 3, 3, 0]], own=1), regression([0, 3])[0])
    np.testing.assert_allclose(forecast("csr", X[:, :2], own=2), regression([0, 1])[0])


@pytest.mark.parametrize("factors", [1, 3])
def test_tprf_matches_the_three_passes(factors):
    z, proxies = X / X[:80].std(axis=0), [Y]
    for _ in range(factors):
        slopes = np.linalg.lstsq(sm.add_constant(np.column_stack(proxies)), z[:80])[0][1:]
        scores = sm.add_constant(np.linalg.lstsq(sm.add_constant(slopes.T), z.T)[0][1:].T)
        fit = sm.OLS(Y, scores[:80]).fit()
        proxies.append(fit.resid)
    np.testing.assert_allclose(forecast(f"tprf(factors={factors})"), fit.predict(scores[80:]))


def test_tprf_has_no_factor_without_a_cross_section():
    copies = X[:, [0, 0]] * [1, 3]
    np.testing.assert_allclose(forecast("tprf(factors=2)", copies), Y.mean())
