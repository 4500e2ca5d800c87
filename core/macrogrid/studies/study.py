"""A study: its keys as written, from a file or a name, with the caller's overrides."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import attrs

from macrogrid.contracts.explainer import Explainer
from macrogrid.contracts.interval import IntervalMethod
from macrogrid.contracts.scheme import Scheme
from macrogrid.contracts.study import NamedStudy
from macrogrid.discovery import describing
from macrogrid.discovery.resolving import resolve
from macrogrid.errors import MacrogridError
from macrogrid.studies import values
from macrogrid.studies.files import anchored, is_a_path, read_study
from macrogrid.studies.grid import StudyGrid
from macrogrid.studies.keys import KEYS, Keys, checked
from macrogrid.studies.overriding import overridden
from macrogrid.studies.values import items


@attrs.frozen(eq=False, slots=False)
class Study:
    """Plugins are resolved on first use, so that a stored run opens without them."""

    keys: Keys

    @classmethod
    def of(cls, study: Any = None, **overrides: Any) -> Self:
        """From a study's name, its file, a dict of its keys or another `Study`."""
        given = {key: value for key, value in checked(overrides).items() if value is not None}
        if "data" in given:
            given["data"] = anchored(given["data"], Path.cwd())
        if study is None or isinstance(study, Mapping | Study):
            keys = study.keys if isinstance(study, Study) else dict(study or {})
        elif isinstance(study, os.PathLike) or (isinstance(study, str) and is_a_path(study)):
            keys = read_study(Path(study).expanduser())
        elif isinstance(study, str | NamedStudy):
            named = resolve("study", study)
            keys = {"name": describing.label(named).partition("(")[0]} | named.keys()
            given = named.adapted(given)
        else:
            raise MacrogridError("A study is a name or a TOML file. Pass the data as data=...")
        return cls(overridden(checked(keys), given))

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
