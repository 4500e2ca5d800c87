"""How large input may be. Each limit is checked before the memory is spent."""

import macrogrid as mg

FILE_BYTES = 500_000_000
ARCHIVE_BYTES = 5_000_000_000
ARCHIVE_FILES = 10_000
CELLS = 100_000_000
FRAME_CELLS = 50_000_000
SHEET_CELLS = 20_000_000
SERIES = 500_000
YEARS = 1500


def at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise mg.MacrogridError(f"There are {count:,} {what}; the limit is {limit:,}.")
