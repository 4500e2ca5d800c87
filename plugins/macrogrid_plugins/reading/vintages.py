"""Many releases of one panel as real-time data, each read only when an origin needs it."""

import contextlib
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence

import attrs
import pandas as pd

import macrogrid as mg
from macrogrid_plugins.reading.documents import Document, blamed_on

Read = Callable[[Document], mg.Panel]
LastPeriod = Callable[[bytes], pd.Period | None]

_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(rev-|m|q)?(0[1-9]|1[0-2]|(?<=[mq])[1-9])(?:[-_.]?([0-3]\d))?(?!\d)"
)


def release_date(name: str) -> tuple[int, int, int] | None:
    """The year, month and day in names like 2018-01.csv, FRED-MD_2024m03.csv or gdp_2019Q2.xlsx."""
    found = _DATE.search(name.lower())
    if not found:
        return None
    return int(found[1]), int(found[3]) * (3 if found[2] == "q" else 1), int(found[4] or 0)


def is_dated(document: Document) -> bool:
    return release_date(document.name) is not None


@attrs.frozen
class _Release:
    read: Read
    document: Document
    origin: pd.Period
    digest: str  # Part of the identity, so that a changed file is not served from a cache.

    def __call__(self) -> mg.Panel:
        panel = self.read(self.document)
        if panel.periods[-1] != self.origin:
            raise mg.MacrogridError(
                f"{self.document.name} ends in {panel.periods[-1]}, not in {self.origin} as its "
                "first and last lines said. Sort its rows by date."
            )
        return panel


def contents(documents: Sequence[Document]) -> Iterator[tuple[Document, bytes]]:
    """Each document with its content. A zip is opened once."""
    with contextlib.ExitStack() as stack:
        archives = {
            path: stack.enter_context(zipfile.ZipFile(path))
            for path in {document.path for document in documents if document.member}
        }
        for document in documents:
            with blamed_on(document.name):
                content = document.read(archives.get(document.path))
            yield document, content


def read_vintages(
    documents: Sequence[Document], read: Read, last_period: LastPeriod = lambda content: None
) -> mg.Vintages:
    """`last_period` tells where a file ends without parsing all of it, or None if it cannot."""
    undated = (9999, 0, 0)  # current.csv
    in_order = sorted(documents, key=lambda document: release_date(document.name) or undated)
    latest = read(in_order[-1])
    releases: dict[pd.Period, mg.Vintage] = {}
    for document, content in contents(in_order):
        origin = last_period(content) or read(document).periods[-1]
        if origin.freq != latest.periods.freq:
            raise mg.MacrogridError(f"{document.name} and {in_order[-1].name} differ in frequency.")
        if origin > latest.periods[-1]:
            raise mg.MacrogridError(
                f"{document.name} runs to {origin}, but {in_order[-1].name}, which by its name is "
                f"the newest vintage, stops in {latest.periods[-1]}."
            )
        if origin not in releases:
            digest = f"{len(content)}-{zlib.crc32(content):08x}-{_settings_digest(read)}"
            release = _Release(read, document, origin, digest)
            releases[origin] = mg.Vintage(document.stem, digest, release)
    return mg.Vintages.of(latest, releases)


def _settings_digest(read: Read) -> str:
    """The same file gives another panel under other settings, but not from another folder."""
    source = getattr(read, "__self__", None)
    settings = attrs.asdict(source) if attrs.has(type(source)) else {}
    kept = {name: value for name, value in settings.items() if name not in ("data", "timeout")}
    return f"{zlib.crc32(repr(kept).encode()):08x}"
