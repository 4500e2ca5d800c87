import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

import macrogrid as mg
from data_files import assert_levels, frame, fred_md_text, refusal, written
from helpers import made_panel, shared

OLD = frame("2019-10", RPI=[1, 2, 3, 100], VXOCLSx=[5, 6, 7, 8])
NEW = frame("2019-10", RPI=[1, 2, 3, 105, 9], VIXCLSx=[5, 6, 7, 8, np.nan])
JANUARY, FEBRUARY = pd.Period("2020-01"), pd.Period("2020-02")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "vintages"
    written(folder, fred_md_text(OLD, [5, 1]), "2020-02.csv")
    written(folder, fred_md_text(NEW, [6, 2]) + ",,\n", "FRED-MD_2020m03.csv")
    written(folder, "id,tcode\n1,5\n", "appendix 2020-01.csv")
    written(folder, fred_md_text(frame("2019Q1", GDPC1=[1, 2, 3, 4])), "2020-03-QD.csv")
    return folder


def test_one_file_keeps_its_newest_month(folder):
    panel = mg.load(folder / "FRED-MD_2020m03.csv")
    assert_levels(panel, NEW)
    assert panel.tcodes.to_dict() == {"RPI": 6, "VIXCLSx": 2}
    assert (panel.format, panel.groups) == ("FRED-MD", {"RPI": "output", "VIXCLSx": "stocks"})


def test_the_quarterly_layout(folder):
    panel = mg.load(folder / "2020-03-QD.csv")
    assert (panel.format, panel.year, panel.groups) == ("FRED-QD", 4, {"GDPC1": "nipa"})
    assert list(mg.load(folder, source="fred_qd").releases) == [pd.Period("2019Q4")]


def test_a_bad_code(tmp_path):
    assert "code of VXOCLSx is '8'" in refusal(written(tmp_path, fred_md_text(OLD, [5, 8])))


@pytest.mark.parametrize("form", ["folder", "zip", "list"])
def test_each_origin_has_its_own_numbers_names_and_codes(folder, form):
    data = {
        "folder": folder,
        "zip": shutil.make_archive(folder, "zip", folder),
        "list": [folder / "FRED-MD_2020m03.csv", folder / "2020-02.csv"],
    }[form]
    vintages = pickle.loads(pickle.dumps(mg.load(data)))
    assert list(vintages.releases) == [JANUARY, FEBRUARY]
    assert_levels(vintages, NEW)
    assert_levels(vintages.at(JANUARY), OLD)
    assert vintages.at(JANUARY).tcodes.to_dict() == {"RPI": 5, "VXOCLSx": 1}
    assert vintages.digest() == mg.load(folder).digest()


def test_an_origin_takes_the_earliest_vintage_that_ends_there(folder):
    written(folder, fred_md_text(NEW * 2), "2020-04.csv")
    vintages = mg.load(folder)
    assert_levels(vintages.at(FEBRUARY), NEW)
    assert_levels(vintages, NEW * 2)


def test_a_vintage_is_read_only_when_needed(folder):
    written(folder, fred_md_text(OLD).replace("100.0", "oops"), "2020-02.csv")
    vintages = mg.load(folder)
    with pytest.raises(mg.MacrogridError, match=r"2020-02\.csv: 'oops' at line 6"):
        vintages.at(JANUARY)


def test_a_changed_file_is_read_again(folder):
    before = mg.load(folder)
    before.at(JANUARY)
    written(folder, fred_md_text(OLD + 1), "2020-02.csv")
    after = mg.load(folder)
    assert_levels(after.at(JANUARY), OLD + 1)
    assert after.releases[JANUARY].digest != before.releases[JANUARY].digest
    assert after.releases[FEBRUARY].digest == before.releases[FEBRUARY].digest


def test_a_vintage_saved_again_by_a_spreadsheet(folder):
    text = fred_md_text(OLD[::-1]).replace("/20", "/").replace(",", ";")
    written(folder, text, "2020-02.csv", "utf-16")
    assert_levels(mg.load(folder).at(JANUARY), OLD)


def test_a_failed_download_among_the_vintages(folder):
    written(folder, "<html>Not found</html>", "2020-01.csv")
    assert refusal(folder).startswith("2020-01.csv: ")


def test_one_vintage_of_a_folder(folder):
    assert_levels(mg.load(folder, vintage="2020-02"), OLD)
    assert_levels(mg.load(folder, vintage="current"), NEW)


def test_shaped_vintages_stay_real_time(folder):
    vintages = mg.load(folder, derive={"half": "RPI / 2"}, series=["half", "VIXCLSx"])
    assert_levels(vintages.at(JANUARY), frame("2019-10", half=[0.5, 1, 1.5, 50]))
    assert vintages.releases[JANUARY].digest != mg.load(folder).releases[JANUARY].digest


def test_joined_vintages_see_nothing_after_their_origin(folder):
    joined = mg.load([folder, frame("2019-12", x=[1, 2, 3, 4])])
    assert_levels(joined.at(JANUARY), OLD.assign(x=[np.nan, np.nan, 1, 2]))
    assert "no vintages" in joined.notes[-1]


def test_vintages_of_any_table(tmp_path):
    written(tmp_path, OLD.to_csv(), "panel_2020-02.csv")
    written(tmp_path, NEW.to_csv(), "panel_2020-03.csv")
    assert_levels(mg.load(tmp_path).at(JANUARY), OLD)
    written(tmp_path, NEW.to_csv(), "other_2020-03.csv")
    assert "not a set of vintages" in refusal(tmp_path)


def test_a_race_sees_no_revision(tmp_path):
    levels = made_panel(periods=60, series=2).levels
    for size in (58, 59, 60):
        revised = levels[:size] * np.where(np.arange(size) == 57, size / 58, 1)[:, None]
        written(tmp_path, fred_md_text(revised), f"{levels.index[size - 1] + 1}.csv")
    result = mg.run(data=tmp_path, targets=["s0"], learners=["naive"], jobs=1)
    first = np.log(levels["s0"].iloc[57] / levels["s0"].iloc[56])
    assert result.forecasts["forecast"].iloc[0] == pytest.approx(first)


def test_every_real_vintage_equals_a_plain_reading():
    files = [
        *shared("data/fred-md").glob("*[0-9D].csv"),
        *shared("data/fred-qd").glob("*[0-9D].csv"),
    ]
    assert len(files) == 26
    for file in files:
        raw = pd.read_csv(file, index_col=0, dtype=str).dropna(how="all")
        panel = mg.load(file)
        assert list(panel.levels) == list(raw) == list(panel.groups) == list(panel.tcodes.index)
        np.testing.assert_array_equal(panel.levels, raw[raw.index.str.contains("/")].astype(float))


def test_a_real_time_race_on_thirteen_vintages():
    dates = {"start": "2017-03", "end": "2018-03"}
    result = mg.run(
        data=shared("data/fred-md"), targets=["INDPRO"], learners=["ar"], jobs=1, **dates
    )
    assert len(result.forecasts.dropna()) == 13
    assert result.failures.empty
