import numpy as np
import pytest

import macrogrid as mg


def test_khans_predictors_and_errors_have_their_moments():
    panel = mg.load(
        "khan_dgp(observations=10000, predictors=4, active=2, correlation=0.9, "
        "autocorrelation=0.5, variances=(0.1, 0.3))"
    )
    x = panel.levels.drop(columns="y")
    distances = np.abs(np.subtract.outer(range(4), range(4)))
    assert x.cov().to_numpy() == pytest.approx(0.9**distances, abs=0.05)
    errors = panel.levels["y"] - x["x1"] - x["x2"]
    shocks = errors - 0.5 * errors.shift()
    assert errors.autocorr() == pytest.approx(0.5, abs=0.03)
    assert [shocks[:5000].var(), shocks[5000:].var()] == pytest.approx([0.1, 0.3], rel=0.07)
    assert list(panel.groups.values()) == ["target", "active", "active", "inactive", "inactive"]


@pytest.mark.parametrize(
    ("design", "slopes"), [(1, [1, 0, 2, 5]), (2, [0, 0, 0, 5]), (3, [1, 0, 0.7, 0])]
)
def test_the_truth_drives_the_next_outcome(design, slopes):
    source = mg.resolve("source", f"tu_gao_dgp({design}, observations=5000, predictors=3)")
    panel = source.draw(np.random.default_rng(4))
    drivers, told = source.truth(np.random.default_rng(4))
    assert told.tolist() == slopes
    assert (panel.levels["y"].shift(-1) - drivers @ slopes).std() == pytest.approx(1, abs=0.04)
    assert drivers[2].equals(drivers[0].shift().fillna(drivers[2])) == (design == 3)


def test_a_factors_strength_sets_its_loadings():
    source = mg.resolve(
        "source", "tu_gao_dgp(1, (1, 0.5, 1, 1), observations=1000, predictors=900)"
    )
    x = source.draw(np.random.default_rng(0)).levels.to_numpy()[:, 1:]
    drivers = source.truth(np.random.default_rng(0))[0].to_numpy()
    loadings, squares, *_ = np.linalg.lstsq(drivers, x)
    assert loadings.var(axis=1) == pytest.approx([3, 2 / 30, 1, 0.7], rel=0.15)
    noise = np.sqrt(squares / len(x))
    assert [noise.min(), noise.max()] == pytest.approx([0.1, 0.5], rel=0.1)


@pytest.mark.parametrize(
    ("source", "cause"),
    [("khan_dgp(predictors=10)", "active is 15"), ("tu_gao_dgp(3, (1, 1, 1))", "give 2 strengths")],
)
def test_impossible_designs_are_refused(source, cause):
    with pytest.raises(mg.MacrogridError, match=cause):
        mg.resolve("source", source)
