"""The sources `eurostat`, `oecd`, `wdi` and `fred`, and every sample file with no settings."""

import numpy as np
import pytest

import macrogrid as mg
from data_files import assert_levels, frame, refusal, written
from helpers import shared


def test_eurostat_bulk(tmp_path):
    text = "unit,geo\\time\t2020 \t2019 \nPC,SI\t1.5 p\t: c\nPC,AT\t2 bu\t3 \nEUR,AT\t4 \t5 \n"
    path = written(tmp_path, text, "a.tsv")
    assert_levels(mg.load(path, unit="PC"), frame("2019", SI=[np.nan, 1.5], AT=[3, 2]))
    assert "2 fields on line 4" in refusal(written(tmp_path, text[:-4], "a.tsv"))


def test_oecd_with_two_frequencies(tmp_path):
    rows = [("A", "2019", 9), ("Q", "2019-Q1", 1), ("Q", "2019-Q2", 2)]
    text = "LOCATION,Country,INDICATOR,FREQUENCY,TIME,Value,Flag Codes\n" + "".join(
        f"{code},{name},GDP,{frequency},{time},{value},\n"
        for code, name in (("SVN", "Slovenia"), ("AUT", "Austria"))
        for frequency, time, value in rows
    )
    path = written(tmp_path, text)
    assert "frequency='Q'" in refusal(path)
    assert_levels(mg.load(path, frequency="Q"), frame("2019Q1", SVN=[1, 2], AUT=[1, 2]))
    assert_levels(mg.load(path, frequency="A", country="Slovenia"), frame("2019", GDP=[9]))


def test_wdi_by_code_or_name(tmp_path):
    path = written(
        tmp_path,
        "Series Name,Series Code,Country Name,Country Code,2019 [YR2019],2020 [YR2020]\n"
        "People,SP.POP,Pakistan,PAK,1,2\nOutput,NY.GDP,Pakistan,PAK,3,..\n"
        "People,SP.POP,Peru,PER,5,6\n,,,,,\nLast Updated: 04/08/2022,,,,,\n",
    )
    panel = mg.load(path, country="Pakistan")
    assert_levels(panel, frame("2019", **{"SP.POP": [1, 2], "NY.GDP": [3, np.nan]}))
    assert "Output" in panel.descriptions["NY.GDP"]
    assert list(mg.load(path, indicator="SP.POP").levels) == ["PAK", "PER"]


def test_an_old_fred_file_is_named_by_its_file(tmp_path):
    path = written(tmp_path, "DATE,VALUE\n2019-03-01,3\n2019-02-01,.\n2019-01-01,1\n", "UNRATE.csv")
    assert_levels(mg.load(path), frame("2019-01", UNRATE=[1, np.nan, 3]))


@pytest.mark.parametrize(
    ("name", "series", "first", "last", "a_value"),
    [
        ("fred/RSAFS.csv", 1, "1992-01", "2025-11", 735904),
        ("fred/variants/MCUMFN.csv", 1, "1972-01", "2015-09", 76.6),
        ("fred/variants/DEXCAUS.csv", 1, "1971-01-04", "2019-05-31", 1.3523),
        ("slovenia/UMEdata20002018.csv", 57, "2000Q1", "2018Q4", 84467.4),
        ("slovenia/surs_0762003S_labour_force.px", 630, "2008Q1", "2024Q4", 3.3),
        ("slovenia/surs_0714611S_vacancies.PX", 114, "2008Q1", "2024Q4", 2.4),
        ("slovenia/surs_0700992S_employment_monthly.PX", 117, "2010-01", "2025-01", 4413),
        ("slovenia/surs_0301935S_gdp_annual.PX", 140, "1995", "2024", 103.077525),
        ("slovenia/sistat_H281S_inflation.xlsx", 1, "2008-01", "2024-12", 102),
        ("slovenia/sistat_construction_costs.csv", 3, "2010Q1", "2020Q4", 114.9),
        ("slovenia/eurostat_gdp_annual.tsv", 84, "2010", "2021", 7816.6),
        ("slovenia/namq_10_gdp_1_Data.csv", 30, "2005Q1", "2016Q4", 84546.2),
        ("slovenia/prc_hpi_q_linear.csv", 429, "2005Q1", "2023Q4", 96.33),
        ("slovenia/DP_LIVE_21082023090139698.csv", 50, "1952Q1", "2023Q2", 126.4467),
        ("wdi/API_PAK_DS2_en_excel_v2_572.xls", 1496, "1960", "2023", 100),
        ("wdi/API_NY.GDP.MKTP.KD.ZG_DS2_en_csv_v2.csv", 264, "1961", "2015", 1.361381815657),
        ("wdi/databank_population.csv", 17, "1960", "2020", 10276477),
    ],
)
def test_real_files_need_no_settings(name, series, first, last, a_value):
    panel = mg.load(shared(f"data/{name}"))
    assert repr(panel) == f"<Panel: {series} series, {first}..{last}>"
    assert a_value in panel.levels.to_numpy()


def test_real_files_that_need_a_word():
    assert "line 1528" in refusal(shared("data/slovenia/une_rt_q.tsv"))
    panel = mg.load(shared("data/slovenia/oecd_gdp.csv"), location="SVN", frequency="Q")
    assert (str(panel.periods[0]), str(panel.periods[-1])) == ("1995Q1", "2023Q1")
