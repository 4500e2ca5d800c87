"""Reads a study file, and ties the paths in it to the file's folder."""

import os
import tomllib
from pathlib import Path
from typing import Any

import attrs

from macrogrid.contracts.source import Source
from macrogrid.discovery.resolving import resolve
from macrogrid.errors import MacrogridError
from macrogrid.loading import names_a_source
from macrogrid.studies.keys import Keys, checked

MAX_FILE_BYTES = 10_000_000


def is_a_path(text: str) -> bool:
    return os.path.isfile(text) or ("(" not in text and any(mark in text for mark in "./\\"))


def read_study(file: Path) -> Keys:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise MacrogridError(f"{file} is over {MAX_FILE_BYTES:,} bytes: too large for a study.")
        keys = checked(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, RecursionError) as error:
        hint = "" if file.suffix == ".toml" else " A study is a TOML file; data goes after --data."
        raise MacrogridError(f"Cannot read the study {file}: {error}.{hint}") from None
    folder = file.resolve().parent
    for table in (keys, *keys.get("grids", ())):
        if "data" in table:
            table["data"] = anchored(table["data"], folder)
    if "out" in keys:
        keys["out"] = str(folder / Path(str(keys["out"])).expanduser())
    return {"name": file.stem} | keys


def anchored(data: Any, folder: Path) -> Any:
    """`data` with its relative paths made absolute, where they exist under `folder`."""
    if isinstance(data, str) and not os.path.exists(folder / data) and names_a_source(data):
        source = resolve("source", data)
        tied = anchored(source, folder)
        return data if tied == source else tied
    if isinstance(data, str | os.PathLike) and data != "":
        path = folder / Path(data).expanduser()
        return os.path.normpath(path) if os.path.exists(path) else os.fspath(data)
    if isinstance(data, list | tuple):
        return type(data)(anchored(item, folder) for item in data)
    if isinstance(data, Source) and isinstance(getattr(data, "data", None), str | tuple):
        return attrs.evolve(data, data=anchored(data.data, folder))  # type: ignore[misc, attr-defined]
    return data
