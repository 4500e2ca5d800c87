"""What every time-series model must do."""

import attrs
import numpy as np
import pytest

import macrogrid as mg
from series_models import factor_panel, inputs_of, path_of

OF_THE_PANEL = ["var", "bvar", "favar", "dfm"]
ALL = ["arima", "ets", "theta", "ucsv", *OF_THE_PANEL]
VALUES = factor_panel(60, 8)[0]


@pytest.mark.parametrize("name", ALL)
def test_a_step_is_the_same_however_many_follow(name):
    inputs = inputs_of(VALUES, late=2)
    path = mg.resolve("learner", name).fit(inputs)
    for steps in (1, 3):
        np.testing.assert_array_equal(path(inputs, steps), path(inputs, 24)[:steps])


@pytest.mark.parametrize("name", ALL)
def test_units_do_not_matter(name):
    small = path_of(name, inputs_of(VALUES * 1e-6))
    np.testing.assert_allclose(small * 1e6, path_of(name, inputs_of(VALUES)), atol=0.02)


@pytest.mark.parametrize("name", ALL)
def test_a_steady_target_goes_on(name):
    values = np.column_stack([np.full(60, 2.0), VALUES])
    if name == "theta":  # Which keeps half of a trend, by definition.
        name = "theta(levels=False)"
    np.testing.assert_allclose(path_of(name, inputs_of(values)), 2)


@pytest.mark.parametrize("name", ALL)
def test_five_changes_are_enough_and_four_are_not(name):
    values = VALUES.copy()
    values[:-5, 0] = np.nan
    assert np.isfinite(path_of(name, inputs_of(values))).all()
    assert np.isfinite(path_of(name, inputs_of(values[-5:]))).all()
    with pytest.raises(mg.MacrogridError, match="at least 5 changes"):
        path_of(name, inputs_of(values[-4:]))


@pytest.mark.parametrize("name", OF_THE_PANEL)
def test_columns_are_matched_by_name(name):
    inputs = inputs_of(VALUES)
    turned = attrs.evolve(inputs, panel=lambda: inputs.panel.iloc[:, ::-1], memo={})
    np.testing.assert_allclose(path_of(name, turned), path_of(name, inputs), atol=1e-8)
    np.testing.assert_allclose(path_of(name, inputs, later=turned), path_of(name, inputs))


@pytest.mark.parametrize("name", ["var", "bvar", "dfm", "var(series=['s0', 's1'])"])
def test_a_late_targets_filled_column_is_not_read(name):
    spoilt = VALUES.copy()
    spoilt[-2:, 0] = 1000
    paths = [path_of(name, inputs_of(values, late=2)) for values in (VALUES, spoilt)]
    np.testing.assert_array_equal(*paths)


@pytest.mark.parametrize("name", OF_THE_PANEL)
def test_a_panel_of_the_target_alone(name):
    assert np.isfinite(path_of(name, inputs_of(VALUES[:, 0]))).all()


def test_a_nowcast_uses_the_other_series():
    table = inputs_of(factor_panel(100, 10)[0]).panel
    result = mg.run(
        data=mg.Panel(table, dict.fromkeys(table, 1)),
        targets=["s0"],
        horizons=[0],
        learners=["ar", *OF_THE_PANEL],
        window="fixed",
        evaluators=[],
        jobs=1,
    )
    assert result.failures.empty
    ratios = result.evaluate("relative_rmse").set_index("learner")["value"]
    assert (ratios[OF_THE_PANEL] < 0.7).all()
