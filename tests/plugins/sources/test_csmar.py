import numpy as np
import pytest

import macrogrid as mg
from data_files import assert_levels, frame, refusal, workbook, written
from helpers import shared

VENDOR = [
    ["指标名称", "利差"],
    ["频率", "月"],
    ["2019-03-31", 2],
    ["2019-02-28", 0],
    ["2019-01-31", 1],
]


def test_zero_is_missing_in_winds_workbooks_alone(tmp_path):
    wind = workbook(tmp_path, "a.xlsx", data=[*VENDOR, [], ["数据来源：Wind"]])
    ifind = workbook(tmp_path, "b.xlsx", data=[*VENDOR[:2], ["指标ID", "M1"], *VENDOR[2:]])
    unsigned = workbook(tmp_path, "c.xlsx", data=VENDOR)
    assert_levels(mg.load(wind), frame("2019-01", 利差=[1, np.nan, 2]))
    assert_levels(mg.load(ifind), frame("2019-01", 利差=[1, 0, 2]))
    assert "zeros='missing'" in refusal(unsigned)
    assert_levels(mg.load(unsigned, zeros="zero"), mg.load(ifind).levels)


def test_datasign_needs_a_selection_and_the_side_file_explains_it(tmp_path):
    path = written(tmp_path, "Staper,Datasign,Cpi\n2019-01,A,1\n2019-01,B,7\n2019-02,A,0\n")
    side = "Datasign [数据标识] - A=当月值；B=环比\nCpi [价格] - 点\n"
    written(tmp_path, side, "data[DES][csv].txt", "utf-8-sig")
    assert "A, B (A=当月值；B=环比)" in refusal(path)
    panel = mg.load(path, datasign="A")
    assert_levels(panel, frame("2019-01", Cpi=[1, 0]))
    assert panel.descriptions == {"Cpi": "价格 - 点"}


def test_codes_keep_their_zeros(tmp_path):
    path = written(
        tmp_path, "Stkcd,Trdmnt,R\n000001,2019-01,1\n600000,2019-01,2\n000001,2019-02,3\n"
    )
    assert list(mg.load(path).levels) == ["R.000001", "R.600000"]
    assert_levels(mg.load(path, stkcd=1), frame("2019-01", R=[1, 3]))


@pytest.mark.parametrize(
    "name",
    [
        "quoted.csv",
        "three_headers.xlsx",
        "utf16.txt",
        "gbk.csv",
        "wind_style.xlsx",
        "ifind_style.xlsx",
    ],
)
def test_the_copies_equal_the_clean_file(name):
    clean = mg.load(shared("data/csmar/clean.csv")).levels
    copy = mg.load(shared(f"data/csmar/macro_{name}"))
    assert clean.shape == (278, 12)
    assert_levels(copy, clean.set_axis(copy.levels.columns, axis=1))


def test_the_daily_index_gives_the_monthly_file():
    expected = mg.load(shared("data/csmar/clean_daily_monthly.csv")).levels
    aggregate = {"return": "compound(Retindex)", "realised_volatility": "volatility(Retindex)"}
    levels = mg.load(
        shared("data/csmar/index_daily.csv"), frequency="M", aggregate=aggregate
    ).levels
    assert levels.index.equals(expected.index)
    for name in aggregate:
        np.testing.assert_allclose(levels[f"{name}.000001"], expected[name], atol=1e-9)
