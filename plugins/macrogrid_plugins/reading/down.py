"""Tables whose dates run down a column: wide ones, and long ones with columns of labels."""

import attrs
import numpy as np
import pyarrow as pa

import macrogrid as mg
from macrogrid_plugins.reading import words
from macrogrid_plugins.reading.axis import Dates, Down, Hints, with_years
from macrogrid_plugins.reading.grid import Grid, distinct, is_filled, matches
from macrogrid_plugins.reading.headers import Header, read_header, with_descriptions
from macrogrid_plugins.reading.notation import plain_numbers, read_numbers
from macrogrid_plugins.reading.spellings import spelled
from macrogrid_plugins.reading.table import Dimension, Table


def read_down(grid: Grid, axis: Down, hints: Hints) -> Table:
    rows = grid.used if axis.header is None else grid.used[grid.used > axis.header]
    dates, date_columns = _dates(grid, axis, rows)
    dated = dates.dated
    with_data = np.flatnonzero(dated & (grid.filled[rows] > 1))
    if not len(with_data):
        raise mg.MacrogridError("There are dates, but no numbers beside them.")
    first, last = with_data[0], with_data[-1]
    kept = first + np.flatnonzero(dated[first : last + 1])
    body = rows[kept]
    above = np.append(grid.used[grid.used < rows[0]], rows[:first][~dated[:first]])
    header = read_header(grid, axis, above, body, hints)
    if header.row is not None:
        grid.require_width(body[grid.filled[body] > 1], header.row)

    def place(position: int) -> str:
        return grid.place(rows[position], axis.column, header.names[axis.column])

    undated = first + np.flatnonzero(~dated[first:])
    notes = _skipped(grid, rows[undated], body[-1], axis.column, header, hints)
    periods = dates.periods(kept, place, hints)
    repeats = bool(np.bincount(dates.codes[kept]).max() > 1)
    columns = [column for column in range(grid.width) if column not in date_columns]
    roles = _roles(grid, body, columns, header, hints, repeats)
    if not roles.numbers:
        raise mg.MacrogridError("There are dates, but no numbers beside them.")
    if roles.ignored:
        ignored = mg.listing(header.names[column] or column + 1 for column in roles.ignored)
        notes.append(f"Columns of text were left out: {ignored}.")
    keys = [_key(grid, body, column, header) for column in roles.keys]
    return Table(
        _values(grid, body, roles, header, hints),
        periods,
        grid.lines[body],
        grid.row_word,
        header.headings(grid, roles.numbers),
        row_keys=with_descriptions(keys),
        about=header.about(grid, roles.numbers, axis.column),
        notes=(*grid.notes, *notes),
    )


def _dates(grid: Grid, axis: Down, rows: mg.Positions) -> tuple[Dates, set[int]]:
    """The dates, and the columns that they take up: year, month and day may each have one."""
    cells = grid.column(axis.column, rows)
    names = [] if axis.header is None else grid.row(axis.header)
    timely = [column for column, name in enumerate(names) if name in words.TIME]
    year, month, quarter, day = (
        next((column for column in timely if names[column] in kind), None)
        for kind in (words.YEAR, words.MONTH, words.QUARTER, words.DAY)
    )
    part = quarter if month is None else month
    if year == axis.column and part is not None:
        parts = grid.column(part, rows).to_pylist()
        mark = "Q" if month is None else "M" if day is None else "-"
        texts = with_years(cells.to_pylist(), parts, mark)
        if mark == "-" and day is not None:
            days = grid.column(day, rows).to_pylist()
            texts = [f"{text}-{number}" for text, number in zip(texts, days, strict=True)]
        cells = pa.array(texts, pa.string())
    taken = [one for one in timely if one == axis.column or not _measures(grid, rows, one)]
    return Dates.of(cells), {axis.column, *taken}


