"""A study: its keys as written, from a file or a name, with the caller's overrides."""

import os
import tomllib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import attrs

from macrogrid.contracts.explainer import Explainer
from macrogrid.contracts.interval import IntervalMethod
from macrogrid.contracts.scheme import Scheme
from macrogrid.contracts.source import Source
from macrogrid.contracts.study import NamedStudy
from macrogrid.discovery import describing
from macrogrid.discovery.resolving import resolve
from macrogrid.errors import MacrogridError, unknown
from macrogrid.loading import names_a_source
from macrogrid.studies import values
from macrogrid.studies.grid import StudyGrid, changes_of
from macrogrid.studies.keys import KEYS
from macrogrid.studies.values import items

MAX_FILE_BYTES = 10_000_000
_AXES = ("targets", "horizons", "schemes", "features", "learners")
Keys = dict[str, Any]


@attrs.frozen(eq=False, slots=False)
class Study:
    """Plugins are resolved on first use, so that a stored run opens without them."""

    keys: Keys

    @classmethod
    def of(cls, study: Any = None, **overrides: Any) -> Self:
        """From a study's name, its file, a dict of its keys or another `Study`."""
        given = {key: value for key, value in _checked(overrides).items() if value is not None}
        if "data" in given:
            given["data"] = _anchored(given["data"], Path.cwd())
        if study is None or isinstance(study, Mapping | Study):
            keys = study.keys if isinstance(study, Study) else dict(study or {})
        elif isinstance(study, os.PathLike) or (isinstance(study, str) and _is_a_path(study)):
            keys = _read(Path(study).expanduser())
        elif isinstance(study, str | NamedStudy):
            named = resolve("study", study)
            keys = {"name": describing.label(named).partition("(")[0]} | named.keys()
            given = named.adapted(given)
        else:
            raise MacrogridError("A study is a name or a TOML file. Pass the data as data=...")
        return cls(_overridden(_checked(keys), given))

    def __getitem__(self, key: str) -> Any:
        return self.keys.get(key, KEYS[key].default)

    @property
    def name(self) -> str:
        data = self["data"]
        from_data = Path(data).stem if isinstance(data, str) and os.path.exists(data) else "study"
        return str(self["name"] or from_data)

    @property
    def written_grids(self) -> list[Keys]:
        """Each grid's keys, over the study's."""
        common = {key: self[key] for key in KEYS} | {"name": ""}
        return [common | grid for grid in self.keys.get("grids") or [{}]]

    @cached_property
    def grids(self) -> tuple[StudyGrid, ...]:
        return tuple(StudyGrid.of(str(keys["name"]), keys) for keys in self.written_grids)

    @cached_property
    def evaluators(self) -> tuple[Any, ...]:
        return tuple(resolve("evaluator", item) for _, item in values.written(self["evaluators"]))

    @cached_property
    def interval(self) -> IntervalMethod:
        return cast(IntervalMethod, resolve("interval", self["interval"]))

    @cached_property
    def explainer(self) -> Explainer:
        return cast(Explainer, resolve("explainer", self["explainer"]))

    @property
    def evaluator_labels(self) -> tuple[str, ...]:
        return tuple(
            name or values.text_of(item) for name, item in values.written(self["evaluators"])
        )

    @property
    def benchmark(self) -> str | None:
        return None if self["benchmark"] is None else values.text_of(self["benchmark"])

    @property
    def exclude(self) -> tuple[str, ...]:
        spans = (str(span) for keys in self.written_grids for span in items(keys["exclude"]))
        return tuple(dict.fromkeys(spans))

    @property
    def seed(self) -> int:
        return values.whole("seed", self["seed"], 0, 2**63)

    @property
    def jobs(self) -> int | None:
        return values.optional_whole("jobs", None if self["jobs"] == -1 else self["jobs"], 1, 4096)

    @property
    def out(self) -> Path | None:
        return None if self["out"] is None else Path(str(self["out"])).expanduser()

    def by_label(self, key: str) -> dict[str, Any]:
        """What the labels of its learners, features or schemes stand for, where that is known."""
        try:
            return {one.label: one.plugin for grid in self.grids for one in getattr(grid, key)}
        except MacrogridError:  # A stored run may be opened without its plugins.
            return {}

    def as_json(self) -> Keys:
        """The keys that bear on the result, with objects as text."""
        where = ("jobs", "scheduler", "out")
        return {key: _as_json(value) for key, value in self.keys.items() if key not in where}


def scheme_named(label: str, study: Study | None) -> Scheme | None:
    """The scheme that a result's label stands for, or None for one that is not installed."""
    label = label.partition("+")[0]  # A combination of schemes that share an outcome.
    try:
        scheme: Scheme = (study.by_label("schemes") if study else {}).get(label) or resolve(
            "scheme", label
        )
    except MacrogridError:
        return None
    return scheme


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if getattr(value, "ndim", 0) == 2:
        return f"<a {type(value).__name__}>"
    if isinstance(value, list | tuple | range | set) or getattr(value, "ndim", 0) == 1:
        named = hasattr(value, "to_dict")
        return _as_json(value.to_dict()) if named else [_as_json(item) for item in value]
    return describing.label(value) if hasattr(value, "kind") else " ".join(str(value).split())


