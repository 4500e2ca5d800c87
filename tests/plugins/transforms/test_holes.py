import numpy as np
import pytest

import macrogrid as mg
from small_panels import panel_of, transformed

NAN = np.nan


def test_balanced_names_what_it_drops_and_keeps_its_choice():
    values = {"a": [NAN, 1, 2, NAN], "b": [NAN, NAN, 2, 3]}
    early = panel_of({name: column[:3] for name, column in values.items()})
    with pytest.warns(mg.Notice, match="series: b"):
        assert list(transformed("balanced", early, panel_of(values))) == ["a"]
    with pytest.raises(mg.MacrogridError, match="Every series has holes"):
        transformed("balanced", panel_of(values))


def test_neighbours_fills_holes_and_the_edge_but_invents_no_past():
    column = [NAN, 1, NAN, 3, NAN, NAN, 7, NAN]
    filled = transformed("neighbours(series='a')", panel_of({"a": column, "b": column}))
    np.testing.assert_array_equal(filled.a, [NAN, 1, 2, 3, 5, 5, 7, 7])
    np.testing.assert_array_equal(filled.b, column)
