import numpy as np
import pandas as pd
import pytest

import macrogrid as mg

pytestmark = pytest.mark.filterwarnings("ignore::macrogrid.Notice")


def run_on(values, **keys):
    levels = pd.DataFrame(values, pd.period_range("2000Q1", periods=len(values), freq="Q"))
    panel = mg.Panel(levels.add_prefix("s"), {f"s{name}": 1 for name in levels})
    keys = {"transforms": [], "learners": ["naive"], "start": str(levels.index[-1])} | keys
    return mg.run(data=panel, targets=["s0"], jobs=1, **keys)


def test_a_case_worked_by_hand():
    # Three copies of one pattern and one orthogonal to it: eigenvalues 3 and 1, with N=4 and T=8.
    first, second = [1, -1] * 4, [1, 1, -1, -1] * 2
    table = run_on(np.array([first, first, first, second], dtype=float).T).evaluate("bai_ng")
    [row] = table.itertuples()
    assert (row.factors, row.explained, row.ratio) == pytest.approx((1, 3 / 4, 3))
    assert row.ic1 == pytest.approx(np.log(1 / 4) + 12 / 32 * np.log(32 / 12))
    assert row.ic2 == pytest.approx(np.log(1 / 4) + 12 / 32 * np.log(4))
    assert row.ic3 == pytest.approx(np.log(1 / 4) + np.log(4) / 4)


def test_three_factors_are_found_in_each_distinct_panel():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(100, 3)) @ rng.normal(size=(3, 60)) + rng.normal(size=(100, 60))
    grids = [{"name": "a"}, {"name": "same"}, {"name": "b", "sample_start": "2002Q1"}]
    table = run_on(values, grids=grids).evaluate("bai_ng(6)")
    chosen = table[table["chosen_by"] != ""][["grid", "factors", "chosen_by"]]
    assert chosen.to_numpy().tolist() == [[name, 3, "ic1 ic2 ic3 ratio"] for name in "ab"]


def test_a_bare_table_is_refused():
    forecasts = run_on(np.random.default_rng(0).normal(size=(20, 3))).forecasts
    with pytest.raises(mg.MacrogridError, match="needs a run's panel"):
        mg.evaluate(forecasts, "bai_ng")
