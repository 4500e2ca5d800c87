import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import macrogrid as mg
from helpers import made_inputs, made_panel, shared

LEVELS = made_panel(80, 10).levels.iloc[1:]
PANEL = np.log(made_panel(80, 10).levels).diff().iloc[1:]
BLOCKS = [
    *["F", "X", "MARX", "MAF", "Level", "lagged_panel(2)", "preselection"],
    *["F(lags=2, of=lagged_panel(3))", "F(of=preselection(0.3))"],
]


def inputs_of(panel=PANEL, levels=None):
    return made_inputs(panel, "s0", panel.s0.shift(-1).to_numpy(), levels=levels)


def table(written, inputs=None, later=None):
    inputs = inputs or inputs_of()
    columns = mg.resolve("block", written).fit(inputs)(later or inputs)
    assert len(columns.series) == len(columns.lags) == len(columns.names)
    return pd.DataFrame(columns.values, (later or inputs).periods, columns.names)


def assert_same_but_for_sign(found, expected):
    found = np.asarray(found)
    np.testing.assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=1e-9)


def scores(x, count):
    return PCA(count).fit_transform((x - x.mean()) / x.std(ddof=0))


@pytest.mark.parametrize("written", BLOCKS)
def test_history_is_exact(written):
    incomplete = table(written).isna().any(axis=1).sum()
    assert incomplete == mg.resolve("block", written).history(12)


@pytest.mark.parametrize("written", BLOCKS)
def test_once_fitted_a_row_ignores_later_rows_and_the_order_of_columns(written):
    assert mg.resolve("block", written).causal
    early = inputs_of(PANEL.iloc[:50])
    longer = table(written, early, inputs_of())
    pd.testing.assert_frame_equal(longer.iloc[:50], table(written, early), check_exact=True)
    reversed_ = table(written, inputs_of(PANEL.iloc[:50, ::-1]), inputs_of(PANEL.iloc[:, ::-1]))
    pd.testing.assert_frame_equal(reversed_, longer, check_like=True, atol=1e-10)


@pytest.mark.parametrize("written", BLOCKS)
def test_constant_and_collinear_series_do_no_harm(written):
    awkward = PANEL.iloc[:20, :2].assign(flat=0.1, twin=PANEL.s1 * 2)
    assert np.isfinite(table(written, inputs_of(awkward)).iloc[-1]).all()


def test_names_are_unique_whatever_the_series_are_called():
    inputs = inputs_of(PANEL.rename(columns={"s1": "F1", "s2": "target"}))
    names = [name for written in [*BLOCKS, mg.TargetLags(12)] for name in table(written, inputs)]
    assert len(set(names)) == len(names)


def test_factors_are_lagged_principal_components():
    factors = table("F(factors=3, lags=2)")
    assert_same_but_for_sign(factors.iloc[:, :3], scores(PANEL, 3))
    np.testing.assert_array_equal(factors.F2_lag1, factors.F2_lag0.shift())


def test_factors_stop_at_the_rank():
    assert list(
        table("F(lags=1)", inputs_of(PANEL[["s0", "s1"]].assign(sum=PANEL.s0 + PANEL.s1)))
    ) == [
        "F1_lag0",
        "F2_lag0",
    ]


def test_factors_are_estimated_on_complete_rows():
    panel = PANEL.copy()
    panel.iloc[5, 3] = np.nan
    factors = table("F(2, lags=1)", inputs_of(panel))
    assert_same_but_for_sign(factors.dropna(), scores(panel.dropna(), 2))
    with pytest.raises(mg.MacrogridError, match="`em` or `balanced`"):
        table("F", inputs_of(PANEL.assign(empty=np.nan)))


def test_factors_of_another_block():
    stacked = pd.concat([PANEL, PANEL.shift().add_suffix("_")], axis=1).dropna()
    assert_same_but_for_sign(table("F(2, 1, lagged_panel)").dropna(), scores(stacked, 2))
    assert mg.resolve("block", "F(of=preselection)").scope == "label"


def test_sharing_a_decomposition_changes_nothing():
    inputs = inputs_of()
    for written in [
        "F(8)",
        "F(3, lags=2)",
        "F(3, of=lagged_panel)",
        "MARX(3)",
        "MARX",
        "MAF(3)",
        "MAF",
    ]:
        assert table(written, inputs).equals(table(written))


def test_x_and_marx():
    np.testing.assert_array_equal(table("X").X_s3_lag11, PANEL.s3.shift(11))
    marx = table("MARX")
    assert marx.shape[1] == 11 * 12
    np.testing.assert_array_equal(marx.MARX_s3_1, PANEL.s3)
    np.testing.assert_allclose(marx.MARX_s3_12, PANEL.s3.rolling(12).mean())
    np.testing.assert_allclose(marx.target_MARX_5, PANEL.s0.rolling(5).mean())


def test_maf_is_the_components_of_each_series_own_lags():
    panel = PANEL.copy()
    panel.iloc[30, 3] = np.nan
    maf = table("MAF(lags=4)", inputs_of(panel))
    for series, stem in [("s3", "MAF_s3"), ("s0", "target_MAF")]:
        lags = panel[series].shift(range(5)).dropna()
        found = maf[[f"{stem}_1", f"{stem}_2"]].dropna()
        assert_same_but_for_sign(found, PCA(2).fit_transform(lags))


def test_level_fills_holes_and_adds_the_target():
    levels = pd.DataFrame({"a": [np.nan, 2, np.nan, 4], "none": np.nan}, PANEL.index[:4])
    target = mg.Target("y", np.zeros(4), np.array([7, 8, 9, np.nan]))
    inputs = mg.Inputs(
        periods=levels.index, year=12, panel=None, levels=lambda: levels, target=target
    )
    assert table("Level", inputs).to_dict("list") == {
        "Level_a": [2, 2, 2, 4],
        "Level_y": [7, 8, 9, 9],
    }
    assert table("Level", inputs_of(levels=LEVELS)).shape == LEVELS.shape


def test_a_young_series_costs_level_no_rows():
    keys = {"data": shared("data/fred-md/2018-01.csv"), "target": "INDPRO", "origin": "1999-12"}
    design = mg.design(features="F-Level", **keys)
    assert "Level_ACOGNO" in design
    assert len(design) == len(mg.design(features="F", **keys))


def test_preselection_reads_training_rows_alone():
    panel, label = PANEL.copy(), PANEL.s0.shift(-1).mask(np.arange(79) > 40)
    panel.iloc[:10, 4] = np.nan
    inputs, strength = made_inputs(panel, "s0", label.to_numpy()), panel.corrwith(label).abs()
    for threshold in strength.sort_values().rolling(2).mean().dropna():
        kept = table(f"preselection({threshold})", inputs)
        assert list(kept) == [f"selected_{name}" for name in strength.index[strength > threshold]]
    assert list(table("preselection(1.0)", inputs)) == [f"selected_{strength.idxmax()}"]
