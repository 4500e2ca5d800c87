import pandas as pd
import pytest

import macrogrid as mg
from data_files import refusal, written


def file_of(folder, dates):
    return written(folder, "date;x\n" + "".join(f"{date};{n}\n" for n, date in enumerate(dates)))


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        ("2019-Q1|2019Q2|Q3 2019|20194", "2019Q1"),
        ("20194|20201", "2019Q4"),
        ("4Q19|2020 I|2020年第二季度|2020:Q3|IV 2020", "2019Q4"),
        ("2019:4|2020:1", "2019Q4"),
        ("2019.4|2020.1", "2019Q4"),
        ("2019-03-31|2019-06-30|2019-09-30", "2019Q1"),
        ("2019-01|2019-04|2019-07", "2019Q1"),
        ("2019M11|201912|1/2020|Feb 2020|Mar-20|2020年4月|2020m5|2020-06*|julij 2020", "2019-11"),
        ("2019.09|2019.1|2019.11", "2019-09"),
        ("2019-4|2019-5", "2019-04"),
        ("2019-11-29|2019-12-31T00:00:00|31 Jan 2020|Feb 28, 2020|31.3.2020|20200430", "2019-11"),
        ("43770|43800|43831", "2019-11"),
        ("1/11/2019|1/12/2019|1/1/2020", "2019-11"),
        ("11/1/2019|12/1/2019|1/1/2020", "2019-11"),
        ("19-11-01|19-12-01|20-01-01", "2019-11"),
        ("12/1/99|1/1/00|2/1/00", "1999-12"),
        ("12/02/2020|13/02/2020", "2020-02-12"),
        ("1999|2000.0|2001 [YR2001]|2002年", "1999"),
        ("1/1/2019|1/1/2020|1/1/2021", "2019"),
    ],
)
def test_spellings(tmp_path, dates, first):
    dates = dates.split("|")
    levels = mg.load(file_of(tmp_path, dates)).levels
    assert levels.index.equals(pd.period_range(pd.Period(first), periods=len(dates)))
    assert levels["x"].tolist() == list(range(len(dates)))


@pytest.mark.parametrize(("first", "last"), [("1959-01", "2017-12"), ("1925-01", "2020-12")])
def test_a_lost_century(tmp_path, first, last):
    months = pd.period_range(first, last, freq="M")
    dates = [f"{month.month}/1/{month.year % 100:02}" for month in months]
    assert mg.load(file_of(tmp_path, dates)).periods.equals(months)


def test_days_or_months_is_not_guessed(tmp_path):
    path = file_of(tmp_path, ["01/01/2020", "01/02/2020", "01/03/2020"])
    assert "'01/02/2020' at line 3, column 1 ('date') is ambiguous" in refusal(path)
    assert str(mg.load(path, dates="dmy").periods[-1]) == "2020-03"
    assert str(mg.load(path, dates="mdy").periods[-1]) == "2020-01-03"


def test_both_orders_in_one_column(tmp_path):
    path = file_of(tmp_path, ["13/01/2020", "14/01/2020", "01/15/2020"])
    assert "'01/15/2020' at line 4" in refusal(path)


def test_weeks_end_on_their_dates(tmp_path):
    periods = mg.load(file_of(tmp_path, ["2020-01-04", "2020-01-11", "2020-01-25"])).periods
    assert (periods.freqstr, len(periods)) == ("W-SAT", 4)


def test_a_stray_date_does_not_change_the_frequency(tmp_path):
    months = [f"2019-{month:02}-01" for month in range(1, 13)]
    assert "given twice for 2019-03" in refusal(file_of(tmp_path, [*months, "2019-03-15"]))


def test_a_message_that_asks_for_a_setting_says_where_it_goes(tmp_path):
    message = refusal(written(tmp_path, "date,x\n1/2/2019,1\n", "mine.csv"))
    assert message.endswith("write the data as table('mine.csv', key=value).")
