import attrs
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.decomposition import PCA
from sklearn.linear_model import lars_path

import macrogrid as mg
from macrogrid.testing import Kit, sample_panel

NAMES = ["group_factors", "hamilton", "squared_factors", "targeted", "volatility"]
PANEL = sample_panel(periods=121, freq="Q")
LEVELS, GROWTH = PANEL.levels[1:], np.log(PANEL.levels).diff()[1:]
LABEL = (GROWTH["s3"] - 0.3 * GROWTH["s8"] + 0.8 * GROWTH["s0"].shift(-1)).to_numpy()


def inputs(levels=LEVELS):
    return mg.Inputs(
        periods=GROWTH.index,
        year=4,
        groups=PANEL.groups,
        panel=lambda: GROWTH,
        levels=lambda: levels,
        target=mg.Target("s0", GROWTH["s0"].to_numpy(), LEVELS["s0"].to_numpy()),
        label=LABEL,
    )


def built(block, known=None):
    known = known or inputs()
    columns = mg.resolve("block", block).fit(known)(known)
    return pd.DataFrame(columns.values, known.periods, columns.names)


def components(table, count):
    return PCA(count).fit_transform((table - table.mean()) / table.std(ddof=0))


@pytest.fixture(scope="module")
def kit():
    with Kit() as kit:
        yield kit


@pytest.mark.parametrize("name", [*NAMES, "targeted(rule='hard')"])
def test_conforms(kit, name):
    kit.assert_conforms("block", name)


def test_they_join_the_built_in_blocks():
    features = "F(of=targeted(count=5))-" + "-".join(NAMES)
    design = mg.design(data=PANEL, target="s0", features=features, origin="2025Q1")
    assert design.columns.is_unique
    assert np.isfinite(design.iloc[-1]).all()


def test_squared_factors():
    np.testing.assert_allclose(built("squared_factors"), components(GROWTH, 3) ** 2, atol=1e-9)


def test_group_factors():
    ours = built("group_factors(lags=2)")
    assert list(ours) == ["g0_F1_lag0", "g0_F1_lag1", "g1_F1_lag0", "g1_F1_lag1"]
    expected = components(GROWTH.iloc[:, 1::2], 1)[:, 0]
    np.testing.assert_allclose(ours["g1_F1_lag0"].abs(), abs(expected), atol=1e-9)
    with pytest.raises(mg.MacrogridError, match="have groups"):
        built("group_factors", attrs.evolve(inputs(), groups={}))


def test_volatility():
    ours = built("volatility(periods=6)")["volatility_s2"]
    assert ours[:5].isna().all()
    assert ours.iloc[-1] == pytest.approx(np.std(GROWTH["s2"].to_numpy()[-6:], ddof=1))


@pytest.mark.parametrize("logs", [True, False])
def test_hamilton_is_the_residual_of_his_regression(logs):
    y = np.log(LEVELS["s1"]) if logs else LEVELS["s1"]
    expected = sm.OLS(y, sm.add_constant(y.shift([8, 9, 10, 11])), missing="drop").fit().resid
    ours = built(f"hamilton(logs={logs})")["cycle_s1"].dropna()
    np.testing.assert_allclose(ours, expected, atol=1e-9)


def test_hamilton_logs_growing_series_and_loses_no_rows_to_young_ones():
    walk = np.random.default_rng(0).normal(size=120).cumsum()
    levels = LEVELS.assign(s0=np.exp(0.2 * walk), s1=walk - walk.min() + 0.01)
    levels.iloc[:60, 2] = levels.iloc[:115, 3] = levels.iloc[-1, 4] = np.nan
    ours, logged, plain = (
        built(f"hamilton(logs={logs})", inputs(levels)) for logs in (None, True, False)
    )
    assert ours["cycle_s0"].equals(logged["cycle_s0"])
    assert ours["cycle_s1"].equals(plain["cycle_s1"])
    assert len(ours.dropna()) == 120 - 11


def test_the_hard_rule_keeps_the_significant_series():
    own = sm.add_constant(GROWTH["s0"].shift([0, 1, 2, 3]))
    fits = {
        name: sm.OLS(LABEL, own.assign(x=GROWTH[name]), missing="drop").fit()
        for name in GROWTH.columns[1:]
    }
    sizes = pd.Series({name: abs(fit.tvalues["x"]) for name, fit in fits.items()})
    expected = sizes[sizes >= 2].sort_values(ascending=False).index
    assert 1 < len(expected) < 11
    assert list(built("targeted(rule='hard', threshold=2)")) == [f"targeted_{n}" for n in expected]
    assert list(built("targeted(rule='hard', threshold=99)")) == [f"targeted_{expected[0]}"]


def test_the_soft_rule_is_least_angle_regression_on_augmented_data():
    x, y = GROWTH[:-1] - GROWTH[:-1].mean(), LABEL[:-1] - LABEL[:-1].mean()
    x = np.vstack([x / np.linalg.norm(x, axis=0), 0.5 * np.eye(12)])
    entered = lars_path(x, np.r_[y, np.zeros(12)])[1][:5]
    assert list(built("targeted(count=5, target_lags=0)")) == [f"targeted_s{n}" for n in entered]
