import numpy as np
import pandas as pd
import pytest

import macrogrid as mg
from races import grid_of, noisy, table_of


def cells(errors):
    """Cells with constant errors, about an outcome whose variance is 4."""
    actual = np.array([2.0, -2, 2, -2])
    return pd.concat(
        table_of(actual, {learner: actual - error}, scheme=scheme, features=features)
        for (learner, scheme, features), error in errors.items()
    )


def effects(table):
    return {row.effect: (row.pairs, pytest.approx(row.value)) for row in table.itertuples()}


def test_only_cells_that_differ_in_one_thing_are_paired():
    table = cells(
        {
            ("a", "path", "F"): 1,
            ("a", "direct", "F"): 3,
            ("a", "direct", "MARX-F"): 2,
            ("a", "direct", "X-Level"): 9,
            ("b", "direct", "F"): 2,
            ("b", "direct", "F-MARX"): 1,
        }
    )
    assert effects(mg.evaluate(table, "marginal_effects")) == {"path": (1, 2), "MARX": (2, 1)}
    apart = mg.evaluate(table, "marginal_effects(by='learner')").query("effect == 'MARX'")
    assert apart["value"].tolist() == [1.25, 0.75]


@pytest.mark.parametrize(
    ("without", "having", "block"),
    [("F", "F-lagged-panel", "lagged_panel"), ("own(a=-1)", "own(a=-1)-news", "news")],
)
def test_a_hyphen_within_a_block_does_not_split_it(without, having, block):
    table = cells({("a", "direct", without): 2, ("a", "direct", having): 0})
    assert effects(mg.evaluate(table, "marginal_effects")) == {block: (1, 1)}


def test_bands_find_real_effects_only():
    table = mg.evaluate(grid_of(1, (3,), 7, size=400), "marginal_effects(coverage=0.99)")
    found = dict(zip(table["effect"], table["lower"] > 0, strict=True))
    assert found == {"F": False, "MARX": True, "X": False, "path": True}
    assert ((table["p_value"] < 0.01) == (table["lower"] * table["upper"] > 0)).all()


def test_the_figure_has_a_panel_an_effect():
    drawn = mg.figure(grid_of(), "marginal_effects")
    assert {axis.get_title("left") for axis in drawn.axes} == {"F", "MARX", "path"}
    with pytest.raises(mg.MacrogridError, match="differ in one block"):
        mg.figure(noisy(), "marginal_effects")