def _is_a_path(text: str) -> bool:
    return os.path.isfile(text) or ("(" not in text and any(mark in text for mark in "./\\"))


def _read(file: Path) -> Keys:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise MacrogridError(f"{file} is over {MAX_FILE_BYTES:,} bytes: too large for a study.")
        keys = _checked(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, RecursionError) as error:
        hint = "" if file.suffix == ".toml" else " A study is a TOML file; data goes after --data."
        raise MacrogridError(f"Cannot read the study {file}: {error}.{hint}") from None
    folder = file.resolve().parent
    for table in (keys, *keys.get("grids", ())):
        if "data" in table:
            table["data"] = _anchored(table["data"], folder)
    if "out" in keys:
        keys["out"] = str(folder / Path(str(keys["out"])).expanduser())
    return {"name": file.stem} | keys


def _anchored(data: Any, folder: Path) -> Any:
    """`data` with its relative paths made absolute, where they exist under `folder`."""
    if isinstance(data, str) and not os.path.exists(folder / data) and names_a_source(data):
        source = resolve("source", data)
        anchored = _anchored(source, folder)
        return data if anchored == source else anchored
    if isinstance(data, str | os.PathLike) and data != "":
        path = folder / Path(data).expanduser()
        return os.path.normpath(path) if os.path.exists(path) else os.fspath(data)
    if isinstance(data, list | tuple):
        return type(data)(_anchored(item, folder) for item in data)
    if isinstance(data, Source) and isinstance(getattr(data, "data", None), str | tuple):
        return attrs.evolve(data, data=_anchored(data.data, folder))  # type: ignore[misc, attr-defined]
    return data


def _checked(keys: Mapping[str, Any], *, in_grid: bool = False) -> Keys:
    checked = {key.casefold().replace("-", "_"): value for key, value in keys.items()}
    for key in checked:
        if key not in KEYS and (key != "grids" or in_grid):
            raise unknown("study key", key, [*KEYS, "grids"])
        if in_grid and key != "name" and KEYS[key].whole:
            raise MacrogridError(f"{key} is set for the whole study, above the first [[grids]].")
    if checked.get("grids") is not None:
        grids = checked["grids"]
        if not isinstance(grids, list | tuple) or not all(isinstance(g, Mapping) for g in grids):
            raise MacrogridError("Write each grid as a table under its own [[grids]].")
        checked["grids"] = [_checked(grid, in_grid=True) for grid in grids]
    return checked


def _overridden(keys: Keys, given: Keys) -> Keys:
    """The caller's keys win, in every grid of the study."""
    merged = _without_stale_changes(keys, given) | given
    if "grids" in given or not keys.get("grids"):
        return merged
    grids = [_without_stale_changes(grid, given) for grid in keys["grids"]]
    replaced = set(given) - {"name"}
    for key in ("targets", "horizons", "learners"):
        if key in given and (narrowed := _narrowed(keys, grids, key, given[key])):
            grids = narrowed
            replaced.remove(key)
    grids = [{key: grid[key] for key in grid if key not in replaced} for grid in grids]
    if replaced & set(_AXES):  # Grids that now have the very same cells are one grid.
        cells = [repr([grid.get(key) for key in ("name", *_AXES)]) for grid in grids]
        grids = [grid for at, grid in enumerate(grids) if cells[at] not in cells[:at]]
    return merged | {"grids": grids}


def _narrowed(keys: Keys, grids: list[Keys], key: str, asked: Any) -> list[Keys]:
    """The grids cut down to what was asked for, or none unless the study has all of that."""

    def by_label(value: Any) -> dict[str, Any]:
        written = values.written(value) if key == "learners" else [(None, i) for i in items(value)]
        return {
            (name or values.text_of(item)).casefold(): {name: item} if name else item
            for name, item in written
        }

    own = [by_label(grid.get(key, keys.get(key, KEYS[key].default))) for grid in grids]
    wanted = by_label(asked)
    plain = all(isinstance(item, str | int) for item in wanted.values())
    if not plain or not set(wanted) <= set().union(*own):
        return []
    kept = ([some[label] for label in wanted if label in some] for some in own)
    return [grid | {key: some} for grid, some in zip(grids, kept, strict=True) if some]


def _without_stale_changes(keys: Keys, given: Keys) -> Keys:
    """A study's `changes` for targets that the caller has replaced need not be in the data."""
    if "targets" not in given or "changes" not in keys:
        return keys
    targets = {str(target).casefold() for target in items(given["targets"])}
    changes = changes_of(keys["changes"])
    return keys | {
        "changes": {name: changes[name] for name in changes if name.casefold() in targets}
    }
