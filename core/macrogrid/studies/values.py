"""Reads the value of a study key, whether it came from Python, a study file or a flag."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import attrs

from macrogrid.discovery import describing
from macrogrid.discovery.syntax import split_list
from macrogrid.errors import MacrogridError, unknown

T = TypeVar("T")


@attrs.frozen
class Labelled:
    """A plugin, or a feature set's blocks, with the label that results show."""

    label: str
    plugin: Any


def items(value: Any) -> list[Any]:
    """A list, from one item, several, or text with commas."""
    if value is None or value is False:
        return []
    if isinstance(value, str):
        return [] if value.casefold() == "none" else split_list(value)
    if isinstance(value, Iterable) and not isinstance(value, Mapping) and not hasattr(value, "fit"):
        return list(value)
    return [value]


def whole(key: str, value: Any, least: int, most: int) -> int:
    text = str(value).strip()
    if not re.fullmatch(r"-?\d{1,20}", text) or not least <= int(text) <= most:
        raise MacrogridError(f"{key} takes whole numbers from {least} to {most:,}, not {value!r}.")
    return int(text)


def optional_whole(key: str, value: Any, least: int, most: int) -> int | None:
    return None if value is None else whole(key, value, least, most)


def word(key: str, value: Any, choices: Iterable[str]) -> str:
    folded = str(value).strip().casefold()
    if folded not in choices:
        raise unknown(f"value of {key}", str(value), choices)
    return folded


def flag(key: str, value: Any) -> bool:
    return word(key, value, ("true", "false")) == "true"


def limit(key: str, value: Any) -> float | None:
    """A positive number, or None for `false`."""
    if str(value).casefold() in ("false", "none"):
        return None
    if not re.fullmatch(r"\d*\.?\d+", str(value)) or float(value) == 0:
        raise MacrogridError(f"{key} takes a positive number or false, not {value!r}.")
    return float(value)


def by_series(key: str, value: Any, read: Callable[[Any], T]) -> dict[str, T]:
    """A table of values by series, which a flag writes as `NAME=value,NAME=value`."""
    if hasattr(value, "items"):
        return {str(name): read(item) for name, item in value.items()}
    pairs = [str(item).rpartition("=") for item in items(value)]
    if not all(name for name, _, _ in pairs):
        raise MacrogridError(f"{key} is given by series, as NAME=value, not as {value!r}.")
    return {name.strip(): read(item) for name, _, item in pairs}


def written(value: Any) -> list[tuple[str | None, Any]]:
    """Each item with the user's label for it, from `{label = item}` or `label=item`."""
    found: list[tuple[str | None, Any]] = []
    for item in items(value):
        named = (
            re.fullmatch(r"([^=()]+?)\s*=\s*(.+)", item, re.S) if isinstance(item, str) else None
        )
        if isinstance(item, Mapping):
            found += [(str(name), one) for name, one in item.items()]
        else:
            found.append((named[1], named[2]) if named else (None, item))
    return found


def text_of(item: Any) -> str:
    """An item as the user wrote it, or as they would write an object."""
    if isinstance(item, list | tuple):
        return "-".join(map(text_of, item))
    return item.strip() if isinstance(item, str) else describing.label(item)


def labelled(value: Any, make: Callable[[Any], Any]) -> tuple[Labelled, ...]:
    return tuple(Labelled(name or text_of(item), make(item)) for name, item in written(value))
