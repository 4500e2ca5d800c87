"""Text with separators."""

import csv
import io
import itertools
import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

import macrogrid as mg
from macrogrid_plugins.reading import limits
from macrogrid_plugins.reading.grid import Grid

# The comma comes late, since it is also found in numbers and labels.
_SEPARATORS = "\t;|,"


def text_grid(text: str) -> Grid:
    text = text.replace("\r", "" if text.count("\r") == text.count("\r\n") else "\n")
    separator = _separator(text)
    limits.at_most(text.count(separator) + text.count("\n"), limits.CELLS, "cells")
    if '"' not in text and separator != " ":
        lines = pc.split_pattern(pa.array([text], pa.string()), "\n").values
        return Grid.of(pc.split_pattern(lines, separator), separator=separator)
    numbers: list[int] = []
    records = _records(text, separator, numbers)
    batches = iter(lambda: list(itertools.islice(records, 500)), [])
    parts = [pa.array(batch, pa.list_(pa.string())) for batch in batches]
    if not parts:
        raise mg.MacrogridError("The file is empty.")
    return Grid.of(pa.concat_arrays(parts), numbers, separator)


def _separator(text: str) -> str:
    lines = re.sub(r'"[^"]*"', "0", text[:30_000]).split("\n")
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    most = max(counts.values())
    return next(mark for mark in _SEPARATORS if counts[mark] > 0.6 * most) if most else " "


def _records(text: str, separator: str, numbers: list[int]) -> Iterator[list[str]]:
    """Each record, with the line on which it begins appended to `numbers`."""
    if separator != " ":
        text = re.sub(f'" +(?=[{separator}\n])', '"', text)
    # Strict, or a quote left open would swallow the rest of the file.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            numbers.append(line)
            line = reader.line_num + 1
            yield record
    except csv.Error as error:
        raise mg.MacrogridError(f"The quotes on line {line} do not pair up ({error}).") from None
