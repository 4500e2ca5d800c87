"""Small data files, written as the tests need them."""

import numpy as np
import pandas as pd
import pytest

import macrogrid as mg


def written(folder, content, name="data.csv", encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def workbook(folder, name="data.xlsx", **sheets):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    with xlsxwriter.Workbook(folder / name, {"default_date_format": "yyyy-mm-dd"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return folder / name


def frame(start, **series):
    """Levels from `start`, whose spelling gives their frequency."""
    size = len(next(iter(series.values())))
    return pd.DataFrame(series, pd.period_range(pd.Period(start), periods=size), dtype=float)


def assert_levels(panel, expected):
    assert list(panel.levels) == list(expected)
    assert panel.periods.equals(expected.index)
    np.testing.assert_allclose(panel.levels, expected, rtol=1e-12)


def refusal(data, **settings):
    with pytest.raises(mg.MacrogridError) as raised:
        mg.load(data, **settings)
    return str(raised.value)


def fred_md_text(levels, codes=None):
    """`levels` in FRED-MD's layout, or FRED-QD's if they are quarterly."""
    codes = ",".join(map(str, codes or [5] * levels.shape[1]))
    quarterly = levels.index.freqstr.startswith("Q")
    extra = f"factors{',1' * levels.shape[1]}\ntransform" if quarterly else "Transform:"
    dates = [f"{month.month}/1/{month.year}" for month in levels.index.asfreq("M")]
    body = levels.set_axis(dates).to_csv(header=False, lineterminator="\n")
    return f"sasdate,{','.join(levels)}\n{extra},{codes}\n{body}"


PX = """CHARSET="ANSI";
CODEPAGE="windows-1250";
NOTE="a; b = c";
STUB="SPOL";
STUB[en]="SEX";
HEADING="ČETRTLETJE";
HEADING[en]="QUARTER";
VALUES("SPOL")="Moški","Žen"
"ske";
VALUES[en]("SEX")="Men","Women";
VALUES("ČETRTLETJE")="20191","20192",
"20193","20194";
CODES("SPOL")="1","2";
DATA=
1.5 "-" "..." -2.5
5 6
"." 8;
"""
