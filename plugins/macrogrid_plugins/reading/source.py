"""The bases of sources that read tables. A publisher's source overrides what is particular."""

import codecs
from pathlib import Path
from typing import ClassVar, Literal

import attrs

import macrogrid as mg
from macrogrid_plugins.reading.across import read_across
from macrogrid_plugins.reading.axis import Down, Hints, find_dates
from macrogrid_plugins.reading.documents import ENCODINGS, Document, blamed_on, documents_in
from macrogrid_plugins.reading.down import read_down
from macrogrid_plugins.reading.files import read_grid
from macrogrid_plugins.reading.grid import Grid
from macrogrid_plugins.reading.notation import Notation
from macrogrid_plugins.reading.shaping import Shaped
from macrogrid_plugins.reading.spreading import spread
from macrogrid_plugins.reading.table import Table
from macrogrid_plugins.reading.vintages import is_dated, read_vintages, undated_name


@attrs.frozen(kw_only=True)
class TableSource(Shaped):
    """Reads a grid of cells, wherever they came from."""

    time: str | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    missing: tuple[str | int | float, ...] = ()
    by: tuple[str, ...] = ()
    select: dict[str, str | int | tuple[str | int, ...]] = mg.other_settings()  # noqa: RUF009

    FORMAT: ClassVar[str] = "table"
    # What the publisher writes for a missing value, and (a pattern) after a number.
    MISSING: ClassVar[tuple[str, ...]] = ()
    FLAGS: ClassVar[str] = ""
    FREQUENCY: ClassVar[str] = ""

    @property
    def hints(self) -> Hints:
        notation = Notation(self.decimal, self.MISSING + tuple(map(str, self.missing)), self.FLAGS)
        return Hints(notation, self.time, self.dates, self.by, self.FREQUENCY)

    def table_in(self, grid: Grid) -> Table:
        hints = self.hints
        axis = find_dates(grid, hints)
        if isinstance(axis, Down):
            return read_down(grid, axis, hints)
        return read_across(grid, axis, hints)

    def selected(self, table: Table) -> Table:
        settings = [field.name for field in attrs.fields(type(self))]
        return table.select(self.select, settings).at_one_frequency(self.wanted_frequency)

    def panel_of(self, table: Table, name: str) -> mg.Panel:
        """The selected series. One that nothing else names is called `name`."""
        return attrs.evolve(spread(self.selected(table), name), format=self.FORMAT)


@attrs.frozen
class FileSource(TableSource):
    """Reads a file, a zip of one, or a folder or zip of vintages named by their dates."""

    data: str
    sheet: str | None = attrs.field(default=None, kw_only=True)
    encoding: str | None = attrs.field(default=None, kw_only=True)

    ENCODINGS: ClassVar[tuple[str, ...]] = ENCODINGS

    @property
    def encodings(self) -> tuple[str, ...]:
        if self.encoding is None:
            return self.ENCODINGS
        try:
            return (codecs.lookup(self.encoding).name.replace("-", "_").removesuffix("_sig"),)
        except (LookupError, ValueError):
            raise mg.unknown("encoding", self.encoding, ENCODINGS) from None

    @property
    def reading_settings(self) -> str:
        """The settings that bear on `read`, wherever the file may be."""
        return repr(
            (self.FORMAT, self.hints, self.select, self.frequency, self.sheet, self.encoding)
        )

    def load(self) -> mg.Panel:
        path = Path(self.data).expanduser()
        with blamed_on(str(path)):
            documents = documents_in(path)
        if len(documents) == 1 and not path.is_dir():
            return self.shaped(self.read(documents[0]))
        vintages = [document for document in documents if is_dated(document)]
        if len(set(map(undated_name, vintages))) != 1:
            raise mg.MacrogridError(
                f"{path} is not a set of vintages, whose names differ only in a date, as in "
                "gdp_2018-01.csv. To join files, list them. It holds: "
                f"{mg.listing(document.name for document in documents) or 'nothing'}."
            )
        return self.shaped(read_vintages(vintages, self.read, self.reading_settings))

    def read(self, document: Document) -> mg.Panel:
        """One file's selected series, at the file's own frequency."""
        with blamed_on(document.name):
            return self.described(self.panel_of(self.table(document), document.stem), document)

    def grid(self, document: Document) -> Grid:
        return read_grid(document, self.encodings, self.sheet)

    def table(self, document: Document) -> Table:
        return self.table_in(self.grid(document))

    def described(self, panel: mg.Panel, document: Document) -> mg.Panel:
        """The panel with what is known of its series from outside the table."""
        return panel
