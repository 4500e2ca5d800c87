"""Each combiner against a case worked by hand."""

import itertools

import numpy as np
import pytest
from scipy.optimize import nnls

import macrogrid as mg

TODAY = [1.0, 2.0, 6.0]
NAN = np.nan


def combined(combiner, errors, today=TODAY, actual=None, year=4):
    errors = np.array(errors, dtype=float)
    actual = np.full(errors.shape[1], 10.0) if actual is None else np.array(actual, dtype=float)
    record = mg.Record.of(actual - errors, actual, year=year)
    return mg.resolve("combiner", combiner).combine(np.array(today), record)


def steady(*errors, dates=8):
    return [[error] * dates for error in errors]


def test_mean_and_median():
    assert combined("mean", steady(1, 2, 3)) == 3
    assert combined("median", steady(1, 2, 3)) == 2


@pytest.mark.parametrize(
    ("trim", "today", "expected"),
    [
        (0.2, [100, 1, 2, 3, 4, 5, 6, 14, 15, -50], 34 / 6),
        (0.1, [1, 2, 6, 100], 4),
        (0.4, [1, 3], 2),
        (0, [1, 2, 6], 3),
        (0.29, [0] * 71 + [1] * 29, 0),
    ],
)
def test_trimmed_mean(trim, today, expected):
    errors = steady(*[1] * len(today))
    assert combined(f"trimmed_mean({trim})", errors, today) == pytest.approx(expected)


def test_mse_weights_are_inverse_to_the_mse():
    # Weights of 16, 4 and 1 in 21.
    assert combined("mse_weights", steady(1, -2, 4)) == pytest.approx((16 + 8 + 6) / 21)


def test_mse_weights_over_a_window():
    errors = [[9] * 6 + [1, 1], [0] * 6 + [1, 3]]  # Recent MSEs of 1 and 5.
    assert combined("mse_weights(window=2)", errors, [0, 6]) == pytest.approx(1)


def test_mse_weights_discount_older_errors():
    errors = [[0] * 6 + [2, 0], [0] * 6 + [0, 1]]  # Discounted sums of 2 and 1.
    assert combined("mse_weights(discount=0.5)", errors, [0, 3]) == pytest.approx(2)


def test_exponential_weights_survive_large_errors():
    rule, share = "mse_weights(rule='exponential')", np.exp(-3) / (1 + np.exp(-3))
    assert combined(rule, steady(1, 2), [0, 1]) == pytest.approx(share)
    assert combined(rule, steady(1000, 2000), [0, 1]) == 0


def test_faultless_cells_share_all_the_weight():
    assert combined("mse_weights", steady(0, 1, 0)) == 3.5
    assert combined("stacking", steady(1, 0, 2)) == pytest.approx(2)
    assert combined("rotation(predictive_loss)", steady(1, 0, 2)) == 2


def test_best_k():
    assert combined("best_k(2)", steady(1, 5, -2)) == 3.5
    assert combined("best_k(7)", steady(1, 5, -2)) == 3


def test_rotation_follows_its_loss_and_window():
    errors = [[0] * 7 + [4], [1] * 8, [3] * 6 + [0, 0]]  # Squares 16, 8, 54; sizes 4, 8, 18.
    assert combined("rotation", errors) == 2
    assert combined("rotation(absolute)", errors) == combined("rotation(mae)", errors) == 1
    assert combined("rotation(window=2)", errors) == 6


def test_rotation_takes_the_first_of_equals():
    assert combined("rotation", steady(3, 1, -1)) == 2


def test_rotation_by_predictive_loss():
    # Steady forecasts of 11, 5 and 9 for 10 make R (forecast / outcome)^2. Zeros are left out.
    errors = np.array(steady(-1, 5, 1, dates=10))
    errors[1, 0] = 10
    assert combined("rotation(predictive_loss)", errors, actual=[10] * 9 + [0]) == 2


@pytest.mark.parametrize("combiner", ["mse_weights", "best_k(1)", "rotation", "stacking"])
@pytest.mark.parametrize(("year", "needed"), [(12, 12), (4, 8), (1, 8)])
def test_weights_are_equal_until_enough_errors_are_known(combiner, year, needed):
    for dates in (0, needed - 1):
        assert combined(combiner, steady(0, 1, 2, dates=dates), year=year) == 3
    assert combined(combiner, steady(0, 1, 2, dates=needed), year=year) == pytest.approx(1)


@pytest.mark.parametrize("combiner", ["mse_weights", "best_k(1)", "rotation", "stacking"])
def test_one_lucky_error_wins_nothing(combiner):
    assert combined(combiner, [[NAN] * 7 + [0], [1] * 8], [1, 2]) == pytest.approx(2)


def test_intercept_correction_adds_each_cells_newest_error():
    errors = [[1, 2, 4], [3, -1, NAN], [NAN, NAN, NAN]]
    assert combined("intercept_correction", errors).tolist() == [5, 1, 6]
    assert combined("intercept_correction(2)", errors).tolist() == [4, 3, 6]
    assert combined("intercept_correction", steady(1, 1, 1, dates=0)).tolist() == TODAY


def test_stacking_cancels_opposite_errors():
    # 3/4 and 1/4 make no error. The third cell would need a negative weight to matter.
    errors = [[1, -1] * 4, [-3, 3] * 4, [1] * 8]
    assert combined("stacking", errors) == pytest.approx(1.25)


def test_stacking_never_goes_short():
    assert combined("stacking", steady(1, 2, 3)) == pytest.approx(1)


def test_stacking_counts_a_failed_forecast_as_the_others_mean():
    errors = [[1, -1] * 4 + [0], [-3, 3] * 4 + [NAN]]
    assert combined("stacking", errors, [1, 2]) == pytest.approx(1.25)


def test_stacking_over_a_window():
    errors = [[0] * 6 + [2, 2], [5] * 6 + [-2, -2]]
    assert combined("stacking(window=2)", errors, [1, 2]) == pytest.approx(1.5)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e8])
def test_stacking_matches_least_squares_on_all_cells_at_once(scale):
    rng = np.random.default_rng(0)
    actual, today = scale * rng.normal(size=150), rng.normal(size=120)
    errors = scale * rng.normal(size=(120, 150))
    expected = nnls((actual - errors).T / scale, actual / scale)[0] @ today
    assert combined("stacking(sum_to_one=False)", errors, today, actual) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_stacking_matches_a_search_of_every_subset(seed):
    rng = np.random.default_rng(seed)
    errors, today = rng.normal(size=(6, 20)) + 2 * rng.normal(size=20), rng.normal(size=6)
    fits = []
    for some in map(np.array, itertools.product([True, False], repeat=6)):
        weights = np.linalg.solve(errors[some] @ errors[some].T, np.ones(some.sum()))
        if some.any() and (weights >= 0).all():
            fits.append((1 / weights.sum(), weights @ today[some] / weights.sum()))
    assert combined("stacking", errors, today) == pytest.approx(min(fits)[1])