def _measures(grid: Grid, rows: mg.Positions, column: int) -> bool:
    """Whether a column holds data in spite of its name, as `Time` (deposits) or `Notes` may."""
    cells = grid.column(column, rows[:: len(rows) // 200 + 1])
    numbers = cells.filter(matches(cells, r"-?\d+[.,]\d*[1-9]\d*|-?\d{3,}(\.0)?")).to_pylist()
    return 2 * sum(not spelled(text) for text in numbers) > is_filled(cells).sum()


def _skipped(
    grid: Grid, rows: mg.Positions, last: int, column: int, header: Header, hints: Hints
) -> list[str]:
    """Notes on the rows without a date. One that may hold data is an error."""
    notes = []
    for row in rows[grid.filled[rows] > 1 - (rows < last)]:
        cells = grid.row(row)
        label = cells[column] or next(cell for cell in cells if cell)
        others = pa.array(cells[:column] + cells[column + 1 :], pa.string())
        numeric, text = hints.notation.kinds(others)
        if label in words.SUMMARY:
            notes.append(f"Rows of totals were left out ({words.quoted(label)}).")
        elif cells == header.names or (
            row > last and (label in words.FOOTNOTE or ":" in label[-1])
        ):
            continue
        elif numeric.any() or (row < last and text.any()):
            where = grid.place(row, column, header.names[column])
            if not cells[column]:
                raise mg.MacrogridError(f"The date at {where} is missing.")
            raise mg.MacrogridError(f"{words.quoted(cells[column])} at {where} is not a date.")
    return list(dict.fromkeys(notes))


@attrs.define
class _Roles:
    """What each column is for. `values` holds the numbers, if they were read on the way."""

    numbers: list[int]
    keys: list[int]
    ignored: list[int] = attrs.field(factory=list)
    values: mg.Array | None = None


def _roles(
    grid: Grid, body: mg.Positions, columns: list[int], header: Header, hints: Hints, repeats: bool
) -> _Roles:
    names = header.names
    columns = [column for column in columns if _matters(grid, body, column, names)]
    keys = _declared_keys(grid, body, columns, names, hints, repeats)
    roles = _Roles([column for column in columns if column not in keys], keys)
    cells = grid.block(body, roles.numbers)
    roles.values = plain_numbers(cells, hints.notation, grid.separator)
    if roles.values is not None:
        return roles
    numeric, text = (
        kind.reshape(len(body), -1).sum(axis=0) for kind in hints.notation.kinds(cells)
    )
    for column, is_text in zip(list(roles.numbers), text > 4 * numeric, strict=True):
        if is_text and names[column] not in words.VALUE:
            roles.numbers.remove(column)
            labels = repeats or len(grid.column(column, body).unique()) == 1
            (roles.keys if labels else roles.ignored).append(column)
    roles.keys.sort()
    return roles


def _matters(grid: Grid, body: mg.Positions, column: int, names: list[str]) -> bool:
    """Whether a column is more than remarks, row numbers, or a separator left at the end."""
    name = names[column]
    if name in words.REMARK:
        return _measures(grid, body, column)
    if column == 0 and name in words.COUNTER and grid.width > 2 and any(names):
        cells = grid.column(column, body)
        if matches(cells, r"\d{1,9}").all():
            numbers = cells.cast(pa.int64()).to_numpy()
            steps = np.diff(np.sort(numbers))
            return not (steps.all() if not name else (steps == 1).all())
    return bool(name or is_filled(grid.column(column, body)).any())


def _declared_keys(
    grid: Grid,
    body: mg.Positions,
    columns: list[int],
    names: list[str],
    hints: Hints,
    repeats: bool,
) -> list[int]:
    """The columns that hold labels even if those are numbers."""
    by_name = {words.folded(names[column]): column for column in columns} if hints.by else {}
    for name in hints.by:
        if words.folded(name) not in by_name:
            raise mg.unknown("column", name, [names[column] for column in columns])
    keys = {by_name[words.folded(name)] for name in hints.by}
    values = [column for column in columns if names[column] in words.VALUE] if repeats else []
    for column in columns:
        if names[column] in words.IDENTIFIER:
            different = len(grid.column(column, body).unique())
            if different < len(body) and (repeats or different <= 2):
                keys.add(column)
        elif repeats and column not in values:
            sample = grid.column(column, body[:: len(body) // 500 + 1])
            whole = matches(sample, r"[^.,]*").all() and len(sample.unique()) <= len(sample) / 2
            if matches(sample, r"0\d+").any() or (values and whole):
                keys.add(column)
    return sorted(keys)


def _key(grid: Grid, body: mg.Positions, column: int, header: Header) -> Dimension:
    codes, labels = distinct(grid.column(column, body))
    if "" in labels and not header.names[column]:
        # A label that an export writes once holds for the rows under it.
        written = np.where(codes != labels.index(""), np.arange(len(codes)), 0)
        codes = codes[np.maximum.accumulate(written)]
    return Dimension(header.names[column] or f"column {column + 1}", codes, labels).without_slips()


def _values(
    grid: Grid, body: mg.Positions, roles: _Roles, header: Header, hints: Hints
) -> mg.Array:
    def place(position: int) -> str:
        row, number = divmod(position, len(roles.numbers))
        return grid.place(body[row], roles.numbers[number], header.names[roles.numbers[number]])

    values = roles.values
    if values is None:
        cells = grid.block(body, roles.numbers)
        values = read_numbers(cells, hints.notation, grid.separator, place)
    return values.reshape(len(body), -1)
