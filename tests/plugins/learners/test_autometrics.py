import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.diagnostic import acorr_ljungbox

import macrogrid as mg
from macrogrid_plugins.numerics.elimination import ljung_box
from plain_selection import RefittingSearch

pytestmark = pytest.mark.filterwarnings("ignore::macrogrid.Notice")


def fitted(x, y, new=None, **settings):
    """What was recorded, with `selected` as positions, and the forecasts."""
    task = mg.Task.of(x, y, x[:1] if new is None else new)
    forecasts = mg.resolve("learner", "autometrics", record=True, **settings).forecast(task)
    facts = {name: value for _, name, value in task.facts}
    return facts | {"selected": tuple(int(name[1:]) for name in facts["selected"])}, forecasts[:, 0]


def drawn(seed, rows, width, signals=0, slope=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, width))
    return x, slope * x[:, :signals].sum(axis=1) + rng.normal(size=rows)


@pytest.mark.parametrize("seed", range(12))
def test_it_selects_what_refitting_every_model_does(seed):
    x, y = drawn(seed, 30, 10, signals=5, slope=0.4)
    x[:, 1:] += x[:, :-1]
    x[:, 9] = np.cumsum(x[:, 9])
    y += 0.2 * x[:, 9]  # Dropping it leaves autocorrelation, which tries the diagnostics.
    level = (0.01, 0.1)[seed % 2]
    facts, forecasts = fitted(x, y, x[:3], level=level)
    search = RefittingSearch(x, y, level)
    assert facts["selected"] == search.select()
    assert forecasts == pytest.approx(search.fit(facts["selected"]).fittedvalues[:3])


@pytest.mark.parametrize("squared", [False, True])
def test_the_diagnostic_agrees_with_statsmodels(squared):
    residuals = np.random.default_rng(0).normal(size=50)
    expected = acorr_ljungbox(residuals ** (1 + squared), lags=[3])["lb_stat"].item()
    assert ljung_box(residuals, 3, squared) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("level", "rows", "width", "draws"),
    [(0.05, 200, 20, 150), (0.01, 200, 20, 300), (0.01, 80, 200, 10)],
)
def test_noise_is_retained_at_about_the_level(level, rows, width, draws):
    kept = [
        len(fitted(*drawn(seed, rows, width), level=level)[0]["selected"]) for seed in range(draws)
    ]
    assert 0.6 * level < np.mean(kept) / width < 1.6 * level


@pytest.mark.parametrize(("rows", "width", "signals"), [(80, 50, 15), (80, 200, 10)])
def test_strong_signals_are_all_found(rows, width, signals):
    for seed in range(4):
        facts, _ = fitted(*drawn(seed, rows, width, signals, slope=2))
        assert set(range(signals)) <= set(facts["selected"])
        assert len(facts["selected"]) < signals + 8


def test_impulses_absorb_outliers():
    x, y = drawn(1, 80, 5, signals=2)
    y[[10, 79]] += 30
    facts, forecasts = fitted(x, y, impulses=True, level=0.001)
    assert (facts["selected"], facts["impulses"]) == ((0, 1), [69, 0])
    clean = np.delete(np.arange(80), [10, 79])
    expected = sm.OLS(y[clean], sm.add_constant(x[clean, :2])).fit().fittedvalues[0]
    assert forecasts == pytest.approx(expected)


def test_after_a_step_the_forecast_is_at_the_new_level():
    x, y = drawn(1, 80, 3)
    y[60:] += 10
    facts, forecasts = fitted(x, y, steps=True, level=0.001)
    assert facts["steps"] == [19]
    assert forecasts == pytest.approx(y[60:].mean())


def test_an_exact_fit_keeps_only_what_makes_it():
    x, _ = drawn(0, 40, 12)
    x[:, 11] = x[:, 3] + x[:, 4]
    assert fitted(x, 2 * x[:, 0] - x[:, 5])[0]["selected"] == (0, 5)


def test_a_diagnostic_that_the_general_model_fails_is_reported_and_left_out():
    x, y = drawn(0, 100, 5)
    with pytest.warns(mg.Notice) as caught:
        facts, _ = fitted(x, np.cumsum(y) + 20 * x[:, 0], level=0.001)
    assert "autocorrelation" in str(caught[0].message)
    assert facts["selected"] == (0,)
