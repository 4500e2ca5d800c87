"""Evaluators with a value at each date, and their figures."""

import io

import numpy as np
import pytest

import macrogrid as mg
from races import grid_of, noisy, with_errors

TABLE = with_errors({"base": [2, 2, 2, 2], "a": [1, 3, np.nan, 1]})


def path_of(evaluator, table=TABLE):
    rows = mg.evaluate(table, evaluator).query("learner == 'a'")
    return dict(zip(rows["date"].dt.month, rows["value"], strict=True))


def test_cumulative_error():
    assert path_of("cumulative_error") == pytest.approx({1: 1, 2: 10, 4: 11})
    assert path_of("cumulative_error(relative=True)") == pytest.approx({1: -3, 2: 2, 4: -1})


def test_rolling_scores_full_windows_only():
    assert path_of("rolling(mae, 2)") == pytest.approx({2: 2})
    with pytest.warns(mg.Notice, match="too few for a window of 60"):
        assert mg.evaluate(TABLE, "rolling(mae, 60)").empty
    with pytest.raises(mg.MacrogridError, match="one score a cell"):
        mg.evaluate(TABLE, "rolling(best)")


@pytest.mark.parametrize("name", ["predictive_loss", "relative_mse", "dm"])
def test_rolling_equals_the_score_of_its_window(name):
    rolled = mg.evaluate(noisy(), f"rolling({name})").query("learner == 'bad'").set_index("date")
    whole = mg.evaluate(noisy(), name, start="2001-07", end="2006-06").iloc[2]
    assert rolled.loc["2006-06", "n":].tolist() == pytest.approx(whole["n":].tolist())


def test_against_outcome_draws_the_outcome_the_winner_and_the_benchmark():
    drawn = mg.figure(noisy(), "against_outcome")
    assert [text.get_text() for text in drawn.legends[0].texts] == ["outcome", "good", "base"]
    good = noisy().query("learner == 'good'")
    assert drawn.axes[0].lines[1].get_ydata() == pytest.approx(good["forecast"].to_numpy())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["fluctuation", "rolling"])
def test_users_text_is_not_mathematics(name):
    table = noisy(spreads={"$\\oops$": 1, "_hidden": 1, "$a_$": 1}, target="$\\frac$")
    drawn = mg.figure(table, name)
    drawn.savefig(io.BytesIO(), format="svg")
    assert any("_hidden" in text.get_text() for text in drawn.legends[0].texts)


def test_a_large_race_draws_its_first_panels_and_says_so():
    drawn = mg.figure(grid_of(targets=3), "cumulative_error(lines=2, panels=4)")
    assert "first 4 of 6" in drawn.get_suptitle()
    assert [len(axis.lines) <= 3 for axis in drawn.axes] == [True] * 4


def test_a_line_breaks_at_excluded_dates():
    line = mg.figure(noisy(), "cumulative_error", exclude=["2003"]).axes[0].lines[0]
    assert np.isnan(line.get_ydata()).sum() == 1
