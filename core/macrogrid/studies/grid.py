"""One grid of a study, with every name and setting resolved."""

from collections.abc import Mapping
from typing import Any, Self

import attrs

from macrogrid.contracts.block import Block
from macrogrid.contracts.transform import Transform
from macrogrid.contracts.tuner import Tuner
from macrogrid.discovery.adapters import as_learner
from macrogrid.discovery.resolving import resolve, resolve_blocks
from macrogrid.errors import MacrogridError
from macrogrid.studies import values
from macrogrid.studies.values import Labelled, items, labelled, optional_whole, whole

MAX_PERIODS = 10_000
MAX_REPLICATIONS = 1_000_000


@attrs.frozen(eq=False, kw_only=True)
class StudyGrid:
    """The product of its targets, horizons, schemes, feature sets and learners.

    Dates stay as written, and None stands for a default that depends on the data.
    """

    name: str
    data: Any
    targets: tuple[str, ...]
    horizons: tuple[int, ...]
    features: tuple[Labelled, ...]
    learners: tuple[Labelled, ...]
    schemes: tuple[Labelled, ...]
    combiners: tuple[Labelled, ...]
    start: Any
    end: Any
    sample_start: Any
    window: int | str
    predictors: tuple[str, ...] | None
    tcodes: Mapping[str, int]
    changes: Mapping[str, str]
    prepare: tuple[Transform, ...]
    transforms: tuple[Transform, ...]
    target_lags: int | None
    target_outliers: float | None
    exclude: tuple[str, ...]
    ragged: bool
    actual: str
    replications: int
    tuner: Tuner
    retune_every: int | None
    seed: int

    @classmethod
    def of(cls, name: str, keys: Mapping[str, Any]) -> Self:
        keys = {**keys, "features": items(keys["features"]) or [""]}  # The target's lags alone.
        for key in ("data", "targets", "horizons", "learners", "schemes"):
            if keys[key] is None or (key != "data" and not items(keys[key])):
                raise MacrogridError(f"The study needs {key}: give --{key}, or {key}= in Python.")
        predictors = keys["predictors"]
        return cls(
            name=name,
            **{key: keys[key] for key in ("data", "start", "end", "sample_start")},
            targets=tuple(dict.fromkeys(map(str, items(keys["targets"])))),
            horizons=horizons_of(keys["horizons"]),
            features=labelled(keys["features"], _blocks),
            learners=labelled(keys["learners"], as_learner),
            schemes=labelled(keys["schemes"], lambda item: resolve("scheme", item)),
            combiners=labelled(keys["combiners"], lambda item: resolve("combiner", item)),
            window=_window(keys["window"]),
            predictors=None if predictors is None else tuple(map(str, items(predictors))),
            tcodes=values.by_series("tcodes", keys["tcodes"], _code),
            changes=changes_of(keys["changes"]),
            prepare=tuple(resolve("transform", item) for item in items(keys["prepare"])),
            transforms=tuple(resolve("transform", item) for item in items(keys["transforms"])),
            target_lags=optional_whole("target_lags", keys["target_lags"], 0, MAX_PERIODS),
            target_outliers=values.limit("target_outliers", keys["target_outliers"]),
            exclude=tuple(map(str, items(keys["exclude"]))),
            ragged=values.flag("ragged", keys["ragged"]),
            actual=values.word("actual", keys["actual"], ("latest", "first")),
            replications=whole("replications", keys["replications"], 1, MAX_REPLICATIONS),
            tuner=resolve("tuner", keys["tuner"]),
            retune_every=optional_whole("retune_every", keys["retune_every"], 1, MAX_PERIODS),
            seed=whole("seed", keys["seed"], 0, 2**63),
        )


def horizons_of(value: Any) -> tuple[int, ...]:
    return tuple(dict.fromkeys(whole("horizons", item, 0, MAX_PERIODS) for item in items(value)))


def changes_of(value: Any) -> dict[str, str]:
    choices = ("log", "diff", "none")
    return values.by_series("changes", value, lambda item: values.word("changes", item, choices))


def _code(value: Any) -> int:
    return whole("tcodes", str(value).removesuffix(".0"), 1, 7)


def _window(value: Any) -> int | str:
    if str(value).strip().isalpha():
        return values.word("window", value, ("expanding", "fixed"))
    return whole("window", value, 5, 100 * MAX_PERIODS)


def _blocks(written: Any) -> tuple[Block, ...]:
    parts = written if isinstance(written, list | tuple) else [written]
    blocks = [
        block
        for part in parts
        for block in (resolve_blocks(part) if isinstance(part, str) else [resolve("block", part)])
    ]
    if any(block in blocks[:at] for at, block in enumerate(blocks)):
        raise MacrogridError(f"The feature set {values.text_of(written)} has a block twice.")
    return tuple(blocks)
